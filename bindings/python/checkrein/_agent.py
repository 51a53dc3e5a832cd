"""The part of a `Run` that its tool calls rely on: its notes, its deadline and its tree."""

from __future__ import annotations

import asyncio
import threading
import uuid
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from time import monotonic
from typing import ClassVar, TypeVar

from . import _native as core
from ._deadline import Overdue, awithin, within
from ._errors import Stopped

T = TypeVar("T")
Approver = Callable[[str], bool | Awaitable[bool]]

# The time limit is read again after this many seconds, as the settings are.
_FRESH_FOR = 1.0


@dataclass(eq=False)
class Tree:
    """What all of a run's agents have in common."""

    key: str
    approver: Approver | None
    ledger_blocks: bool
    # How to decline each call that waits for a person, by agent and id.
    held: dict[tuple[str, str | None], Callable[[], object]] = field(default_factory=dict)
    deadline: float = 0
    fresh_until: float = 0
    # Whether its block has ended, with no stop and nothing held.
    is_over: bool = False
    # How many of its top agent's blocks are open, and the task or thread that opened the last.
    blocks: int = 0
    opener: asyncio.Task[object] | threading.Thread | None = None
    # Which of the process's openings that was, if no other run was open then.
    opened_alone: object = None
    # Whether a framework's adapter takes every call through it.
    is_adapted: bool = False
    # A digest of the framework's context at each tool's last call.
    contexts: dict[str, int] = field(default_factory=dict)
    # Whether it is the run of `checkrein run`, joined with no block that a stop could end.
    is_implied: bool = False
    last_opening: ClassVar[object] = object()

    def open(self) -> None:
        Tree.last_opening = object()
        task = asyncio._get_running_loop() and asyncio.current_task()
        self.opener = task or threading.current_thread()
        self.is_over = False
        self.blocks += 1
        open_trees.add(self)
        self.opened_alone = Tree.last_opening if len(open_trees) == 1 else None

    def close(self) -> None:
        self.blocks -= 1
        if not self.blocks:
            open_trees.discard(self)

    def keeps_its_tasks(self) -> bool:
        """Say whether the tasks that were started in this run still work for it.

        After its block they do only in a script, which goes on and has no other run. In a server
        such a task may be a shared worker, which the first request happened to start.
        """
        if self.blocks:
            return True
        if self.opened_alone is not Tree.last_opening:
            return False
        if isinstance(self.opener, asyncio.Future):
            return not self.opener.done()
        return self.opener is threading.main_thread()


open_trees: set[Tree] = set()
# The names of the tools that were guarded outside any run, and so for all.
guarded_tools: set[str] = set()


@dataclass
class Conversation:
    """One history of messages between an agent and its model, such as one item of a batch."""

    agent: tuple[str, str]
    opening: object
    # Whether the agent has called a tool since its last model request.
    has_acted: bool = False


# The one that the running task or thread is in.
_conversation: ContextVar[Conversation | None] = ContextVar("checkrein_conversation", default=None)


class Agent:
    """One node of a run's tree. Each is a `Run`."""

    def _begin(self, native: core.Agent, tree: Tree, id: str) -> None:
        self._own, self._tree, self._id = native, tree, id
        self._notes: list[str] = []
        self._has_answered = False

    @property
    def _native(self) -> core.Agent:
        here = self._conversation()
        return self._own.conversation(here.opening) if here else self._own

    def _conversation(self) -> Conversation | None:
        here = _conversation.get()
        return here if here and here.agent == (self._tree.key, self._id) else None

    def _converse(self, opening: object) -> None:
        """Have the running code work in the conversation that began with `opening`."""
        if not self._id:  # A subagent is apart from the others already.
            _conversation.set(Conversation((self._tree.key, self._id), opening))

    def _guard_every_tool(self) -> None:
        """Tell the proxy of `checkrein run` that an adapter sees all of this run's calls."""
        if not self._tree.is_adapted:
            self._tree.is_adapted = True
            self._own.guards(["*"], False)

    def _join(self, parent: Agent, name: str, id: str | None) -> None:
        id = id or uuid.uuid4().hex
        self._begin(parent._native.subagent(name, id), parent._tree, id)

    def _note(self, note: str | None) -> None:
        """Keep a note for the next turn."""
        if note and note not in self._notes:
            self._notes.append(note)

    def _deadline(self) -> float:
        tree, now = self._tree, monotonic()
        if now >= tree.fresh_until:
            # A stop leaves no time, but what is in flight may end, so that it is counted and kept.
            if left := self._native.time_left():
                tree.deadline = now + left
            tree.fresh_until = min(tree.deadline, now + _FRESH_FOR)
        return tree.deadline

    def _wait_for_model(self, request: Callable[[], T], same_thread: bool = False) -> T:
        try:
            return within(self._deadline(), request, same_thread)
        except Overdue:
            raise self._overdue() from None

    async def _await_model(self, request: Awaitable[T]) -> T:
        try:
            return await awithin(self._deadline(), request)
        except Overdue:
            raise self._overdue() from None

    def _overdue(self) -> BaseException:
        try:
            self._native.out_of_time()
        except Stopped as stop:
            return stop
        return TimeoutError("checkrein gave up waiting for the model at the run's time limit")

    async def _off_loop(self, update: Callable[..., T], *args: object) -> T:
        """Make an update without holding up the event loop for a database."""
        if self._tree.ledger_blocks:
            return await asyncio.to_thread(update, *args)
        return update(*args)
