"""Times a governed step from Python, beside LangChain's own limit middleware.

usage: python -m bench.binding [STEPS]

Install a release build first, with `pip install .`. A step is one guarded call with a 2 KB result.
"""

import os
import sys
import tempfile
from collections.abc import Sequence
from statistics import median
from typing import Any

import checkrein
from checkrein.langchain import Checkrein
from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware, ToolCallLimitMiddleware
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage

from .python_step import fetch, micros, own_loop

TURNS, ROUNDS = 25, 9
MOST_MICROS = 25


class Scripted(GenericFakeChatModel):
    """Gives its messages in turn, whatever the tools."""

    def bind_tools(self, *_: object, **__: object) -> "Scripted":
        """Ignore the tools."""
        return self


def in_langchain(middleware: Sequence[Any], turns: int) -> float:
    """Return the time of one turn and its call, in an agent with this middleware."""
    usage = {"input_tokens": 1000, "output_tokens": 50, "total_tokens": 1050}
    billed: Any = {"usage_metadata": usage, "response_metadata": {"model_name": "claude-sonnet-5"}}
    calls = ({"name": "fetch", "args": {"page": n}, "id": f"call-{n}"} for n in range(turns))
    script = [
        *(AIMessage("", tool_calls=[call], **billed) for call in calls),
        AIMessage("Done.", **billed),
    ]
    agent = create_agent(Scripted(messages=iter(script)), [fetch], middleware=middleware)
    with checkrein.Run("Fetch every page", ledger="memory"):
        time = micros(lambda _: agent.invoke({"messages": [HumanMessage("Go.")]}), range(1))
    return time / turns


def beside_langchain(turns: int) -> dict[str, float]:
    """Return the median time of a step with each kind of middleware."""
    limits: list[Any] = [
        ModelCallLimitMiddleware(run_limit=2 * turns),
        ToolCallLimitMiddleware(run_limit=2 * turns),
    ]
    kinds = {"no middleware": [], "its own limits": limits, "checkrein": [Checkrein()]}
    rounds = [[in_langchain(kind, turns) for kind in kinds.values()] for _ in range(ROUNDS)]
    return dict(zip(kinds, map(median, zip(*rounds, strict=True)), strict=True))


def main() -> None:
    """Print the figures, and fail if a step in memory is too slow."""
    steps = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["CHECKREIN_HOME"] = scratch
        loops = {"memory": own_loop("memory", steps), "disk": own_loop(scratch, steps)}
        for ledger, (first, last) in loops.items():
            print(f"{first:8.1f} µs a step, {ledger}; {last:.1f} µs at step {steps:,}")
        times = beside_langchain(TURNS)
        for name, time in times.items():
            added = time - times["no middleware"]
            print(f"{time:8.1f} µs a step ({added:+.0f}) in LangChain with {name}")
    if max(loops["memory"]) > MOST_MICROS:
        sys.exit(f"a step in memory takes over {MOST_MICROS} µs")


if __name__ == "__main__":
    main()
