"""Time `checkrein lint` beside agnix, on a small tree of made-up agent files and on a large one.

Run it from the repository's root, after `pip install agnix==0.59.3`:
python3 -m bench.lint [--agnix PATH] [--files 20 10000]
"""

import argparse
import json
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from .audit import measure
from .release import build

ROUNDS = 5
FAULTY_EVERY = 10

PARAGRAPH = """
## Part {part}

Read the change as a whole before you judge a line of it. Note what it is meant to do.

- Look for inputs that the author did not think of, and name each with the line that it would break.
- Run the tests that cover the change, and report what failed in the words of the failure.
- Say which of your points must be met, and which are a matter of taste.
"""

# By folder: the frontmatter, and the line that makes it faulty.
HOSTS = {
    ".claude": (
        "tools: Read, Grep, Glob\nmodel: sonnet\nmaxTurns: 40\n",
        "permissionMode: careful\n",
    ),
    ".opencode": (
        'mode: subagent\nsteps: 40\npermission:\n  edit: deny\n  bash:\n    "*": deny\n'
        '    "git diff*": allow\n    "git log*": allow\n',
        "color: blue\n",
    ),
}


def write_agents(tree: Path, count: int) -> int:
    """Write agents of about 4 kB, and return how many have a fault."""
    prompt = "".join(PARAGRAPH.format(part=part) for part in range(10))
    (tree / ".git").mkdir()
    faulty = 0
    for number in range(count):
        folder = list(HOSTS)[number % len(HOSTS)]
        settings, fault = HOSTS[folder]
        if number // len(HOSTS) % FAULTY_EVERY == 0:
            settings, faulty = settings + fault, faulty + 1
        path = tree / folder / "agents" / f"reviewer-{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        head = f"name: {path.stem}\ndescription: Use this agent to review a change.\n"
        path.write_text(f"---\n{head}{settings}---\n{prompt}")
    return faulty


def compare(commands: dict[str, list[str]], count: int) -> str:
    """Return one row of the table. The programs take turns, so both meet the same machine."""
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        tree = Path(scratch, "tree")
        tree.mkdir()
        faulty = write_agents(tree, count)
        rounds = [
            [
                measure(command, tree, Path(scratch, name)).seconds
                for name, command in commands.items()
            ]
            for _ in range(ROUNDS)
        ]
        ours, theirs = (json.loads(Path(scratch, name).read_text()) for name in commands)
    if (ours["files_checked"], len(ours["findings"]), theirs["files_checked"]) != (
        count,
        faulty,
        count,
    ):
        sys.exit(f"expected {count} files checked by both, and {faulty} faults found")
    checkrein, agnix = (statistics.median(seconds) for seconds in zip(*rounds, strict=True))
    times = f"{checkrein * 1000:,.0f} ms | {agnix * 1000:,.0f} ms"
    return f"| {count:,} | {times} | {agnix / checkrein:.1f} |"


def main() -> None:
    """Print a Markdown table of medians."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agnix", default="agnix", help="its native binary, for a fair start")
    parser.add_argument("--files", type=int, nargs="+", default=[20, 10_000])
    options = parser.parse_args()
    agnix = shutil.which(options.agnix) or sys.exit(f"{options.agnix} is not installed")
    commands = {
        "checkrein": [str(build()), "lint", "--format", "json", "."],
        "agnix": [str(Path(agnix).absolute()), "--format", "json", "."],
    }
    print("| agent files | checkrein | agnix | times as fast |\n|---|---|---|---|")
    for count in options.files:
        print(compare(commands, count), flush=True)


if __name__ == "__main__":
    main()
