"""Which run the code that is running now belongs to."""

import functools
import os
from typing import cast

from ._agent import open_trees
from ._call import Call, at_work
from ._errors import Error
from ._handover import lender, own_scope
from ._run import Run
from ._scope import Scope, innermost

_CURE = (
    "put it inside `with checkrein.Run(task):`, in the generator itself if it is one, "
    "or hand over `run.bind(function)` in place of `function`"
)


def here() -> Scope:
    """Return the scope, or else that of the agent which gave this thread its work."""
    if scope := own_scope():
        return scope
    if innermost():
        raise Error(f"this code has outlived the run that started it; {_CURE}")
    if agent := lender():
        return Scope(agent)
    if not open_trees and os.environ.get("CHECKREIN_RUN"):
        return Scope(_run_of_command())
    where = "this code is in none of the open runs" if open_trees else "no run is open here"
    raise Error(f"{where}; {_CURE}")


@functools.cache
def _run_of_command() -> Run:
    """Join the run of `checkrein run`, for a program that opens none of its own."""
    run = Run("", join=False)
    run._tree.is_implied = True
    return run


def current() -> Run:
    """Return the agent that this code works for."""
    return cast(Run, at_work(here()))


def speaker(name: str | None = None) -> Run:
    """Return the agent that asks a model here. Inside a tool call, that is a subagent."""
    scope = here()
    run, call = cast(Run, scope.agent), cast(Call | None, scope.call)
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
    call = scope.call if (scope := own_scope()) else None
    if call is None:
        raise Error("`changed` was called outside a tool; wrap the tool in `checkrein.guard`")
    call._changed = f"{call._changed}; {change}" if call._changed else change
