"""A program's own loop: stops, rules, subagents and the time limit."""

import asyncio
import contextlib
import inspect
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import checkrein
import pytest
from checkrein import Refusal, Run, guard

from tests.cli.ruled import rule

RULES = "docs/agent-rules.md"


@guard
def save(name, env="prod"):
    checkrein.changed(f"saved {name}")
    return {"saved": name}


@guard
def grep(pattern):
    return "no matches"


def test_except_exception_does_not_swallow_a_stop(project, caplog):
    answers = []
    with Run("Find it") as run:
        save("notes")
        for _ in range(100):
            with contextlib.suppress(Exception):
                answers.append(grep("ADR-019"))
    assert len(answers) == 4
    assert "nothing has changed" in answers[-2]
    assert (run.result.finished, run.result.stopped) == (False, "stuck")
    assert run.result.hand_back.done.reported.items == ["saved notes"]
    assert run.result.hand_back.headline in caplog.text
    assert project.runs()[0]["id"] == run.result.id


def test_the_last_steps_value_is_not_lost():
    saved = []
    with Run("Save", steps=3, ledger="memory") as run:
        for number in itertools.count():
            saved.append(save(number))
    assert saved == [{"saved": 0}, {"saved": 1}, {"saved": 2}]
    assert run.result.stopped == "steps"


def test_an_exception_is_a_failed_outcome_and_is_raised():
    @guard
    def send_mail():
        raise ConnectionError("no route")

    with Run("Send") as run:
        while True:
            with pytest.raises(ConnectionError):
                send_mail()
    assert run.result.stopped == "stuck"
    assert run.result.done.actions.items == []
    assert "ConnectionError: no route" in str(run.result)


def test_a_block_that_fails_has_not_finished():
    with pytest.raises(KeyError), Run("Fail") as run:
        raise KeyError
    assert (run.result.finished, run.result.stopped) == (False, None)


def test_rules_see_positional_and_default_arguments(project):
    project.write(RULES, rule("not-in-prod", "forbidden", 'calls("save", env = "prod")'))
    with Run("Save") as run:
        assert isinstance(save("a"), Refusal)
        assert "not-in-prod" in save("b", "prod")
        assert save("c", env="test") == {"saved": "c"}
    assert run.result.done.reported.items == ["saved c"]


def test_a_check_may_be_a_function(project, caplog):
    project.write(RULES, rule("short-names", "forbidden", "is_short"))
    checks = {"is_short": lambda trace: (len(trace.args["name"]) < 5, "the name is long")}
    with Run("Save", checks=checks):
        assert save("a") == {"saved": "a"}
        assert "the name is long" in save("a long name")
        save(5)
    assert "NOT enforced" in caplog.text
    assert "TypeError" in caplog.text


@pytest.mark.parametrize("answer", [True, False, "no", None])
def test_only_true_approves(project, answer):
    project.write(RULES, rule("ask", "approval", 'calls("save")'))
    with Run("Save", approver=lambda _: answer) as run:
        assert isinstance(save("a"), Refusal) == (answer is not True)
        assert run.result.spent.steps == 1


def test_with_nobody_to_ask_a_call_is_left_for_the_command(project):
    project.write(RULES, rule("ask", "approval", 'calls("save")'))
    with Run("Save"):
        assert "checkrein approve" in save("a")


def test_async_tools_and_approvers_share_the_run_across_tasks(project):
    project.write(RULES, rule("ask", "approval", 'calls("fetch")'))

    @guard
    async def fetch(number):
        return [number]

    async def approve(_):
        return True

    async def worker(first):
        async with Run("Fetch", agent="worker"):
            for number in itertools.count(first):
                await fetch(number)
                await asyncio.sleep(0)

    async def main():
        async with Run("Fetch", steps=10, approver=approve) as run, asyncio.TaskGroup() as tasks:
            tasks.create_task(worker(0))
            tasks.create_task(worker(1000))
        return run.result

    result = asyncio.run(main())
    assert (result.stopped, result.spent.steps, result.spent.depth) == ("steps", 10, 1)


def test_plain_threads_join_the_only_open_run():
    def worker(name):
        with checkrein.subagent("worker"):
            save(name)

    with Run("Save") as run, ThreadPoolExecutor(4) as pool:
        list(pool.map(worker, "abcdefgh"))
    assert sorted(run.result.done.reported.items) == [f"saved {name}" for name in "abcdefgh"]
    assert (run.result.finished, run.result.spent.depth) == (True, 1)


def test_a_thread_does_not_guess_between_runs():
    def work():
        with pytest.raises(checkrein.Error, match=r"run\.bind"):
            save("a")
        one.bind(save)("a")

    with Run("One") as one, Run("Other", join=False) as other:
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
        assert (one.result.spent.steps, other.result.spent.steps) == (1, 0)


@pytest.mark.parametrize("where", ["here", "thread", "async"])
@pytest.mark.parametrize("wrap", [guard, checkrein.metered])
def test_a_hung_call_ends_at_the_time_limit(where, wrap):
    def hang():
        threading.Event().wait()

    async def hang_async():
        await asyncio.Event().wait()

    with Run("Wait", time=0.3) as run, ThreadPoolExecutor() as pool:
        if where == "async":
            asyncio.run(wrap(hang_async)())
        elif where == "thread":
            pool.submit(wrap(hang)).result()
        else:
            wrap(hang)()
    assert run.result.stopped == "time"


def test_any_value_may_be_an_argument_or_a_result():
    @dataclass
    class Page:
        links: list

    page = Page([])
    page.links += [page, page]
    echo = guard(lambda value: value, name="echo")
    with Run("Echo") as run:
        for value in (page, b"\xff", "\ud800", {1: {2}}, 10**30, float("nan"), object()):
            assert echo(value) is value
        deep = []
        for _ in range(10_000):
            deep = [deep]
        with pytest.raises(checkrein.Error, match="nested"):
            echo(deep)
    assert run.result.finished


@pytest.mark.parametrize(
    ("settings", "cure"),
    [
        ({"steps": -1}, "`steps`"),
        ({"time": "soon"}, "`time`"),
        ({"checks": {"x": bool}}, "no rule"),
    ],
)
def test_a_mistake_is_named_before_the_run_starts(settings, cure):
    with pytest.raises(checkrein.Error, match=cure):
        Run("Start", **settings)


def test_a_guard_outside_a_run_is_an_error():
    with pytest.raises(checkrein.Error, match=r"with checkrein\.Run"):
        save("a")


def test_a_key_goes_on_with_a_run_in_postgres(postgres):
    first = Run("Save", steps=2, cost=0.5, ledger=postgres.url)
    first.bind(save)("a")

    async def go_on():
        async with Run("Save", key=first.key, ledger=postgres.url):
            for name in "bcd":
                await guard(asyncio.sleep)(0, name)

    asyncio.run(go_on())
    assert (first.result.stopped, first.result.spent.steps) == ("steps", 2)


def collect(items):
    async def gather():
        return [item async for item in items]

    return asyncio.run(gather()) if inspect.isasyncgen(items) else list(items)


def streaming(is_async, lines):
    def tail(name):
        yield from lines()

    async def atail(name):
        for line in lines():
            yield line

    return guard(atail if is_async else tail, name="read_log")


@pytest.mark.parametrize("is_async", [False, True])
def test_a_generator_is_judged_by_what_it_yields(is_async):
    words = iter(["orders", "users", "billing", "search", "export", "login", "cart", "stock"])
    fresh = streaming(is_async, lambda: ["built ", next(words)])
    stale = streaming(is_async, lambda: ["nothing ", "new"])
    assert inspect.isasyncgenfunction(fresh) if is_async else inspect.isgeneratorfunction(fresh)
    with Run("Follow the log") as run:
        assert [collect(fresh("build")) for _ in range(8)][-1] == ["built ", "stock"]
        for _ in range(20):
            collect(stale("test"))
    assert (run.result.stopped, run.result.spent.steps > 8) == ("stuck", True)
    assert "nothing new" in str(run.result)


@pytest.mark.parametrize("is_async", [False, True])
def test_a_generator_that_fails_or_is_closed_has_an_outcome(project, is_async):
    def failing():
        yield "first"
        raise OSError("the log is gone")

    async def take_one(items):
        async with contextlib.aclosing(items):
            return await anext(items)

    with Run("Follow the log"):
        with pytest.raises(OSError, match="gone"):
            collect(streaming(is_async, failing)("a"))
        endless = streaming(is_async, lambda: itertools.repeat("once more"))("b")
        if is_async:
            asyncio.run(take_one(endless))
        else:
            next(endless)
            endless.close()
    shown = project.checkrein("show").stdout
    assert ("OSError: the log is gone" in shown, "once more" in shown) == (True, True)


@pytest.mark.parametrize("is_async", [False, True])
def test_a_refused_generator_yields_its_refusal(project, is_async):
    project.write(RULES, '## no-tail\n- category: forbidden\n- check: calls("read_log")\n')
    with Run("Follow the log"):
        [answer] = collect(streaming(is_async, lambda: ["a", "b"])("build"))
    assert isinstance(answer, Refusal)


@pytest.mark.parametrize("is_stopped", [False, True])
def test_a_task_that_outlives_its_run_starts_another_unless_that_was_stopped(is_stopped):
    async def later():
        with Run("Tidy up") as run:
            save("index")
        return run

    async def main():
        with Run("Find it") as parent:
            task = asyncio.create_task(later())
            for _ in range(20 if is_stopped else 1):
                grep("ADR-019")
        return parent, await task

    if is_stopped:
        with pytest.raises(checkrein.Stopped):
            asyncio.run(main())
    else:
        parent, run = asyncio.run(main())
        assert (run.result.id != parent.result.id, run.result.spent.steps) == (True, 1)


def test_a_command_has_passed_if_its_caller_says_so():
    with Run("Test", ledger="memory") as run:
        run.call("shell", {"command": "make test"}).outcome("3 passed", failed=False)
    assert run.result.done.passed.items == ["make test"]


def test_a_frameworks_tool_object_is_refused_with_the_cure():
    class Tool:
        name, description = "look", "Looks."

        def __call__(self):
            return "seen"

    with pytest.raises(checkrein.Error, match="below the framework's decorator"):
        guard(Tool(), name="look")


def test_sends_with_a_context_may_be_for_different_people():
    context = type("RunContext", (), {"__module__": "pytest", "deps": None})
    send = guard(lambda template, ctx: "sent", name="send_reminder")
    with Run("Remind them", ledger="memory") as run:
        for customer in "abcdef":
            context.deps = customer
            assert send("overdue", context()) == "sent"
        assert isinstance(send("overdue", context()), Refusal)
    assert "may be for somebody else" in run.result.caveats[0]
