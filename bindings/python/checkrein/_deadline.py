"""Gives up work that outlasts the run's time: by a signal, a thread left behind, or a cancel."""

import asyncio
import contextvars
import math
import os
import signal
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from time import monotonic
from types import FrameType
from typing import Any, TypeVar

T = TypeVar("T")

# Work that swallows its interruption gets another after this many seconds.
AGAIN = 1.0


class Overdue(BaseException):
    """The work has outlasted its deadline."""


class _Alarm:
    """Interrupts the main thread. Setting it costs no system call.

    It uses SIGURG, which is ignored by default, and leaves SIGALRM to the program.
    """

    def __init__(self) -> None:
        self.deadline = math.inf
        self.thread = threading.main_thread().ident if hasattr(signal, "pthread_kill") else None
        self._wakes_at = math.inf
        self._nudge: threading.Event | None = None

    def set(self, deadline: float) -> None:
        self.deadline = deadline
        if self._nudge is None:
            self._nudge = threading.Event()
            self._before = signal.signal(signal.SIGURG, self._ring)
            watch = (self._nudge, threading.get_ident())
            threading.Thread(target=self._watch, args=watch, name="checkrein", daemon=True).start()
        if deadline < self._wakes_at:
            self._nudge.set()

    def _watch(self, nudge: threading.Event, thread: int) -> None:
        while True:
            nudge.clear()
            self._wakes_at = math.inf  # First, so that a deadline set from now on nudges.
            left = self.deadline - monotonic()
            if left <= 0:
                signal.pthread_kill(thread, signal.SIGURG)
            nap = left if 0 < left < AGAIN else AGAIN
            self._wakes_at = monotonic() + nap
            nudge.wait(nap)

    def _ring(self, number: int, frame: FrameType | None) -> None:
        if monotonic() >= self.deadline:
            raise Overdue
        if callable(self._before):
            self._before(number, frame)


_alarm = _Alarm()


def _renew_alarm() -> None:
    global _alarm
    _alarm = _Alarm()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_alarm)


def within(deadline: float, work: Callable[[], T], same_thread: bool = False) -> T:
    """Do `work`, or raise `Overdue`. Only the main thread can be interrupted."""
    alarm = _alarm
    if threading.get_ident() != alarm.thread:
        return work() if same_thread else _on_helper(deadline, work)
    outer = alarm.deadline
    try:
        alarm.set(min(deadline, outer))
        return work()
    finally:
        alarm.deadline = outer


def _on_helper(deadline: float, work: Callable[[], T]) -> T:
    future: Future[T] = Future()

    def do() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    helper = threading.Thread(target=contextvars.copy_context().run, args=(do,), daemon=True)
    helper.start()
    helper.join(min(deadline - monotonic(), threading.TIMEOUT_MAX))
    if not future.done():
        raise Overdue
    return future.result()


async def awithin(deadline: float, work: Awaitable[T]) -> T:
    """Await `work` in this task, or cancel it and raise `Overdue`."""
    loop = asyncio.get_running_loop()
    task: Any = asyncio.current_task()
    cancels = 0
    timer: asyncio.TimerHandle

    def cancel() -> None:
        nonlocal cancels, timer
        cancels += task.cancel()
        timer = loop.call_later(AGAIN, cancel)

    timer = loop.call_later(deadline - monotonic(), cancel)
    try:
        return await work
    except asyncio.CancelledError:
        # Python 3.10 does not count cancels, so it cannot tell another's from ours.
        if cancels and getattr(task, "cancelling", int)() <= cancels:
            raise Overdue from None
        raise
    finally:
        timer.cancel()
        for _ in range(cancels):
            getattr(task, "uncancel", int)()
