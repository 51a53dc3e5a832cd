"""A tool that is a generator. Its call lasts until it ends, and its result is all it yielded."""

import contextvars
from collections.abc import AsyncGenerator, Callable, Generator
from functools import partial
from typing import Any

from ._call import Call, Refusal
from ._scope import Scope


def stream(
    call: Call, items: Generator[Any, Any, Any], same_thread: bool
) -> Generator[Any, Any, Any]:
    """Pass `items` on as `yield from` would, each within the run's time."""
    seen: list[object] = []
    step: Callable[[], Any] = items.__next__
    # Each step may be on another thread, and must find what the last one set.
    context = contextvars.copy_context()

    def in_call(work: Callable[[], Any]) -> Any:
        with Scope(call._run, call):
            return work()

    def advance() -> None:
        seen.append(context.run(in_call, step))

    while True:
        try:
            late = call._do(advance, same_thread, pauses=StopIteration)
        except StopIteration as end:
            _report(call, seen if end.value is None else [*seen, end.value])
            return end.value
        if isinstance(late, Refusal):
            yield late
            return None
        try:
            step = partial(items.send, (yield seen[-1]))
        except GeneratorExit:
            context.run(in_call, items.close)
            _report(call, seen)
            raise
        except BaseException as error:
            step = partial(items.throw, error)


async def astream(call: Call, items: AsyncGenerator[Any, Any]) -> AsyncGenerator[Any, Any]:
    """Pass `items` on, each within the run's time."""
    seen: list[object] = []

    async def advance() -> None:
        seen.append(await anext(items))

    try:
        while (late := await call._ado(advance, pauses=StopAsyncIteration)) is None:
            yield seen[-1]
    except (StopAsyncIteration, GeneratorExit):
        with Scope(call._run, call):
            await items.aclose()
        await call._run._off_loop(_report, call, seen)
    else:
        yield late


def _report(call: Call, seen: list[object]) -> None:
    texts = [item for item in seen if isinstance(item, str)]
    call._deliver(None, "".join(texts) if len(texts) == len(seen) else seen)
