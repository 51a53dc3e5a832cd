"""Which run the code that is running now belongs to."""

import threading
from typing import cast

from ._call import Call, at_work, scope
from ._errors import Error
from ._run import Run, open_runs


def here() -> tuple[Run, Call | None]:
    """Return the scope. A plain thread has none, so it joins the open run if there is just one."""
    if found := scope.get():
        return cast(Run, found[0]), found[1]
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
    return cast(Run, at_work() or here()[0])


def speaker(name: str | None = None) -> Run:
    """Return the agent that asks a model here. Inside a tool call, that is a subagent."""
    run, call = here()
    if call is None:
        return run
    if call._subagent is None:  # A call that is resumed gets the same one again.
        call._subagent = run.subagent(name or call._tool, id=call._id)
    return cast(Run, call._subagent)


def subagent(name: str) -> Run:
    """Start a subagent of the current agent, for a `with` block."""
    return current().subagent(name)


def changed(change: str) -> None:
    """Say what this tool call changed. The hand-back lists it, and a new one counts as progress."""
    _, call = scope.get() or (None, None)
    if call is None:
        raise Error("`changed` was called outside a tool; wrap the tool in `checkrein.guard`")
    call._changed = f"{call._changed}; {change}" if call._changed else change
