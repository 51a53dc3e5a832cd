"""Time the whole hook process, spawn to exit, beside /bin/true and any peer, in one run.

Run it from the repository's root: python3 -m bench.hook [--rules 30] [--peer "nah hook claude run"]
"""

import argparse
import itertools
import json
import os
import random
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from tests.rig.payloads import Chat
from tests.rig.script import Json

from .release import build

SETTINGS = '[budget]\nsteps = 1_000_000\ntokens = "100B"\ncost = "$100000"\n'
COMMANDS = ["git status", "cargo test --test t{n} 2>&1 | tail -20", "grep -rn 'limit_{n}' src"]
WORDS = ["let", "cache", "=", "request.get(7)?;", "stream", "parse", "->", "Result<Value>", "0.25s"]
LATE_STEP = 10_000
LATE_TRANSCRIPT_BYTES = 100_000_000
EARLY_STEPS = 20
CHECKS = [
    ("forbidden", 'writes("vendor/lib{n}/**", "scripts/release{n}.sh")'),
    ("forbidden", 'runs("git push --force origin release{n}", "terraform apply plan{n}")'),
    ("forbidden", 'reads("*.key{n}")'),
    ("forbidden", 'adds_text("debugger{n}", in = "src/**")'),
    ("approval", 'adds_dependency("left-pad{n}")'),
    ("approval", 'calls("mcp__db{n}__*", env = "prod*")'),
    ("definition_of_done", 'passed("cargo test --test t{n}")'),
]


class Bench:
    """A scratch project, and a clock on the processes that are run in it."""

    def __init__(self, scratch: Path, binary: Path) -> None:
        """Lay the project out in an empty folder."""
        self.scratch, self.project = scratch, scratch / "project"
        self.hook = [str(binary), "hook", "claude"]
        self.env = {"HOME": str(scratch), "CHECKREIN_HOME": str(scratch / "state")}
        self.random = random.Random(1)
        (self.project / ".git").mkdir(parents=True)
        (self.project / "checkrein.toml").write_text(SETTINGS)

    def write_rules(self, count: int) -> None:
        """Give the project this many rules, of every common kind."""
        rules = (
            f"## rule-{n}\n- category: {category}\n- check: {check.format(n=n)}\n\n"
            "The team changes this by hand only, so leave it and say what you need.\n"
            for n, (category, check) in zip(range(count), itertools.cycle(CHECKS))
        )
        (self.project / "docs").mkdir()
        (self.project / "docs/agent-rules.md").write_text("\n".join(["# Rules", *rules]))

    def time(self, command: list[str], payload: Json) -> float:
        """Run a command on a payload, and return the seconds that it took."""
        read, write = os.pipe()
        os.write(write, json.dumps(payload).encode())
        os.close(write)
        with tempfile.TemporaryFile() as out:
            actions = [(os.POSIX_SPAWN_DUP2, read, 0), (os.POSIX_SPAWN_DUP2, out.fileno(), 1)]
            started = time.perf_counter()
            pid = os.posix_spawn(command[0], command, self.env, file_actions=actions)
            _, status = os.waitpid(pid, 0)
            seconds = time.perf_counter() - started
            os.close(read)
            out.seek(0)
            reply = out.read()
        if status != 0 or (command == self.hook and reply):
            raise SystemExit(f"{command} did not simply proceed: {status} {reply!r}")
        return seconds

    def chat(self) -> Chat:
        """Begin a run."""
        chat = Chat(self.project, self.scratch)
        self.time(self.hook, chat.prompt())
        return chat

    def command(self) -> str:
        """Make up a harmless shell line."""
        return self.random.choice(COMMANDS).format(n=self.random.randrange(10**6))

    def payloads(self, chat: Chat) -> tuple[Json, Json]:
        """Make up a new call with a result of 2 KB, and log the model's response."""
        output = "\n".join(" ".join(self.random.choices(WORDS, k=8)) for _ in range(36))
        before = chat.before(self.command())
        chat.log_call(before)
        return before, chat.after(before, output)

    def step(self, chat: Chat, logged_bytes: int = 2000) -> tuple[float, float]:
        """Take one step, and return the seconds of the hooks before and after the call."""
        before, after = self.payloads(chat)
        seconds = self.time(self.hook, before), self.time(self.hook, after)
        chat.log_result(before, "x" * logged_bytes)
        return seconds

    def megabytes(self, command: list[str], payload: Json) -> float:
        """Measure a command's peak memory. A child of Python's would start from Python's own."""
        done = subprocess.run(
            ["/usr/bin/time", "--format=%M", *command],
            env=self.env,
            input=json.dumps(payload),
            capture_output=True,
            text=True,
            check=True,
        )
        return int(done.stderr.split()[-1]) / 1000


def measure(
    bench: Bench, ruled: dict[int, Bench], peers: dict[str, list[str]], rounds: int
) -> None:
    """Interleave every program, and print the table."""
    others = {"`/bin/true`": ["/bin/true"], **peers}
    late = bench.chat()
    for _ in range(LATE_STEP):
        bench.step(late, LATE_TRANSCRIPT_BYTES // LATE_STEP // 2)
    os.sync()

    seconds: dict[str, list[float]] = defaultdict(list)
    for turn in range(rounds):
        if turn % EARLY_STEPS == 0:
            early = bench.chat()
            ruled_chats = {count: other.chat() for count, other in ruled.items()}
        for count, chat in ruled_chats.items():
            for side, taken in zip(["before", "after"], ruled[count].step(chat), strict=True):
                seconds[f"checkrein {side} a call, {count} rules"].append(taken)
        chats = [(f"steps 1 to {EARLY_STEPS}", early), (f"step {LATE_STEP:,}", late)]
        for when, chat in bench.random.sample(chats, 2):
            for name, command in others.items():
                seconds[name].append(bench.time(command, chat.before(bench.command())))
            for side, taken in zip(["before", "after"], bench.step(chat), strict=True):
                seconds[f"checkrein {side} a call, {when}"].append(taken)

    ours = max(bench.megabytes(bench.hook, payload) for payload in bench.payloads(late))
    peaks = {
        f"{count} rules": other.megabytes(other.hook, other.chat().before("ls"))
        for count, other in ruled.items()
    }
    floor = statistics.median(seconds["`/bin/true`"])
    print("| program | median | times the floor | peak memory |\n|---|---|---|---|")
    for name, times in sorted(seconds.items()):
        median = statistics.median(times)
        own = peaks.get(name.rpartition(", ")[2], ours)
        memory = bench.megabytes(others[name], late.before("ls")) if name in others else own
        print(f"| {name} | {median * 1000:.2f} ms | {median / floor:.2f} | {memory:.1f} MB |")
    print(f"\nThe late transcript holds {late.transcript.stat().st_size / 1e6:.0f} MB.")


def main() -> None:
    """Read the options, and run."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", action="append", default=[], help="another PreToolUse hook")
    parser.add_argument(
        "--rules", action="append", default=[], type=int, help="add rows for this many rules"
    )
    parser.add_argument("--rounds", type=int, default=600)
    options = parser.parse_args()
    peers = {}
    for program, *args in map(shlex.split, options.peer):
        found = shutil.which(program) or parser.error(f"{program} is not on PATH")
        peers[f"`{Path(program).name}`"] = [found, *args]
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        binary = build()
        ruled = {count: Bench(Path(scratch, f"rules-{count}"), binary) for count in options.rules}
        for count, bench in ruled.items():
            bench.write_rules(count)
        measure(Bench(Path(scratch), binary), ruled, peers, options.rounds)


if __name__ == "__main__":
    main()
