"""What the frameworks' adapters share."""

import json
from contextlib import suppress

from ._call import Call
from ._context import here, speaker
from ._errors import Stopped
from ._run import Run


def call_of(tool: str, args: object, id: str | None, agent: str | None = None) -> Call:
    """Describe a call that a framework is about to make. `args` may be JSON text."""
    if isinstance(args, str):
        with suppress(ValueError):
            args = json.loads(args or "{}")
    call = speaker(agent).call(tool, args, id=id)
    call._is_adapted = True
    return call


def converse(opening: object) -> None:
    """Have the running code work in the conversation with this first prompt, if it has one."""
    if opening and (scope := here()).call is None:
        scope.agent._converse(opening)


def turn(run: Run) -> str | None:
    """Take a turn. A call that is still held was declined, of which frameworks tell no hook."""
    run._guard_every_tool()
    for (agent, _), reject in run._tree.held.copy().items():
        if agent == run._id:
            reject()
    return run.turn()


def used(
    run: Run,
    model: str | None,
    input: int,
    output: int,
    cache_read: int = 0,
    cache_write: int = 0,
    cache_write_long: int = 0,
) -> None:
    """Count usage as frameworks give it: `input` includes the cache, `cache_write` the long one."""
    run.used(
        model or "an unnamed model",
        input=max(input - cache_read - cache_write, 0),
        output=output,
        cache_read=cache_read,
        cache_write=max(cache_write - cache_write_long, 0),
        cache_write_long=cache_write_long,
    )


def objection_to(run: Run, answer: object) -> str | None:
    """Offer a final answer. It is kept even if the run is stopped, as the result will say."""
    with suppress(Stopped):
        return run.finish(answer)
    return None
