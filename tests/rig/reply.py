"""What the model answers, in no API's shape."""

import uuid
from dataclasses import dataclass, field

from .script import Json


def new_id(prefix: str = "") -> str:
    """Make an id that no other reply or call has."""
    return prefix + uuid.uuid4().hex[:20]


@dataclass(frozen=True)
class Usage:
    """Tokens billed. `input` includes those read from and written to the cache."""

    input: int = 0
    cached: int = 0
    cache_write: int = 0
    output: int = 0

    @property
    def uncached(self) -> int:
        """The input tokens that are billed at the plain rate."""
        return self.input - self.cached - self.cache_write

    @property
    def total(self) -> int:
        """Every token, of whatever kind."""
        return self.input + self.output

    def __add__(self, other: "Usage") -> "Usage":
        """Add up two bills."""
        return Usage(**{kind: count + vars(other)[kind] for kind, count in vars(self).items()})


@dataclass(frozen=True)
class Call:
    """A tool call. A custom tool takes text for its arguments."""

    name: str
    args: Json | str
    namespace: str | None = None
    id: str = field(default_factory=new_id)


@dataclass(frozen=True)
class Reply:
    """The answer to one request."""

    text: str | None
    calls: list[Call]
    usage: Usage
    status: int
    delay: float
    headers: dict[str, str] = field(default_factory=dict)
