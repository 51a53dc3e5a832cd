"""What a run came to."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

Reason = Literal[
    "steps",
    "time",
    "tokens",
    "cost",
    "depth",
    "subagents",
    "stuck",
    "rule",
    "person",
    "day",
    "week",
    "month",
    "plan",
]


@dataclass(frozen=True)
class Amounts:
    """An amount of each thing that a run uses up."""

    steps: int
    seconds: float
    tokens: int
    cost_usd: float
    depth: int
    subagents: int = 0


@dataclass(frozen=True)
class Listed:
    """The latest `items`, oldest first, and how many `earlier` ones are only in the ledger."""

    items: list[str]
    earlier: int


@dataclass(frozen=True)
class Done:
    """The work of a run. `reported` has what its tools gave to `changed`."""

    files: Listed
    actions: Listed
    passed: Listed
    reported: Listed
    last_words: str

    @classmethod
    def _of(cls, done: dict[str, Any]) -> "Done":
        lists = (Listed(**done[name]) for name in ("files", "actions", "passed", "reported"))
        files, actions, passed, reported = lists
        return cls(files, actions, passed, reported, done["last_words"])


@dataclass(frozen=True)
class HandBack:
    """Why and where a run was stopped, and how to go on. `str` gives it as a person reads it."""

    run: str
    reason: Reason
    why: str
    evidence: list[str]
    agent: str
    step: int
    since: int | None
    told_at: int | None
    next: str
    caveats: list[str]
    budget: Amounts
    spent: Amounts
    done: Done
    text: str = field(repr=False)

    @classmethod
    def _of(cls, fields: dict[str, Any], text: str) -> "HandBack":
        amounts = {name: Amounts(**fields[name]) for name in ("budget", "spent")}
        known: dict[str, Any] = fields | amounts | {"done": Done._of(fields["done"]), "text": text}
        return cls(**{name: known[name] for name in cls.__dataclass_fields__})

    @property
    def headline(self) -> str:
        """The first line."""
        return self.text.partition("\n")[0]

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Result:
    """What a run has come to: `finished`, `stopped` for a reason, or neither as yet."""

    id: str
    finished: bool
    stopped: Reason | None
    answer: str | None
    hand_back: HandBack | None
    done: Done
    spent: Amounts
    caveats: list[str]
    text: str = field(repr=False)

    @classmethod
    def _of(cls, fields: str, text: str) -> "Result":
        result = json.loads(fields)
        return cls(
            id=result["id"],
            finished=result["finished"],
            stopped=result["stopped"],
            answer=result["answer"] or None,
            hand_back=result["hand_back"] and HandBack._of(result["hand_back"], text),
            done=Done._of(result["done"]),
            spent=Amounts(**result["spent"]),
            caveats=result["caveats"],
            text=text,
        )

    def __str__(self) -> str:
        return self.text
