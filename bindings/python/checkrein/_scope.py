"""Scopes, which say whom a stretch of code works for.

A context variable cannot do that alone. A generator has no context of its own: what it sets leaks
to its reader at each `yield`, and is gone if a server resumes it elsewhere. So a scope that a
generator opens is tied to that generator's frame, and is found on the stack.
"""

from __future__ import annotations

import asyncio
import dis
import functools
import inspect
import sys
from contextvars import ContextVar
from types import CodeType, FrameType
from typing import Any

from ._agent import Agent

_GENERATOR = inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR
# These run a generator in order to open its block for other code.
_LENDERS = ("contextlib", "_pytest.fixtures", "pytest_asyncio.plugin")
_WRAPPERS = ("__enter__", "__aenter__", "__exit__", "__aexit__")
# Below this on the stack is the event loop, which works for all its tasks alike.
_TASK_BASE = asyncio.Handle._run.__code__

# The innermost scope that is not tied to a generator, or that a task was started in.
carried: ContextVar[Scope | None] = ContextVar("checkrein", default=None)
# The generators' scopes that were last on this context's stack, for copies of the context.
last_seen: ContextVar[tuple[Scope, ...]] = ContextVar("checkrein_generators", default=())
# The open scopes of each generator, innermost first.
tied: dict[FrameType, tuple[Scope, ...]] = {}


class Scope:
    """A `with` block, a tool call or a bound function. `frame` is the one that opens it."""

    __slots__ = ("_around", "_token", "agent", "call", "frame", "is_open")

    def __init__(self, agent: Agent, call: Any = None, frame: FrameType | None = None) -> None:
        self.agent, self.call, self.frame = agent, call, frame

    def __enter__(self) -> None:
        self.is_open = True
        self._around = _in_generators() if tied else ()
        if (frame := self.frame) and is_generator(frame):
            self._token = None
            tied[frame] = (self, *tied.get(frame, ()))
            last_seen.set((self, *self._around))
        else:
            self._token = carried.set(self)

    def __exit__(self, *error: object) -> None:
        frame, self.frame, self.is_open = self.frame, None, False
        if self._token:
            try:
                carried.reset(self._token)
            except ValueError:  # It ends in another context. In the first one it lapses.
                return
        elif frame and (rest := tuple(it for it in tied.pop(frame) if it is not self)):
            tied[frame] = rest


def innermost() -> Scope | None:
    """Return the scope that the running code is in, or that its task has inherited."""
    scope = carried.get()
    if tied and (inner := _in_generators()) and not (scope and inner[0] in scope._around):
        return inner[0]
    return scope


def owner(frame: FrameType) -> FrameType:
    """Return the frame that a `with` block belongs to, past the context managers around it."""
    while frame.f_back and (
        frame.f_code.co_name in _WRAPPERS
        or _is_lender(frame)
        or (is_generator(frame) and _is_lender(frame.f_back))
    ):
        frame = frame.f_back
    return frame


def is_generator(frame: FrameType) -> bool:
    return bool(frame.f_code.co_flags & _GENERATOR)


def _is_lender(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__") in _LENDERS


def _in_generators() -> tuple[Scope, ...]:
    """Return the scopes of the generators that this code runs for, innermost first."""
    found: tuple[Scope, ...] = ()
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code is not _TASK_BASE:
        if frame in tied:
            found += tied.get(frame, ())
        frame = frame.f_back
    # A generator is off the stack of a thread that it waits for, and of an exception's way in.
    seen = last_seen.get()
    found = found or tuple(it for it in seen if _is_at_work(it.frame))
    if found != seen:
        last_seen.set(found)
    return found


def _is_at_work(generator: FrameType | None) -> bool:
    """Say whether it is running or awaiting, rather than paused at a `yield`."""
    if generator is None:
        return False
    return generator.f_back is not None or generator.f_lasti in _awaits(generator.f_code)


@functools.lru_cache(maxsize=256)
def _awaits(code: CodeType) -> frozenset[int]:
    """Return the offsets at which an async generator waits. Only the bytecode tells of a frame."""
    if not code.co_flags & inspect.CO_ASYNC_GENERATOR:
        return frozenset()
    sends = (it.offset for it in dis.get_instructions(code) if it.opname in ("SEND", "YIELD_FROM"))
    # Python 3.10 rests just before the instruction, and later versions up to three words after.
    near = (-2,) if sys.version_info < (3, 11) else (2, 4, 6)
    return frozenset(offset + step for offset in sends for step in near)
