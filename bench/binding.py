"""Times a governed step from Python, beside LangChain's own limit middleware.

usage: python -m bench.binding [STEPS]

Install a release build first, with `pip install .`. A step is one guarded call with a 2 KB result.
"""

import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from statistics import median
from time import perf_counter
from typing import Any

import checkrein
from checkrein.langchain import Checkrein
from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware, ToolCallLimitMiddleware
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage

PAGE = "a line of the tool's answer, much as the others\n" * 42
BATCH = 1_000
TURNS, ROUNDS = 25, 9
MOST_MICROS = 25


def fetch(page: int) -> str:
    """Fetch a page."""
    return f"page {page}\n{PAGE}"


def micros(work: Callable[[int], object], numbers: range) -> float:
    """Return the mean time of `work`."""
    began = perf_counter()
    for number in numbers:
        work(number)
    return (perf_counter() - began) / len(numbers) * 1e6


def own_loop(ledger: str, steps: int) -> tuple[float, float]:
    """Return the median time of a step in the first and in the last ten batches."""
    guarded = checkrein.guard(fetch)
    with checkrein.Run("Fetch every page", steps=steps * 2, ledger=ledger) as run:
        batches = [micros(guarded, range(at, at + BATCH)) for at in range(0, steps, BATCH)]
    if not run.result.finished:
        sys.exit(f"the run was cut short, so its times mean nothing:\n{run.result}")
    return median(batches[:10]), median(batches[-10:])


class Scripted(GenericFakeChatModel):
    """Gives its messages in turn, whatever the tools."""

    def bind_tools(self, *_: object, **__: object) -> "Scripted":
        """Ignore the tools."""
        return self


def in_langchain(middleware: Sequence[Any]) -> float:
    """Return the time of one turn and its call, in an agent with this middleware."""
    usage = {"input_tokens": 1000, "output_tokens": 50, "total_tokens": 1050}
    billed: Any = {"usage_metadata": usage, "response_metadata": {"model_name": "claude-sonnet-5"}}
    calls = ({"name": "fetch", "args": {"page": n}, "id": f"call-{n}"} for n in range(TURNS))
    script = [
        *(AIMessage("", tool_calls=[call], **billed) for call in calls),
        AIMessage("Done.", **billed),
    ]
    agent = create_agent(Scripted(messages=iter(script)), [fetch], middleware=middleware)
    with checkrein.Run("Fetch every page", ledger="memory"):
        time = micros(lambda _: agent.invoke({"messages": [HumanMessage("Go.")]}), range(1))
    return time / TURNS


def main() -> None:
    """Print the figures, and fail if a step in memory is too slow."""
    steps = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["CHECKREIN_HOME"] = scratch
        loops = {"memory": own_loop("memory", steps), "disk": own_loop(scratch, steps)}
        for ledger, (first, last) in loops.items():
            print(f"{first:8.1f} µs a step, {ledger}; {last:.1f} µs at step {steps:,}")
        limits: list[Any] = [
            ModelCallLimitMiddleware(run_limit=99),
            ToolCallLimitMiddleware(run_limit=99),
        ]
        kinds = {"no middleware": [], "its own limits": limits, "checkrein": [Checkrein()]}
        rounds = [[in_langchain(kind) for kind in kinds.values()] for _ in range(ROUNDS)]
        times = [median(kind) for kind in zip(*rounds, strict=True)]
        for name, time in zip(kinds, times, strict=True):
            print(f"{time:8.1f} µs a step ({time - times[0]:+.0f}) in LangChain with {name}")
    if max(loops["memory"]) > MOST_MICROS:
        sys.exit(f"a step in memory takes over {MOST_MICROS} µs")


if __name__ == "__main__":
    main()
