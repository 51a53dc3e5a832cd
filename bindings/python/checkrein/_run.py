"""One agent's handle on a governed run."""

from __future__ import annotations

import functools
import logging
import os
import threading
from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import ParamSpec, TypeVar

from . import _native
from ._agent import Agent, Approver, Tree
from ._call import Call, Effect, at_work, scope
from ._checks import Check, judging
from ._errors import Stopped
from ._result import Result

P = ParamSpec("P")
T = TypeVar("T")

log = logging.getLogger("checkrein")
# The top agents whose `with` block is open, each with its thread.
open_runs: list[tuple[Run, int]] = []


class Run(Agent):
    """A governed run, under the `checkrein.toml` and the rules of the project in `folder`.

    A stop ends its `with` block, and `result` then says so. Opened inside another run it is a
    subagent of that one, unless it has a `key` or `join` is false. docs/python.md has the rest.
    """

    def __init__(
        self,
        task: str,
        *,
        steps: int | str | None = None,
        time: timedelta | float | str | None = None,
        tokens: int | str | None = None,
        cost: float | str | None = None,
        depth: int | None = None,
        agent: str | None = None,
        checks: Mapping[str, Check] | None = None,
        approver: Approver | None = None,
        ledger: str | os.PathLike[str] | None = None,
        folder: str | os.PathLike[str] = ".",
        key: str | None = None,
        join: bool = True,
    ) -> None:
        given = {"steps": steps, "time": time, "tokens": tokens, "cost": cost, "depth": depth}
        limits = {name: _amount(name, it) for name, it in given.items() if it is not None}
        if join and key is None and (parent := at_work()) and not parent._tree.is_over:
            self._join(parent, agent or "subagent", None)
            if limits or checks or approver:
                self.caveat(
                    "A run that was opened inside another took that one's limits, checks and "
                    "approver, not its own. Give it a share under [agents] in checkrein.toml."
                )
            return
        native, ledger_blocks = _native.Agent.start(
            task,
            {"limits": limits, "agent": agent, "folder": folder, "ledger": ledger, "key": key},
            {name: judging(check) for name, check in (checks or {}).items()},
            functools.partial(log.warning, "checkrein: %s"),
        )
        self._begin(native, Tree(approver, ledger_blocks), "")

    @property
    def key(self) -> str:
        """What `Run(key=…)` takes to go on with this run, in this process or another."""
        return self._native.key()

    @property
    def briefing(self) -> str | None:
        """The project's rules in brief, for the agent's instructions."""
        return self._native.briefing()

    @property
    def time_left(self) -> float:
        """The seconds that a call or a model request that starts now may take."""
        return self._native.time_left()

    @property
    def result(self) -> Result:
        """What the run has come to so far."""
        return Result._of(*self._native.result())

    def turn(self) -> str | None:
        """Ask before a model request. Return a note to add to that request, if there is one."""
        self._note(self._native.turn())
        notes, self._notes = self._notes, []
        return "\n".join(notes) or None

    def used(
        self,
        model: str,
        *,
        input: int = 0,
        output: int = 0,
        cache_read: int = 0,
        cache_write: int = 0,
        cache_write_long: int = 0,
        cost: float | None = None,
        id: str | None = None,
    ) -> None:
        """Count a response that `meter` cannot read. No token goes in two arguments."""
        tokens = {"input": input, "output": output, "cache_read": cache_read}
        tokens |= {"cache_write": cache_write, "cache_write_long": cache_write_long}
        self._native.used(model, tokens, cost, id)

    def words(self, words: str) -> None:
        """Keep what the model said beside its calls, for the hand-back."""
        self._native.words(words)

    def said(self, words: str, reply: str = "") -> str | None:
        """Count a turn with no call after which the agent goes on. Return any note for it."""
        return self._native.said(words, reply)

    def call(
        self, tool: str, args: object, *, id: str | None = None, effect: Effect | None = None
    ) -> Call:
        """Describe a tool call, to take it through its stages yourself. `guard` does that too."""
        return Call(self, tool, args, id, effect)

    def finish(self, answer: object = "") -> str | None:
        """Give the final answer. Words returned send the agent back: tell the model, and go on."""
        objection = self._native.finish(answer)
        self._has_answered = objection is None
        return objection

    def caveat(self, caveat: str) -> None:
        """Record something that weakens the guard or its figures."""
        self._native.caveat(caveat)

    def subagent(self, name: str, *, id: str | None = None) -> Run:
        """Start a subagent. It spends from this agent's budget, and `name` selects its share."""
        child = object.__new__(Run)
        child._join(self, name, id)
        return child

    def bind(self, function: Callable[P, T]) -> Callable[P, T]:
        """Make a sync `function` work for this agent, in whichever thread it is called."""

        @functools.wraps(function)
        def bound(*args: P.args, **kwargs: P.kwargs) -> T:
            token = scope.set((self, None))
            try:
                return function(*args, **kwargs)
            finally:
                scope.reset(token)

        return bound

    def __enter__(self) -> Run:
        self._entered.append(scope.set((self, None)))
        if not self._id:
            self._tree.is_over = False
            open_runs.append((self, threading.get_ident()))
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        self._leave()
        return self._conclude(error)

    async def __aenter__(self) -> Run:
        return self.__enter__()

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        self._leave()
        return await self._off_loop(self._conclude, error)

    def _leave(self) -> None:
        scope.reset(self._entered.pop())
        if not self._id:
            open_runs.remove((self, threading.get_ident()))

    def _conclude(self, error: BaseException | None) -> bool:
        """Finish, unless the block failed or waits for a person. Say whether to swallow `error`."""
        if error is None and not self._has_answered and not self._tree.held:
            try:
                if objection := self.finish():
                    log.warning("%s", objection)
            except Stopped:
                pass
        if self._id:
            return False
        if not (hand_back := self.result.hand_back):
            self._tree.is_over = not (self._entered or self._tree.held)
            return False
        log.warning("%s See `checkrein show %s`.", hand_back.headline, hand_back.run)
        return _is_stop_of(hand_back.run, error)


def _amount(name: str, amount: object) -> str:
    """Write a limit as `checkrein.toml` has it. A number of `time` is in seconds."""
    if isinstance(amount, timedelta):
        amount = amount.total_seconds()
    if name == "time" and isinstance(amount, int | float):
        return f"{amount * 1000:.0f}ms"
    return f"{amount:.9f}" if name == "cost" and isinstance(amount, float) else str(amount)


def _is_stop_of(run: str, error: BaseException | None) -> bool:
    """Look inside groups too, since a task group wraps the stop of each of its tasks."""
    if group := getattr(error, "exceptions", None):
        return all(_is_stop_of(run, inner) for inner in group)
    return isinstance(error, Stopped) and error.hand_back.run == run
