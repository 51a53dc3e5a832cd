"""One agent's handle on a governed run."""

from __future__ import annotations

import functools
import inspect
import logging
import os
import sys
from collections.abc import AsyncIterator, Callable, Generator, Mapping
from contextlib import aclosing
from datetime import timedelta
from typing import Any, ParamSpec, TypeVar, cast

from . import _native as core
from ._agent import Agent, Approver, Tree, guarded_tools
from ._call import Call, Effect, at_work
from ._checks import Check, judging
from ._errors import Stopped
from ._handover import follow_tasks, follow_threads, own_scope
from ._result import Result
from ._scope import Scope, innermost, is_generator, owner

P = ParamSpec("P")
T = TypeVar("T")

log = logging.getLogger("checkrein")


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
        subagents: int | None = None,
        agent: str | None = None,
        labels: Mapping[str, object] | None = None,
        checks: Mapping[str, Check] | None = None,
        approver: Approver | None = None,
        ledger: str | os.PathLike[str] | None = None,
        folder: str | os.PathLike[str] = ".",
        key: str | None = None,
        join: bool = True,
    ) -> None:
        given = {"steps": steps, "time": time, "tokens": tokens, "cost": cost}
        given |= {"depth": depth, "subagents": subagents}
        limits = {name: _amount(name, it) for name, it in given.items() if it is not None}
        if join and key is None and (parent := _parent()):
            self._join(parent, agent or "subagent", None)
            if limits or checks or approver:
                self.caveat(
                    "A run that was opened inside another took that one's limits, checks and "
                    "approver, not its own. Give it a share under [agents] in checkrein.toml."
                )
            if labels:
                self.caveat(
                    "A run that was opened inside another is charged to that one's labels, not "
                    "its own. Open it with `join=False`."
                )
            return
        texts = {name: str(value) for name, value in (labels or {}).items()}
        places = {"folder": folder, "ledger": ledger, "key": key}
        native, ledger_blocks = core.Agent.start(
            task,
            {"limits": limits, "agent": agent, "labels": texts, **places},
            {name: judging(check) for name, check in (checks or {}).items()},
            functools.partial(log.warning, "checkrein: %s"),
        )
        # An approver or checks with no guarded tool yet are for tools that it has still to meet.
        native.guards(list(guarded_tools), bool(guarded_tools) or not (approver or checks))
        self._begin(native, Tree(native.key(), approver, ledger_blocks), "")

    def _begin(self, native: core.Agent, tree: Tree, id: str) -> None:
        super()._begin(native, tree, id)
        self._blocks: list[Scope] = []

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

    def turn(self, message: str = "") -> str | None:
        """Ask before a model request, which may end in a user's `message`.

        Return a note to add to that request, if there is one.
        """
        self._note(self._native.turn(message))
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
        """Make `function` work for this agent, wherever and whenever it is called."""
        work: Any = function

        def bound(*args: Any, **kwargs: Any) -> Any:
            with Scope(self):
                return work(*args, **kwargs)

        async def abound(*args: Any, **kwargs: Any) -> Any:
            with Scope(self):
                return await work(*args, **kwargs)

        def generating(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            follow_tasks()
            with Scope(self, frame=sys._getframe()):
                return (yield from work(*args, **kwargs))

        async def agenerating(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
            follow_tasks()
            with Scope(self, frame=sys._getframe()):
                async with aclosing(work(*args, **kwargs)) as items:
                    async for item in items:
                        yield item

        wrapper: Any = abound if inspect.iscoroutinefunction(function) else bound
        if inspect.isgeneratorfunction(function):
            wrapper = generating
        if inspect.isasyncgenfunction(function):
            wrapper = agenerating
        return cast(Callable[P, T], functools.wraps(function)(wrapper))

    def __enter__(self) -> Run:
        frame = owner(sys._getframe())
        follow_threads()
        if is_generator(frame):
            follow_tasks()
        block = Scope(self, frame=frame)
        block.__enter__()
        self._blocks.append(block)
        if not self._id:
            self._tree.open()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        self._leave()
        return self._conclude(error)

    async def __aenter__(self) -> Run:
        return self.__enter__()

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        self._leave()
        if isinstance(error, GeneratorExit):  # What is being collected cannot wait.
            return self._conclude(error)
        return await self._off_loop(self._conclude, error)

    def _leave(self) -> None:
        """End this frame's block. Other threads and generators may have one open too."""
        frame, blocks = owner(sys._getframe(1)), self._blocks[::-1]
        block = next((it for it in blocks if it.frame is frame), blocks[0])
        self._blocks.remove(block)
        block.__exit__()
        if not self._id:
            self._tree.close()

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
            self._tree.is_over = not (self._blocks or self._tree.held)
            return False
        log.warning("%s See `checkrein show %s`.", hand_back.headline, hand_back.run)
        return _is_stop_of(hand_back.run, error)


def _parent() -> Agent | None:
    """Return the agent whose subagent a run that is opened here is."""
    if scope := own_scope():
        return None if scope.agent._tree.is_over else at_work(scope)
    if (left := innermost()) and (ended := cast(Run, left.agent)).result.stopped:
        ended.caveat(
            "A task outlived this stopped run and opened a run of its own. Cancel the run's "
            "tasks when it ends, or give them `run.bind(function)` so that the stop holds."
        )
    return None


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
