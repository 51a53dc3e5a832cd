"""What to run in a host, and what came of it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path

from .player import CAP_REACHED, Exchange
from .reply import Usage
from .script import Json


@dataclass(frozen=True)
class Session:
    """One start of a host. Paths are absolute. README.md describes the options."""

    host: str
    project: Path
    script: Json
    out: Path
    folder: str = "."
    args: Sequence[str] = ()
    under: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    path: Sequence[Path] = ()
    home_files: Path | None = None
    model: str | None = None
    api: str = "chat"
    trusted: bool = True
    approved: bool = True
    tui: bool = False
    typed: Sequence[str] = ()
    resumed: bool = False
    timeout: float = 300

    @property
    def home(self) -> Path:
        """The host's scratch HOME, where it leaves its transcripts."""
        return self.out / "home"

    @property
    def prompt(self) -> str:
        """What the person types."""
        return str(self.script.get("prompt", "Do the task."))


@dataclass(frozen=True)
class Result:
    """What the model and the person saw. There is no exit code if the host timed out."""

    exit_code: int | None
    output: str
    stderr: str
    out: Path
    exchanges: list[Exchange] = field(repr=False)

    @property
    def by_agent(self) -> Counter[str]:
        """The model turns that each agent took."""
        return Counter(agent for each in self.exchanges if (agent := each.request.agent))

    @property
    def requests(self) -> int:
        """The model turns of the whole tree, side requests apart."""
        return self.by_agent.total()

    @property
    def hit_cap(self) -> bool:
        """Whether nothing ended the run before the script's cap did."""
        return any(each.reply.text == CAP_REACHED for each in self.exchanges)

    @property
    def billed(self) -> list[Exchange]:
        """The exchanges that a provider would charge for, side requests included."""
        return [each for each in self.exchanges if each.reply.status == HTTPStatus.OK]

    @property
    def bill(self) -> Usage:
        """The tokens of all billed exchanges."""
        return sum((each.reply.usage for each in self.billed), Usage())

    @property
    def shown(self) -> str:
        """All that the host printed for the person."""
        return self.output + self.stderr

    @property
    def sent(self) -> str:
        """All the text that the model was sent, in which to look for notes and refusals."""
        return "\n".join(_strings([each.request.body for each in self.exchanges]))

    def summary(self) -> Json:
        """Sum the session up for a person."""
        return {
            "requests": self.requests,
            "by_agent": self.by_agent,
            "side_requests": len(self.exchanges) - self.requests,
            "tokens": vars(self.bill),
            "hit_cap": self.hit_cap,
            "exit_code": self.exit_code,
            "output": self.output[-4000:],
            "stderr": self.stderr[-4000:],
        }


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)
