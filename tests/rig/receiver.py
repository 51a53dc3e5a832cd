"""A server that keeps what is posted to it, as a webhook or a collector would."""

import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from .project import Project
from .script import Json


@dataclass(frozen=True)
class Post:
    """One request. The names of its headers are in lower case."""

    path: str
    headers: dict[str, str]
    body: Json


@dataclass
class Receiver:
    """Its address, how it answers, and what it has had."""

    url: str = ""
    status: int = 200
    answer: Json = field(default_factory=dict)
    posts: list[Post] = field(default_factory=list)


@contextmanager
def receive() -> Iterator[Receiver]:
    """Serve a receiver on loopback, from a thread."""
    receiver = Receiver()

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_: object) -> None:
            pass

        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            headers = {name.lower(): value for name, value in self.headers.items()}
            status, answer = receiver.status, json.dumps(receiver.answer).encode()
            receiver.posts.append(Post(self.path, headers, body))
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        receiver.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield receiver
        finally:
            server.shutdown()


def until(condition: Callable[[], object]) -> None:
    """Wait for something that has to come about."""
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("it never came about")
        time.sleep(0.02)


def is_delivering(project: Project) -> bool:
    """Say whether any notice of the project is on its way."""
    for arguments in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if f"\0{project.state}/notices.failed\0".encode() in arguments.read_bytes():
                return True
    return False


def settle(project: Project) -> None:
    """Wait until each notice of the project has been delivered, or has failed."""
    until(lambda: not is_delivering(project))
