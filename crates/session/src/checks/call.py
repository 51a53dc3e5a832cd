"""Call one check. Exit with 0 if it passes, 1 if it fails, and 126 if it cannot tell."""

import sys

# No file of the project may stand in for the modules below.
sys.path = [folder for folder in sys.path if folder]

import json  # noqa: E402
import os  # noqa: E402
from types import ModuleType, SimpleNamespace  # noqa: E402

PASSED, FAILED, COULD_NOT_RUN = 0, 1, 126


def call() -> object:
    """Load the checker that is on standard input, and return what the check answers."""
    given = json.load(sys.stdin.buffer)
    name, (file, source) = given["function"], given["checker"]
    module = sys.modules["rule_checker"] = ModuleType("rule_checker")
    module.__file__ = os.path.abspath(file)  # noqa: PTH100
    sys.path.append(os.path.dirname(module.__file__))  # noqa: PTH120
    exec(compile(source.lstrip("\ufeff"), file, "exec"), vars(module))
    check = getattr(module, name, None) or getattr(module.RuleChecker(), name)
    return check(SimpleNamespace(**given["trace"]))


def judge() -> "tuple[int, object]":
    """Return the exit status, and what to say."""
    try:
        answer = call()
    except (AssertionError, NotImplementedError) as error:
        return FAILED, error
    except BaseException as error:
        return COULD_NOT_RUN, repr(error)
    holds, why = answer if isinstance(answer, tuple) and len(answer) == 2 else (answer, "")
    if isinstance(holds, bool):
        return PASSED if holds else FAILED, why
    return COULD_NOT_RUN, f"it returned {holds!r}; return True, False or (False, 'why')"


status, words = judge()
print(words)
sys.exit(status)
