"""Time `status`, `runs`, `show` and an idle `top`, with many runs in the ledger.

Run it from the repository's root, on Linux: python3 -m bench.status [--runs 50000]
"""

import argparse
import contextlib
import json
import os
import pty
import select
import subprocess
import tempfile
import termios
import time
from pathlib import Path
from statistics import median

from .hook import Bench
from .release import build

ROUNDS, SEARCHES, LIVE_RUNS, IDLE_SECONDS, DAY = 500, 21, 500, 20, 86400


def fill(bench: Bench, runs: int) -> None:
    """Record one run, and copy it into this many sessions over the last 90 days."""
    chat = bench.chat()
    bench.step(chat)
    bench.time(bench.hook, chat.event("Stop"))
    [session] = (bench.scratch / "state/sessions").iterdir()
    record = (session / "1.jsonl").read_text()
    for number in range(1, runs):
        copy = session.with_name(f"{number:012x}")
        copy.mkdir()
        (copy / "1.jsonl").write_text(record.replace(session.name, copy.name))
        (copy / "state").touch()
        for file in copy.iterdir():
            os.utime(file, (0, time.time() - 89 * DAY * number / runs))


def idle(bench: Bench, binary: str) -> float:
    """Watch with `top` while nothing happens, and return its share of one core."""
    keyboard, screen = pty.openpty()
    termios.tcsetwinsize(screen, (50, 200))

    def cpu_after(seconds: float) -> float:
        end = time.monotonic() + seconds
        while select.select([keyboard], [], [], max(0, end - time.monotonic()))[0]:
            os.read(keyboard, 65536)
        return int(Path(f"/proc/{top.pid}/schedstat").read_text().split()[0]) / 1e9

    with subprocess.Popen([binary, "top"], env=bench.env, stdin=screen, stdout=screen) as top:
        before, after = cpu_after(6), cpu_after(IDLE_SECONDS)
        os.write(keyboard, b"q")
    return (after - before) / IDLE_SECONDS


def main() -> None:
    """Print the medians."""
    parser = argparse.ArgumentParser(prog="python3 -m bench.status", description=__doc__)
    parser.add_argument("--runs", type=int, default=50_000)
    runs, binary = parser.parse_args().runs, str(build())
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        bench = Bench(Path(scratch), Path(binary))
        fill(bench, runs)
        chat = bench.chat()
        for _ in range(100):
            bench.step(chat)
        folder = {"cwd": str(bench.project)}
        cases = {
            "/bin/true": (["/bin/true"], folder),
            "status, of a session": ([binary, "status"], folder | {"session_id": chat.id}),
            "status, of a project": ([binary, "status"], folder),
        }
        for command, payload in list(cases.values())[1:]:
            line = subprocess.check_output(
                command, env=bench.env, input=json.dumps(payload).encode()
            )
            if b"100 of" not in line:
                raise SystemExit(f"status did not find the run: {line!r}")
        rounds = [[bench.time(*case) for case in cases.values()] for _ in range(ROUNDS)]
        times = [median(column) for column in zip(*rounds, strict=True)]
        print(f"{runs:,} runs")
        for name, seconds in zip(cases, times, strict=True):
            print(f"{name:<22}{seconds * 1e3:6.2f} ms {seconds / times[0]:5.2f} floors")
        print(f"runs, with no index   {bench.time([binary, 'runs'], {}) * 1e3:6.0f} ms")
        for command in (["runs"], ["runs", "--project"], ["show"]):
            with contextlib.chdir(bench.project):
                seconds = median(bench.time([binary, *command], {}) for _ in range(SEARCHES))
            print(f"{' '.join(command):<22}{seconds * 1e3:6.1f} ms")

        for _ in range(LIVE_RUNS - 1):
            bench.step(bench.chat())
        print(f"top, first frame      {bench.time([binary, 'top'], {}) * 1e3:6.0f} ms")
        print(f"top, {LIVE_RUNS} idle runs    {idle(bench, binary):7.1%} of a core")


if __name__ == "__main__":
    main()
