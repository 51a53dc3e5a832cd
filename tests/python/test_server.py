"""Runs that stream from real servers, to several customers at once."""

import asyncio
import contextlib
import gc
import itertools
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from wsgiref.simple_server import make_server

import pytest
import uvicorn
from checkrein import Run, guard
from fastapi import Depends, FastAPI
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import PlainTextResponse, StreamingResponse

from .customers import asave, save, saved, stray

KINDS = ["sync", "async", "heartbeat", "wsgi"]


@guard
def hang():
    threading.Event().wait(30)


class Service:
    """Streams a line for each step of an agent that never ends by itself, and then the reason."""

    def __init__(self):
        self.runs, self.closed = {}, threading.Event()

    def open(self, who):
        limits = {"slow": {"time": 2}, "endless": {"steps": 10**6}}.get(who, {"steps": 4})
        self.runs[who] = Run(who, ledger="memory", **limits)
        return self.runs[who]

    def answer(self, who):
        try:
            with self.open(who) as run:
                for step in itertools.count():
                    yield f"{step}\n".encode()
                    time.sleep(0.01)
                    hang() if who == "slow" else save(f"{who} {step}")
            yield run.result.stopped.encode()
        finally:
            self.closed.set()

    async def aanswer(self, who):
        try:
            async with self.open(who) as run:
                for step in itertools.count():
                    yield f"{step}\n".encode()
                    await asyncio.sleep(0.01)
                    if who == "slow":
                        await asyncio.to_thread(hang)
                    await asyncio.gather(asave(f"{who} {step}"))
            yield run.result.stopped.encode()
        finally:
            self.closed.set()

    async def heartbeat(self, who):
        """Reads each item in a task of its own, as a server does that pings an idle client."""
        items = self.aanswer(who)
        while item := await asyncio.ensure_future(anext(items, None)):
            yield item

    def asgi(self, kind):
        app = FastAPI()
        answer = {"sync": self.answer, "async": self.aanswer, "heartbeat": self.heartbeat}[kind]
        app.get("/stray", response_class=PlainTextResponse)(stray)
        app.get("/{who}")(lambda who: StreamingResponse(answer(who)))
        return app

    def wsgi(self, environ, start_response):
        start_response("200 OK", [])
        who = environ["PATH_INFO"][1:]
        return [stray().encode()] if who == "stray" else self.answer(who)


@contextlib.contextmanager
def serving(app):
    if isinstance(app, FastAPI):
        listener = socket.create_server(("127.0.0.1", 0))
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    else:
        server = make_server("127.0.0.1", 0, app)
        listener = server.socket
        thread = threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True)
    thread.start()
    try:
        yield listener.getsockname()[1]
    finally:
        if isinstance(app, FastAPI):
            server.should_exit = True
        else:
            server.shutdown()
        thread.join(10)
        listener.close()


def get(port, path):
    connection = HTTPConnection("127.0.0.1", port, timeout=30)
    connection.request("GET", f"/{path}", headers={"Connection": "close"})
    return connection.getresponse()


@pytest.fixture
def service():
    return Service()


@pytest.fixture
def port(service, kind):
    with serving(service.wsgi if kind == "wsgi" else service.asgi(kind)) as port:
        yield port


@pytest.mark.parametrize("kind", KINDS)
def test_each_customer_streams_on_a_budget_of_their_own(service, port):
    names = ["ann", "bob", "cy", "di"]
    with ThreadPoolExecutor() as clients:
        bodies = list(clients.map(lambda who: get(port, who).read(), names))
    assert bodies == [b"0\n1\n2\n3\n4\nsteps"] * len(names)
    for who in names:
        assert saved(service.runs[who]) == [f"{who} {step}" for step in range(4)]


@pytest.mark.parametrize("kind", KINDS)
def test_the_time_limit_ends_a_stream_whose_tool_hangs(port):
    assert get(port, "slow").read() == b"0\ntime"


@pytest.mark.parametrize("kind", KINDS)
def test_a_request_with_no_run_does_not_join_a_stream_and_a_client_may_leave(service, port, kind):
    with get(port, "endless") as response:
        assert (response.readline(), response.readline()) == (b"0\n", b"1\n")
        if kind != "wsgi":  # That one serves a request at a time.
            assert b"run.bind" in get(port, "stray").read()
    for _ in range(100):
        gc.collect()
        if service.closed.wait(0.1):
            break
    run = service.runs["endless"]
    assert (service.closed.is_set(), run.result.finished, run.result.stopped) == (True, False, None)
    assert b"run.bind" in get(port, "stray").read()
    assert get(port, "ann").read().endswith(b"4\nsteps")
    assert all(item.startswith("endless") for item in saved(run))


def test_a_dependency_lends_its_run_to_the_endpoint_and_its_threads():
    async def governed():
        async with Run("Answer", ledger="memory") as run:
            yield run

    app = FastAPI()

    @app.get("/sync")
    def plain(run=Depends(governed)):  # noqa: B008
        save("sync")
        return saved(run)

    @app.get("/stream")
    def stream():
        async def answer():
            async with Run("Answer", ledger="memory") as run:
                yield "saved "
                await run_in_threadpool(save, "in a thread")
                yield saved(run)[0]

        return StreamingResponse(answer())

    with serving(app) as port:
        assert get(port, "sync").read() == b'["sync"]'
        assert get(port, "stream").read() == b"saved in a thread"


def test_a_worker_that_a_stopped_request_started_does_not_stop_the_next(caplog):
    app, jobs, workers, runs = FastAPI(), asyncio.Queue(), [], []

    async def work():
        while done := await jobs.get():
            refusal = stray()
            with Run("Bob's job", ledger="memory") as run:
                save("bob")
            done.set_result([refusal, saved(run)])

    @app.get("/ann")
    async def ann():
        with Run("Ann's secret", steps=2, ledger="memory") as run:
            runs.append(run)
            workers.append(asyncio.create_task(work()))
            for step in itertools.count():
                save(f"ann {step}")

    @app.get("/bob")
    async def bob():
        jobs.put_nowait(done := asyncio.Future())
        return await asyncio.wait_for(done, 5)

    with serving(app) as port:
        get(port, "ann").read()
        body = get(port, "bob").read().decode()
    assert ("outlived" in body, '["bob"]' in body, "ann" in body.lower()) == (True, True, False)
    assert saved(runs[0]) == ["ann 0", "ann 1"]
    assert caplog.text.count("outlived this stopped run") == 1
