"""Follows work from the code that hands it over to the thread or task that does it.

Python does not record who started a thread or gave a pool a job, and a task copies a context that
may not have a generator's scope. So the three methods are wrapped, once they are needed.
"""

import asyncio
import functools
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import Context, ContextVar
from typing import Any

from ._agent import Agent, open_trees
from ._scope import Scope, carried, innermost, last_seen, tied

# It is set in the thread's own context, so a job that brings another context does not see it.
_starter: ContextVar[Agent | None] = ContextVar("checkrein_starter", default=None)
# Its `giver` refers to the agent that submitted this thread's latest job, for its callbacks too.
_job = threading.local()
_wrapping = threading.Lock()
_wrapped: set[tuple[type, str]] = set()


def own_scope() -> Scope | None:
    """Return the scope, unless it is only the leftover of a run that has ended."""
    scope = innermost()
    return scope if scope and (scope.is_open or scope.agent._tree.keeps_its_tasks()) else None


def lender() -> Agent | None:
    """Return the agent that handed this thread its work, while that agent's run is open."""
    if hasattr(_job, "giver"):
        agent: Agent | None = _job.giver and _job.giver()
        return agent if agent and agent._tree in open_trees else None
    # A thread may go on to serve others through a queue, so it needs its run to be the only one.
    agent = _starter.get()
    return agent if agent and {it.key for it in open_trees.copy()} == {agent._tree.key} else None


def follow_threads() -> None:
    _wrap(threading.Thread, "start", _start)
    _wrap(ThreadPoolExecutor, "submit", _submit)


def follow_tasks() -> None:
    _wrap(asyncio.BaseEventLoop, "create_task", _create_task)
    if (loop := asyncio._get_running_loop()) and not isinstance(loop, asyncio.BaseEventLoop):
        _wrap(type(loop), "create_task", _create_task)


def _wrap(kind: type, name: str, wrapper: Callable[..., Any]) -> None:
    if (kind, name) in _wrapped:
        return
    with _wrapping:
        if (kind, name) not in _wrapped:
            original = getattr(kind, name)

            @functools.wraps(original)
            def method(*args: Any, **kwargs: Any) -> Any:
                return wrapper(original, *args, **kwargs)

            setattr(kind, name, method)
            _wrapped.add((kind, name))


def _giver() -> Agent | None:
    return scope.agent if (scope := own_scope()) else lender()


def _start(start: Callable[..., None], thread: threading.Thread) -> None:
    if thread.ident is None and (agent := _giver()):
        run = thread.run

        def run_for_agent() -> None:
            vars(thread).pop("run", None)
            _starter.set(agent)
            run()

        vars(thread)["run"] = run_for_agent
    start(thread)


def _submit(submit: Callable[..., Any], pool: Any, job: Any, /, *args: Any, **kwargs: Any) -> Any:
    # A subclass may send its jobs to another interpreter, where no agent can go.
    if type(pool).__name__ == "InterpreterPoolExecutor":
        return submit(pool, job, *args, **kwargs)
    return submit(pool, functools.partial(_do_job, _giver(), job), *args, **kwargs)


def _do_job(giver: Agent | None, job: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    _job.giver = giver and weakref.ref(giver)
    return job(*args, **kwargs)


def _create_task(create_task: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    if not tied:
        return create_task(*args, **kwargs)
    if (context := kwargs.get("context")) is not None:
        task = create_task(*args, **kwargs)
        _lend(context, task)
        return task
    scope, seen = carried.set(innermost()), last_seen.set(())
    try:
        return create_task(*args, **kwargs)
    finally:
        last_seen.reset(seen)
        carried.reset(scope)


def _lend(context: Context, task: "asyncio.Task[Any]") -> None:
    """Give a generator's scope to a task that brings its own context, as in `asyncio.run`."""
    scope, outer = innermost(), carried.get()
    if scope is not outer and context.get(carried) is outer:
        with suppress(RuntimeError):  # The context is in use.
            token = context.run(carried.set, scope)
            task.add_done_callback(lambda _: carried.reset(token), context=context)
