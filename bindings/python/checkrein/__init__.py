"""A governor for AI agents: one budget for the whole run, a stop when it is stuck, a hand-back.

Start at `Run`. Wrap the model's function in `metered`, and each tool in `guard`.
"""

from ._call import Call, Refusal, Verdict
from ._context import changed, current, subagent
from ._errors import Error, Stopped
from ._guard import guard
from ._metered import meter, metered
from ._result import Amounts, Done, HandBack, Listed, Result
from ._run import Run

__all__ = [
    "Amounts",
    "Call",
    "Done",
    "Error",
    "HandBack",
    "Listed",
    "Refusal",
    "Result",
    "Run",
    "Stopped",
    "Verdict",
    "changed",
    "current",
    "guard",
    "meter",
    "metered",
    "subagent",
]
