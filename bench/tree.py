"""Time the hook in a large work tree, beside /bin/true and `git status`, in one run.

Run it from the repository's root: python3 -m bench.tree [--files 200000] [--rules 30]
"""

import argparse
import shutil
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from tests.rig.payloads import Chat

from .hook import Bench
from .release import build

FILES_A_FOLDER = 20
CALLS = {
    "a read": "grep -rn 'limit_{n}' src/p0",
    "a write": "echo {n} > src/p0/m0/f0.txt",
    "a program": "python3 tools/report.py {n}",
}
CALLS_A_ROUND = 10


def lay_out(bench: Bench, files: int, rules: int) -> None:
    """Commit a project of this many files, with this many rules, some of whose files exist."""
    bench.write_rules(rules)
    protected = [f"vendor/lib0/f{n}.txt" for n in range(FILES_A_FOLDER)] + ["scripts/release0.sh"]
    folders = (n // FILES_A_FOLDER for n in range(files))
    others = (f"src/p{at // 100}/m{at % 100}/f{n}.txt" for n, at in enumerate(folders))
    for name in [*protected, *others]:
        path = bench.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(name)
    who = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    for step in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "start"]):
        subprocess.run(["git", *who, *step], cwd=bench.project, check=True)


def measure(bench: Bench, rules: int, rounds: int) -> dict[str, list[float]]:
    """Take rounds of ordinary calls, an edit, the tests and the end."""
    git = [shutil.which("git") or "git", "-C", str(bench.project), "status", "--porcelain"]
    tests = " && ".join(f"cargo test --test t{n}" for n in range(6, rules, 7))
    seconds: dict[str, list[float]] = defaultdict(list)
    chat = Chat(bench.project, bench.scratch)

    def call(name: str, line: str, edit: str = "") -> None:
        before = chat.before(line)
        seconds[f"before {name}"].append(bench.time(bench.hook, before))
        if edit:
            (bench.project / "src/p0/m0/f0.txt").write_text(edit)
        output = str(bench.random.random())
        seconds[f"after {name}"].append(bench.time(bench.hook, chat.after(before, output)))

    for turn in range(rounds):
        when = "a later prompt" if turn else "the first prompt"
        seconds[f"at {when}"].append(bench.time(bench.hook, chat.prompt()))
        for n in range(turn * CALLS_A_ROUND, (turn + 1) * CALLS_A_ROUND):
            for name, line in CALLS.items():
                seconds["`/bin/true`"].append(bench.time(["/bin/true"], {}))
                call(name, line.format(n=n), f"{n}\n" if ">" in line else "")
        seconds["`git status`"].append(bench.time(git, {}))
        call("the tests", tests)
        end = chat.event("Stop", stop_hook_active=False, last_assistant_message="Done.")
        seconds["at the end"].append(bench.time(bench.hook, end))
    return seconds


def main() -> None:
    """Read the options, run, and print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=200_000)
    parser.add_argument("--rules", type=int, default=30)
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        bench = Bench(Path(scratch), build())
        bench.env["PATH"] = str(Path(shutil.which("git") or "git").parent)
        lay_out(bench, options.files, options.rules)
        timed = measure(bench, options.rules, options.rounds)
    medians = {name: statistics.median(times) for name, times in timed.items()}
    floor, status = medians["`/bin/true`"], medians["`git status`"]
    print("| the hook | median | times `/bin/true` | times `git status` |\n|---|---|---|---|")
    for name, median in medians.items():
        print(f"| {name} | {median * 1000:.2f} ms | {median / floor:.2f} | {median / status:.2f} |")


if __name__ == "__main__":
    main()
