"""Time `checkrein spend` beside ccusage on made-up Claude Code logs, and compare each day's totals.

Run it from the repository's root: python3 -m bench.spend [--megabytes 1000] [--ccusage PATH]
It fails if the totals differ, or if checkrein is not twice as fast. Neither program has a cache.
"""

import argparse
import json
import math
import shlex
import shutil
import sys
from pathlib import Path

from tests.rig.script import Json

from .audit import side_by_side
from .release import build
from .scratch import PEERS

LEAST_RATIO = 2


def same_day(own: Json, peers: Json) -> bool:
    """Say whether a row of each program's has the same date, tokens and cost."""
    usage = own["usage"]
    written = usage["cache_write"] + usage["cache_write_long"]
    found = [own["day"], usage["input"], usage["cache_read"], written, usage["output"]]
    names = ["date", "inputTokens", "cacheReadTokens", "cacheCreationTokens", "outputTokens"]
    is_same_cost = math.isclose(own["cost_usd"], peers["totalCost"], rel_tol=1e-6)
    return is_same_cost and found == [peers[name] for name in names]


def main() -> None:
    """Print a Markdown table of medians, and the ratio."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--ccusage", default="ccusage", help="its native program, not npm's shim")
    options = parser.parse_args()
    peer = shutil.which(options.ccusage) or sys.exit(f"{options.ccusage} is not installed")
    commands = {
        "checkrein": [str(build()), "spend", "--format", "json"],
        "ccusage": [str(Path(peer).absolute()), *shlex.split(PEERS["ccusage"])],
    }
    expected, outputs, timings = side_by_side(commands, options.megabytes)
    own, days = json.loads(outputs["checkrein"]), json.loads(outputs["ccusage"])["daily"]
    found = own["total"]["usage"]
    if found != {kind: expected[kind] for kind in found}:
        sys.exit(f"the totals are {found}, and should be {expected}")
    for row, day in zip(own["rows"], days, strict=True):
        if not same_day(row, day):
            sys.exit(f"checkrein has {row}, and ccusage {day}")
    ratio = timings["ccusage"].seconds / timings["checkrein"].seconds
    print(f"\n{options.megabytes} MB. Tokens and cost agree on all {len(days)} days.")
    print(f"checkrein has {ratio:.2f} times ccusage's speed.")
    if ratio < LEAST_RATIO:
        sys.exit(f"that is under {LEAST_RATIO}")


if __name__ == "__main__":
    main()
