"""Which run the code that is running now belongs to."""

from __future__ import annotations

import threading
from contextvars import ContextVar
from typing import TYPE_CHECKING

from ._errors import Error

if TYPE_CHECKING:
    from ._call import Call
    from ._run import Run

# The agent at work, and the tool call that it is in.
scope: ContextVar[tuple[Run, Call | None] | None] = ContextVar("checkrein", default=None)
# The top agents whose `with` block is open, each with its thread.
open_runs: list[tuple[Run, int]] = []


def here() -> tuple[Run, Call | None]:
    """Return the scope. A plain thread has none, so it joins the open run if there is just one."""
    if found := scope.get():
        return found
    runs = open_runs.copy()
    if len({run.key for run, _ in runs}) > 1:
        raise Error(
            "several runs are open, and this code is in none of them; "
            "give its thread `run.bind(function)` in place of `function`"
        )
    if not runs or runs[0][1] == threading.get_ident():
        raise Error("no run is open here; put this inside `with checkrein.Run(task):`")
    return runs[0][0], None


def current() -> Run:
    """Return the agent that this code works for."""
    run, call = here()
    return call._subagent or run if call else run


def speaker(name: str | None = None) -> Run:
    """Return the agent that asks a model here. Inside a tool call, that is a subagent."""
    run, call = here()
    return call._delegate(name) if call else run


def subagent(name: str) -> Run:
    """Start a subagent of the current agent, for a `with` block."""
    return current().subagent(name)


def changed(change: str) -> None:
    """Say what this tool call changed. The hand-back lists it, and a new one counts as progress."""
    _, call = scope.get() or (None, None)
    if call is None:
        raise Error("`changed` was called outside a tool; wrap the tool in `checkrein.guard`")
    call._changed = f"{call._changed}; {change}" if call._changed else change
