"""Puts each call of a tool through the current run."""

import contextlib
import functools
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Generator
from types import AsyncGeneratorType, FunctionType, GeneratorType, MethodType
from typing import Any, ParamSpec, Protocol, TypeVar, overload

from ._agent import guarded_tools
from ._call import Call, Effect, Refusal, at_work
from ._context import here
from ._errors import Error
from ._handover import own_scope
from ._injected import has_changed, is_injected
from ._stream import astream, stream

P = ParamSpec("P")
T = TypeVar("T")
Arguments = dict[str, Any]

# A framework's tool object describes itself to the model by one of these.
_SCHEMA_FIELDS = ("description", "parameters", "inputs", "args_schema", "schema", "metadata")


class Decorator(Protocol):
    @overload
    def __call__(
        self, tool: Callable[P, Awaitable[T]], /
    ) -> Callable[P, Coroutine[Any, Any, T | Refusal]]: ...
    @overload
    def __call__(
        self, tool: Callable[P, AsyncIterator[T]], /
    ) -> Callable[P, AsyncIterator[T | Refusal]]: ...
    @overload
    def __call__(self, tool: Callable[P, T], /) -> Callable[P, T | Refusal]: ...


@overload
def guard(
    tool: Callable[P, Awaitable[T]],
    /,
    *,
    name: str | None = None,
    effect: Effect | None = None,
) -> Callable[P, Coroutine[Any, Any, T | Refusal]]: ...
@overload
def guard(
    tool: Callable[P, AsyncIterator[T]],
    /,
    *,
    name: str | None = None,
    effect: Effect | None = None,
) -> Callable[P, AsyncIterator[T | Refusal]]: ...
@overload
def guard(
    tool: Callable[P, T],
    /,
    *,
    name: str | None = None,
    effect: Effect | None = None,
    same_thread: bool = False,
) -> Callable[P, T | Refusal]: ...
@overload
def guard(
    *, name: str | None = None, effect: Effect | None = None, same_thread: bool = False
) -> Decorator: ...
def guard(
    tool: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    effect: Effect | None = None,
    same_thread: bool = False,
) -> Any:
    """Wrap or decorate a tool, sync or async, so that it runs only if the current run lets it.

    It then returns the tool's value or a `Refusal`. An exception is recorded and raised again.
    A generator stays one, and yields any `Refusal`.
    """
    if tool is None:
        return functools.partial(guard, name=name, effect=effect, same_thread=same_thread)
    _check_is_function(tool)
    known_as = name or _name_of(tool)
    if opened := own_scope():
        opened.agent._own.guards([known_as], False)
    else:
        guarded_tools.add(known_as)
    name_arguments = _namer(tool)

    def describe(args: tuple[Any, ...], kwargs: Arguments) -> Call | None:
        """None if a framework's adapter has taken this very call through the run already."""
        scope = here()
        if (outer := scope.call) and outer._is_adapted and outer._tool == known_as:
            return None
        named = name_arguments(args, kwargs)
        contexts = [named.pop(name) for name, it in list(named.items()) if is_injected(type(it))]
        is_new = bool(contexts) and has_changed(scope.agent._tree.contexts, known_as, contexts)
        return Call(at_work(scope), known_as, named, None, effect, is_new)

    def guarded(*args: Any, **kwargs: Any) -> Any:
        if (call := describe(args, kwargs)) is None:
            return tool(*args, **kwargs)
        if (refusal := call._admit()) is not None:
            return refusal
        result = call._do(lambda: tool(*args, **kwargs), same_thread)
        if hasattr(result, "__await__"):
            return _complete(call, lambda: result)
        if isinstance(result, GeneratorType):
            return stream(call, result, same_thread)
        if isinstance(result, AsyncGeneratorType):
            return astream(call, result)
        return call._deliver(result, result)

    async def aguarded(*args: Any, **kwargs: Any) -> Any:
        if (call := describe(args, kwargs)) is None:
            return await tool(*args, **kwargs)
        if (refusal := await call._aadmit()) is not None:
            return refusal
        return await _complete(call, lambda: tool(*args, **kwargs))

    def generating(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        items = guarded(*args, **kwargs)
        return (yield from [items] if isinstance(items, Refusal) else items)

    async def agenerating(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        call = describe(args, kwargs)
        if call and (refusal := await call._aadmit()) is not None:
            yield refusal
            return
        items = astream(call, tool(*args, **kwargs)) if call else tool(*args, **kwargs)
        async with contextlib.aclosing(items):
            async for item in items:
                yield item

    # Frameworks tell how to call a tool from the kind of function that it is.
    if inspect.isasyncgenfunction(tool):
        return functools.wraps(tool)(agenerating)
    if inspect.isgeneratorfunction(tool):
        return functools.wraps(tool)(generating)
    return functools.wraps(tool)(aguarded if inspect.iscoroutinefunction(tool) else guarded)


async def _complete(call: Call, work: Callable[[], Any]) -> Any:
    result = await call._ado(work)
    return await call._run._off_loop(call._deliver, result, result)


def _check_is_function(tool: object) -> None:
    """Refuse a framework's tool object, whose name and schema a function would lose."""
    if isinstance(tool, FunctionType | MethodType | functools.partial | type):
        return
    if not callable(tool) or any(field in dir(tool) for field in _SCHEMA_FIELDS):
        raise Error(
            f"`guard` takes a function, not a `{type(tool).__name__}`; guard the function before "
            "the framework makes a tool of it, with `@checkrein.guard` below the framework's "
            "decorator. A tool that has no function, such as an agent, needs no guard under "
            "`checkrein run`"
        )


def _name_of(tool: Callable[..., Any]) -> str:
    name: str = getattr(getattr(tool, "func", tool), "__name__", "")
    if not name.isidentifier():
        raise Error(f"{tool!r} has no name for rules to know it by; give `guard` a `name=`")
    return name


def _namer(tool: Callable[..., Any]) -> Callable[[tuple[Any, ...], Arguments], Arguments]:
    """Rules know arguments by name, and must see a default such as `env="prod"` too."""
    try:
        parameters = list(inspect.signature(tool).parameters.values())
    except ValueError:  # Some built-ins have no signature.
        parameters = []
    names = [it.name for it in parameters if it.kind < it.VAR_POSITIONAL]
    defaults = {
        it.name: it.default for it in parameters if isinstance(it.default, str | int | float)
    }
    receiver = names[0] if names and names[0] in ("self", "cls") else ""

    def name_arguments(args: tuple[Any, ...], kwargs: Arguments) -> Arguments:
        named = defaults | kwargs
        if args:
            named.update(zip(names, args, strict=False))
            named.pop(receiver, None)
            if len(args) > len(names):
                named["*"] = args[len(names) :]
        return named

    return name_arguments
