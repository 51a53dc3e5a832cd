"""Whose run code is in: generators side by side, threads, pools and tasks."""

import asyncio
import contextlib
import contextvars
import gc
import itertools
import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import checkrein
import pytest
from checkrein import Run, guard

from .customers import asave, save, saved, stray

CURE = "run.bind"


@contextlib.contextmanager
def wrapped(run):
    with run:
        yield


def plain(who):
    with Run(who) as run:
        for step in itertools.count():
            yield run
            save(f"{who} {step}")


def through_wrappers(who):
    with contextlib.ExitStack() as stack:
        stack.enter_context(wrapped(run := Run(who)))
        for step in itertools.count():
            yield run
            save(f"{who} {step}")


async def streaming(who):
    async with Run(who) as run:
        for step in itertools.count():
            yield run
            await asyncio.sleep(0.01)
            await asave(f"{who} {step}")


@pytest.mark.parametrize("answer", [plain, through_wrappers])
def test_generators_on_one_thread_keep_their_runs_to_themselves(answer):
    ann, bob = answer("ann"), answer("bob")
    runs = [next(ann), next(bob)]
    assert CURE in stray()
    with Run("cy") as cy, ThreadPoolExecutor() as pool:
        next(ann), save("cy"), next(bob), pool.submit(next, ann).result()
        ann.close()
        del bob
        gc.collect()
        save("cy 1")
    assert [saved(run) for run in (*runs, cy)] == [["ann 0", "ann 1"], ["bob 0"], ["cy", "cy 1"]]
    assert [run.result.finished for run in (*runs, cy)] == [False, False, True]
    assert CURE in stray()


def test_what_a_reader_starts_is_not_in_the_generators_run():
    async def other_customer():
        await asyncio.sleep(0.005)
        refusal = stray()
        with Run("bob") as run:
            save("bob")
        return refusal, run

    async def main():
        async with contextlib.aclosing(streaming("ann")) as items:
            ann = await anext(items)
            assert CURE in await asyncio.to_thread(stray)
            await anext(items)
            task = asyncio.create_task(other_customer())
            await anext(items)
            reading = asyncio.ensure_future(anext(items))
            refusals, runs = zip(await other_customer(), await task, strict=True)
            await reading
        assert all(CURE in refusal for refusal in refusals)
        assert [saved(run) for run in (ann, *runs)] == [
            ["ann 0", "ann 1", "ann 2"],
            ["bob"],
            ["bob"],
        ]

    asyncio.run(main())


def test_what_a_generator_starts_is_in_its_run_while_it_is_paused_too():
    async def helper():
        async with Run("Help"):
            await asave("helper")

    async def recovering():
        with contextlib.suppress(TimeoutError):
            await asyncio.create_task(fail())
        yield save("recovered")

    async def fail():
        raise TimeoutError

    async def answer():
        async with Run("ann") as run:
            yield run
            async for _ in recovering():
                pass
            yield asyncio.create_task(helper())
            await asyncio.get_running_loop().run_in_executor(None, save, "pool")

    async def main():
        items = answer()
        run = await asyncio.ensure_future(anext(items))
        await (await anext(items))
        await anext(items, None)
        return run

    run = asyncio.run(main())
    assert saved(run) == ["recovered", "helper", "pool"]
    assert (run.result.finished, run.result.spent.depth) == (True, 1)


def test_a_generator_that_is_resumed_in_a_new_context_still_hands_its_run_on():
    def answer():
        with Run("ann") as run, ThreadPoolExecutor() as pool:
            yield run
            pool.submit(contextvars.copy_context().run, save, "copied").result()
            yield
            asyncio.run(asave("loop"))
            with checkrein.subagent("helper") as helper:
                yield
                assert checkrein.current() is helper
            assert checkrein.current() is run

    items = answer()
    run, *_ = (contextvars.Context().run(next, items, None) for _ in range(4))
    assert (saved(run), run.result.finished) == (["copied", "loop"], True)


def test_a_generator_that_runs_a_shared_loop_does_not_claim_its_tasks():
    async def waiting():
        with Run("bob") as run:
            await asyncio.sleep(0)
            save("bob")
        return run, stray()

    def answer():
        with Run("ann"):
            yield loop.run_until_complete(task)

    with contextlib.closing(asyncio.new_event_loop()) as loop:
        task = loop.create_task(waiting())
        [(bob, refusal)] = answer()
    assert (saved(bob), bob.result.spent.depth, CURE in refusal) == (["bob"], 0, True)


def test_a_tool_that_yields_may_hold_a_subagent_open():
    @guard
    def research():
        with checkrein.subagent("researcher") as helper:
            yield helper
            yield checkrein.current()

    with Run("Research") as run:
        items = research()
        helper = next(items)
        assert (checkrein.current(), *items) == (run, helper)


def test_a_job_belongs_to_whoever_gave_it_to_the_pool():
    with ThreadPoolExecutor(1) as pool:
        with Run("ann") as ann:
            pool.submit(save, "ann").result()
            assert CURE in contextvars.Context().run(pool.submit, stray).result()
            with Run("bob", join=False) as bob:
                pool.submit(save, "bob").result()
        assert CURE in pool.submit(stray).result()
    assert (saved(ann), saved(bob)) == (["ann"], ["bob"])


def test_a_jobs_callback_is_in_its_run():
    go = threading.Event()
    with Run("ann") as run, ThreadPoolExecutor() as pool:
        pool.submit(go.wait).add_done_callback(lambda _: save("done"))
        go.set()
    assert saved(run) == ["done"]


def test_a_thread_is_in_the_run_that_started_it_and_in_no_other():
    jobs, answers = queue.Queue(), queue.Queue()
    worker = threading.Thread(target=lambda: [answers.put(job()) for job in iter(jobs.get, None)])
    worker.start()
    with Run("ann") as run:
        for job in (stray, run.bind(lambda: save("bound")), None):
            jobs.put(job)
        worker.join()
        own = threading.Thread(target=save, args=("own",))
        own.start()
        own.join()
    assert (CURE in answers.get(), saved(run)) == (True, ["bound", "own"])


def test_a_scripts_task_keeps_its_run_until_there_is_another():
    async def main():
        with Run("ann") as ann:
            first = asyncio.create_task(asave("first"))
            second = asyncio.create_task(later(first))
            third = asyncio.create_task(ann.bind(later)(first))
        await first
        with Run("bob"):
            with pytest.raises(checkrein.Error, match="outlived"):
                await second
            await third
        return ann

    async def later(task):
        await task
        await asyncio.sleep(0.01)
        await asave("later")

    assert saved(asyncio.run(main())) == ["first", "later"]


def test_a_bound_generator_is_in_the_run_and_its_reader_is_not():
    def lines():
        yield save("sync")

    async def alines():
        yield await asave("async")

    async def read():
        return [stray() async for _ in run.bind(alines)()]

    run = Run("ann")
    refusals = [stray() for _ in run.bind(lines)()] + asyncio.run(read())
    assert ([CURE in it for it in refusals], saved(run)) == ([True, True], ["sync", "async"])


@pytest.fixture
def lent():
    with Run("Test") as run:
        yield run


def test_a_fixture_lends_its_run_to_the_test(lent):
    assert checkrein.current() is lent
