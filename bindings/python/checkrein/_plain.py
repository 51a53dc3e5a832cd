"""Takes apart the values that JSON has no form for."""

import dataclasses
import os
from collections.abc import Mapping, Set
from enum import Enum
from typing import Any


def plain(value: Any) -> object:
    """Return `value` as a string, or as a dict or a list whose items may need the same."""
    try:
        if hasattr(type(value), "model_dump"):
            return value.model_dump(exclude_none=True, warnings=False)
        if dataclasses.is_dataclass(type(value)):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if isinstance(value, Mapping):
            return dict(value)
        if isinstance(value, Set):
            return sorted(value, key=repr)
        if isinstance(value, Enum):
            return value.value
        return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)
    except Exception:
        return object.__repr__(value)
