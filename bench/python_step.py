"""Times a step from Python, with no framework: one call with a 2 KB result.

usage: python -m bench.python_step STEPS memory|disk

Prints the microseconds of a bare step and of a late guarded one, as JSON.
"""

import sys
import tempfile
from collections.abc import Callable
from random import Random
from statistics import median
from time import perf_counter

import checkrein

BATCH = 1_000
DICE = Random(1)
WORDS = ["".join(DICE.choices("ghjklmnpqrstvwxyzoui", k=5)) for _ in range(5_000)]
# More pages than stuck detection remembers, so that each is new to it.
PAGES = ["\n".join(" ".join(DICE.choices(WORDS, k=8)) for _ in range(42)) for _ in range(BATCH)]


def fetch(page: int) -> str:
    """Fetch a page."""
    return f"page {page}\n{PAGES[page % BATCH]}"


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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        _, late = own_loop({"memory": "memory", "disk": folder}[sys.argv[2]], int(sys.argv[1]))
    print([micros(fetch, range(BATCH)), late])
