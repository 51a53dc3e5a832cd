"""The contexts that frameworks pass to tools beside the model's arguments."""

import sys
from enum import Enum

_INJECTED = ("Context", "ContextWrapper", "Runtime", "State", "Agent", "Team", "CancellationToken")
# Where a context keeps what the program gave it. The rest, such as a call's id, is new each time.
_GIVEN = ("deps", "dependencies", "kwargs", "data", "state", "session_state")
_PARTIES = ("user_id", "session_id", "session", "invocation_state")


def is_injected(kind: type) -> bool:
    """Say whether a framework passes this to its tools, as it does a context. No model chose it."""
    if not kind.__name__.endswith(_INJECTED) or issubclass(kind, Enum):
        return False
    return "-packages" in (getattr(sys.modules.get(kind.__module__), "__file__", None) or "")


def has_changed(last: dict[str, int], tool: str, contexts: list[object]) -> bool:
    """Say whether the program has put other things in them since this tool's `last` call."""
    try:
        given = [getattr(it, name, None) for it in contexts for name in _GIVEN + _PARTIES]
        digest = hash(repr([getattr(it, "__dict__", it) for it in given]))
    except Exception:  # What cannot be read is not known to be the same.
        return True
    before, last[tool] = last.get(tool, digest), digest
    return before != digest
