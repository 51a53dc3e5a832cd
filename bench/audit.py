"""Time `checkrein audit` on made-up Claude Code logs, beside any peer, and check its totals.

Run it from the repository's root:
python3 -m bench.audit [--megabytes 1000] [--peer "ccusage claude daily --offline --json"]
"""

import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from .claude_logs import Corpus
from .release import build

ROUNDS = 5


class Timing(NamedTuple):
    """What one process took."""

    seconds: float
    cpu_seconds: float
    megabytes: float


def write_logs(logs: Path, megabytes: int) -> dict[str, int]:
    """Write the logs, and return their true totals."""
    return dict(Corpus(logs, megabytes * 1_000_000).totals)


def measure(command: list[str], logs: Path, output: Path) -> Timing:
    """Run a command on the logs, keeping what it prints."""
    env = {"HOME": str(logs), "CLAUDE_CONFIG_DIR": str(logs), "PATH": os.environ["PATH"]}
    with output.open("w") as stdout:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=logs, env=env, stdout=stdout)
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"{shlex.join(command)} failed")
    cpu_seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
    return Timing(time.perf_counter() - start, cpu_seconds, megabytes)


def side_by_side(
    commands: dict[str, list[str]], megabytes: int
) -> tuple[dict[str, int], dict[str, str], dict[str, Timing]]:
    """Print a Markdown table of medians. Return the true totals, the outputs and the medians.

    The programs take turns, so all meet the same machine.
    """
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        logs = Path(scratch)
        # A child's peak memory starts at its parent's, so this process has to stay small.
        with ProcessPoolExecutor(1) as writer:
            expected = writer.submit(write_logs, logs, megabytes).result()
        rounds = [
            {name: measure(command, logs, logs / name) for name, command in commands.items()}
            for _ in range(ROUNDS)
        ]
        outputs = {name: (logs / name).read_text() for name in commands}
    print("| program | time | CPU time | memory |\n| --- | --- | --- | --- |")
    medians = {}
    for name in commands:
        timings = zip(*(each[name] for each in rounds), strict=True)
        seconds, cpu_seconds, memory = medians[name] = Timing(*map(statistics.median, timings))
        print(f"| {name} | {seconds:.2f} s | {cpu_seconds:.2f} s | {memory:.0f} MB |")
    return expected, outputs, medians


def main() -> None:
    """Time the programs, and check checkrein's totals."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--peer", type=shlex.split, help="a command that reads $CLAUDE_CONFIG_DIR")
    options = parser.parse_args()
    commands = {"checkrein": [str(build()), "audit", "--format", "json"]}
    if options.peer:
        program = shutil.which(options.peer[0]) or sys.exit(f"{options.peer[0]} is not installed")
        commands["peer"] = [str(Path(program).absolute()), *options.peer[1:]]
    expected, outputs, _ = side_by_side(commands, options.megabytes)
    summary = json.loads(outputs["checkrein"])["summary"]
    found = {name: (summary | summary["usage"])[name] for name in expected}
    if found != expected:
        sys.exit(f"the totals are {found}, and should be {expected}")
    print(f"\n{options.megabytes} MB, {found['tool_calls']:,} tool calls. The totals are right.")


if __name__ == "__main__":
    main()
