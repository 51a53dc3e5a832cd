"""One tool call: the question before it, a person's approval, the work, and the outcome."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable
from typing import Any, Literal, NamedTuple, TypeVar

from . import _native
from ._agent import Agent
from ._deadline import Overdue, awithin, within
from ._errors import Error, Stopped
from ._scope import Scope

T = TypeVar("T")
Effect = Literal["read", "write", "external", "wait", "spawn"]


class Refusal(str):
    """What a guarded tool returns when it did not run. Give it to the model as the result."""


class Verdict(NamedTuple):
    """The answer to a question about a call. A stop is raised instead."""

    kind: Literal["proceed", "note", "ask", "refuse"]
    words: str = ""


PROCEED = Verdict("proceed")


def at_work(scope: Scope) -> Agent:
    """Return the agent of a scope, or the subagent that works inside its call."""
    return (scope.call and scope.call._subagent) or scope.agent


class Call:
    """A tool call. One that has an id may be asked about until its outcome, and counts once."""

    __slots__ = ("_changed", "_id", "_is_adapted", "_native", "_run", "_subagent", "_tool")

    def __init__(
        self,
        run: Agent,
        tool: str,
        args: object,
        id: str | None,
        effect: Effect | None,
        has_new_context: bool = False,
    ) -> None:
        agent = run._native.with_context() if has_new_context else run._native
        self._native = _native.Call(agent, tool, args, id, effect)
        if conversation := run._conversation():
            conversation.has_acted = True
        self._run, self._tool, self._id = run, tool, id
        self._changed: str | None = None
        self._subagent: Agent | None = None
        self._is_adapted = False

    def ask(self) -> Verdict:
        """Ask whether it may run. Answer `ask` with `approve`, `reject` or `defer`."""
        answer = self._answer(self._native.ask)
        if answer is None:
            self._release()
            return PROCEED
        if answer[0] == "ask":
            self._hold()
        return Verdict(*answer)

    def outcome(self, result: object, *, failed: bool | None = False, changed: str = "") -> Verdict:
        """Report how it ended. Add a `note` to what the model gets.

        With `failed=None`, a shell command has passed only if `result` gives its exit status.
        """
        self._release()
        answer = self._answer(self._native.outcome, result, failed, changed or self._changed)
        return Verdict(*answer) if answer else PROCEED

    def approve(self) -> bool:
        """Let the held call run, once. Return whether this very call was held."""
        self._release()
        return self._native.approve()

    def reject(self, reason: str = "") -> Refusal:
        """Decline the held call."""
        self._release()
        return _refusal(self._native.settle(False, reason))

    def defer(self) -> Refusal:
        """Leave the held call for `checkrein approve`, as nobody is there to ask."""
        self._release()
        return _refusal(self._native.settle(None, ""))

    def _answer(self, question: Callable[..., _native._Verdict], *args: object) -> _native._Verdict:
        """With no block for a stop to end, refuse. The proxy ends the agent at its next turn."""
        try:
            return question(*args)
        except Stopped as stop:
            if not self._run._tree.is_implied:
                raise
            return "refuse", stop.hand_back.headline

    def _hold(self) -> None:
        self._run._tree.held[self._run._id, self._id] = self.reject

    def _release(self) -> None:
        if held := self._run._tree.held:
            held.pop((self._run._id, self._id), None)

    def _admit(self) -> Refusal | None:
        """Ask, and put any question to the run's approver."""
        verdict = self.ask()
        if verdict is PROCEED:
            return None
        answer = self._consult(verdict)
        if inspect.iscoroutine(answer):
            answer.close()
            raise Error(f"`{self._tool}` is not async, so it cannot wait for an async approver")
        return self._settle(verdict, answer)

    async def _aadmit(self) -> Refusal | None:
        verdict = await self._run._off_loop(self.ask)
        if verdict is PROCEED:
            return None
        answer = self._consult(verdict)
        answer = await answer if inspect.isawaitable(answer) else answer
        return await self._run._off_loop(self._settle, verdict, answer)

    def _consult(self, verdict: Verdict) -> object:
        approver = self._run._tree.approver
        return approver(verdict.words) if approver and verdict.kind == "ask" else None

    def _settle(self, verdict: Verdict, answer: object) -> Refusal | None:
        """Act on a person's `answer`, if one was asked. Only `True` approves: "no" is true too."""
        if verdict.kind != "ask":
            return None if verdict is PROCEED else Refusal(verdict.words)
        self._release()
        approved = None if answer is None and self._run._tree.approver is None else answer is True
        refused = self._answer(
            self._native.settle, approved, answer if isinstance(answer, str) else ""
        )
        return _refusal(refused) if refused else None

    def _do(
        self, work: Callable[[], T], same_thread: bool = False, pauses: Any = ()
    ) -> T | Refusal:
        """Do the work in time, and report any failure. With one of `pauses` it is not over."""
        with Scope(self._run, self):
            try:
                return within(self._run._deadline(), work, same_thread)
            except Overdue:
                return _refusal(self._answer(self._native.timed_out))
            except BaseException as error:
                self._fail(error, pauses)
                raise

    async def _ado(self, work: Callable[[], Awaitable[T]], pauses: Any = ()) -> T | Refusal:
        with Scope(self._run, self):
            try:
                return await awithin(self._run._deadline(), work())
            except Overdue:
                return _refusal(await self._run._off_loop(self._answer, self._native.timed_out))
            except BaseException as error:
                self._fail(error, pauses)
                raise

    def _fail(self, error: BaseException, pauses: Any) -> None:
        if isinstance(error, (Stopped, pauses)):
            return
        if isinstance(error, Exception):
            self._run._note(self.outcome(f"{type(error).__name__}: {error}", failed=True).words)
        else:
            self._ended(type(error).__name__, failed=True)

    def _ended(self, result: object, failed: bool | None) -> str:
        """Report the outcome, and return any note.

        A stop waits for the agent's next move, so that the result is not lost.
        """
        try:
            return self.outcome(result, failed=failed).words
        except Stopped:
            return ""

    def _deliver(self, result: T, seen: object, failed: bool = False) -> T:
        """Report `seen`. A note is added to a string, or else waits for the next turn."""
        if type(result) is Refusal or not (note := self._ended(seen, failed or None)):
            return result
        if type(result) is str:
            return f"{result}\n\n{note}"  # type: ignore[return-value]
        self._run._note(note)
        return result


def _refusal(answer: tuple[str, str] | None) -> Refusal:
    return Refusal(answer[1] if answer else "")
