"""A rule's check that is a Python function. It answers as one in `rule_checker.py` does."""

import json
from collections.abc import Callable
from types import SimpleNamespace

Check = Callable[[SimpleNamespace], bool | tuple[bool, str]]


def judging(check: Check) -> Callable[[str], tuple[bool, str]]:
    """Adapt `check` to the native module, to which an exception means that it cannot tell."""

    def judge(trace: str) -> tuple[bool, str]:
        try:
            answer = check(SimpleNamespace(**json.loads(trace)))
        except (AssertionError, NotImplementedError) as error:
            return False, str(error)
        holds, why = answer if isinstance(answer, tuple) else (answer, "")
        if not isinstance(holds, bool):
            raise TypeError(f"it returned {holds!r}; return True, False or (False, 'why')")
        return holds, str(why)

    return judge
