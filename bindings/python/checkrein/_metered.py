"""Counts a model's responses just as the official SDKs give them."""

import functools
import inspect
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, ParamSpec, TypeVar, cast

from ._context import speaker
from ._run import Run

P = ParamSpec("P")
T = TypeVar("T")

# Where the SDKs' stream helpers keep the response that they have put together.
_SNAPSHOTS = ("current_message_snapshot", "current_completion_snapshot")
_HISTORIES = ("messages", "input", "contents")
_END = object()


def meter(response: T) -> T:
    """Count a response of OpenAI, Anthropic or Google. Read a stream through what is returned."""
    return _meter(speaker(), response, {})


def metered(ask: Callable[P, T], /, *, same_thread: bool = False) -> Callable[P, T]:
    """Wrap the function, sync or async, that asks the model.

    Each request is then refused if the run is over, carries checkrein's notes, is given up at the
    time limit, and is counted.
    """

    def asking(*args: Any, **kwargs: Any) -> Any:
        run = _speaker_of(kwargs)
        kwargs = _with_note(run, kwargs)
        response = run._wait_for_model(lambda: ask(*args, **kwargs), same_thread)
        if inspect.isawaitable(response):
            return _await(run, response, kwargs)
        return _meter(run, response, kwargs)

    async def aasking(*args: Any, **kwargs: Any) -> Any:
        run = _speaker_of(kwargs)
        kwargs = await run._off_loop(_with_note, run, kwargs)
        return await _await(run, cast(Any, ask)(*args, **kwargs), kwargs)

    wrapper = aasking if inspect.iscoroutinefunction(ask) else asking
    return cast(Callable[P, T], functools.wraps(ask)(wrapper))


def _speaker_of(request: dict[str, Any]) -> Run:
    """Return the agent, in a new conversation if it has answered and starts afresh."""
    run = speaker()
    if (last := run._conversation()) and last.has_acted:
        last.has_acted = False
    elif opening := _opening(request):
        run._converse(opening)
    return run


def _opening(request: dict[str, Any]) -> str | None:
    """Return a request's history, unless that goes on from a turn of the model's."""
    if any(request.get(name) for name in ("previous_response_id", "previous_interaction_id")):
        return None
    items = _history(request)
    return str(items) if all(_role(it) in ("system", "developer", "user") for it in items) else None


def _last_message(request: dict[str, Any]) -> str:
    """Return what a user says at the end of a request, if anything."""
    last = next(reversed(_history(request)), None)
    return str(_field(last, "content") or last) if _role(last) == "user" else ""


def _history(request: dict[str, Any]) -> Sequence[object]:
    history = next((request[name] for name in _HISTORIES if name in request), None)
    return history if isinstance(history, list | tuple) else [history]


def _role(item: object) -> object:
    return "user" if isinstance(item, str) else _field(item, "role")


def _field(item: object, name: str) -> object:
    return item.get(name) if isinstance(item, dict) else getattr(item, name, None)


async def _await(run: Run, response: Awaitable[T], request: dict[str, Any]) -> T:
    return await run._off_loop(_meter, run, await run._await_model(response), request)


def _with_note(run: Run, request: dict[str, Any]) -> dict[str, Any]:
    """Take a turn. Its note goes into this request alone, not into the caller's history."""
    if not (note := run.turn(_last_message(request))):
        return request
    message = {"role": "user", "content": note}
    step = _as_interaction(note, request.get("input")) or message
    content = {"role": "user", "parts": [{"text": note}]}
    for name, item in zip(_HISTORIES, (message, step, content), strict=True):
        if isinstance(history := request.get(name), str):
            return request | {name: f"{history}\n\n{note}"}
        if isinstance(history, list | tuple):
            return request | {name: [*history, item]}
    run.caveat(
        "A note did not reach the model. Give a `metered` function its history by keyword, "
        "as `messages`, `input` or `contents`."
    )
    return request


def _as_interaction(note: str, history: object) -> dict[str, Any] | None:
    """Give a note the form of the items of `history`, if those are of Gemini's Interactions API."""
    items = history if isinstance(history, list | tuple) else ()
    kinds = {_field(it, "type") for it in items}
    text = {"type": "text", "text": note}
    if kinds & {"user_input", "function_result"}:
        return {"type": "user_input", "content": [text]}
    return text if kinds & {"text", "image", "audio", "video", "document"} else None


def _meter(run: Run, response: T, request: dict[str, Any]) -> T:
    kind = type(response)
    if any(hasattr(kind, name) for name in ("__next__", "__anext__", "__enter__", "__aenter__")):
        return cast(T, _Stream(run, response, len(str(request))))
    receipt = run._native.stream(0)
    receipt.push(response)
    receipt.close()
    return response


class _Stream:
    """Stands in for an SDK's stream or stream helper, and counts it when it ends."""

    def __init__(self, run: Run, stream: Any, request_bytes: int) -> None:
        self._run, self._receipt = run, run._native.stream(request_bytes)
        self._manager = self._stream = stream
        self._events: Any = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def __iter__(self) -> "_Stream":
        return self

    def __aiter__(self) -> "_Stream":
        return self

    def __next__(self) -> Any:
        self._events = self._events or iter(self._stream)
        event = _END
        try:
            event = self._run._wait_for_model(lambda: next(self._events, _END))
        finally:
            self._take(event)
        if event is _END:
            raise StopIteration
        return event

    async def __anext__(self) -> Any:
        self._events = self._events or aiter(self._stream)
        event = _END
        try:
            event = await self._run._await_model(anext(self._events))
        finally:
            self._take(event)
        return event

    def __enter__(self) -> "_Stream":
        self._stream = self._run._wait_for_model(self._manager.__enter__)
        return self

    def __exit__(self, *error: object) -> Any:
        self._take(_END)
        return self._manager.__exit__(*error)

    async def __aenter__(self) -> "_Stream":
        self._stream = await self._run._await_model(self._manager.__aenter__())
        return self

    async def __aexit__(self, *error: object) -> Any:
        self._take(_END)
        return await self._manager.__aexit__(*error)

    def _take(self, event: object) -> None:
        snapshot = next((name for name in _SNAPSHOTS if hasattr(type(self._stream), name)), None)
        if event is not _END:
            if not snapshot:
                self._receipt.push(event)
            return
        try:
            self._receipt.push(snapshot and getattr(self._stream, snapshot))
        except AssertionError:  # A helper has no snapshot before its first event.
            pass
        finally:
            self._receipt.close()
