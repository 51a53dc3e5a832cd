"""Turn each kind of evidence off in turn, and print what stuck detection then finds.

Run it from the repository's root:
python3 -m bench.stuck [PATH...]

A PATH is a file or a folder of runs in any format that `checkrein audit` reads. Runs with an
`outcome` show what a stop costs and saves. The stories of `bench/stories.py` are always run.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .release import build
from .stories import Story, stories
from .table import line

COLUMNS = ["without", "loops noted", "loops stopped", "healthy stopped"]
RUN_COLUMNS = ["runs noted", "runs stopped", "solved stopped", "failed runs' steps saved"]

Row = dict[str, Any]


def kinds_of_evidence(binary: Path) -> list[str]:
    """List the names that `ignore` takes."""
    schema = json.loads(subprocess.check_output([binary, "schema"]))
    ignore = schema["properties"]["stuck"]["properties"]["ignore"]
    return list(ignore["anyOf"][0]["items"]["anyOf"][0]["enum"])


def audit(binary: Path, paths: Sequence[Path], ignored: Sequence[str]) -> list[Row]:
    """Replay the runs at default settings, less some evidence."""
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        Path(scratch, "checkrein.toml").write_text(f"[stuck]\nignore = {json.dumps(ignored)}\n")
        command = [str(binary), "audit", "--format", "json", *(str(it.absolute()) for it in paths)]
        env = {"HOME": scratch, "CHECKREIN_HOME": scratch}
        done = subprocess.run(command, cwd=scratch, env=env, stdout=subprocess.PIPE, check=False)
    if done.returncode not in (0, 1):
        sys.exit("checkrein audit failed")
    return list(json.loads(done.stdout)["runs"])


def replay_stories(binary: Path, ignored: Sequence[str] = ()) -> list[tuple[Story, Row]]:
    """Pair each story with what the audit made of it."""
    told = stories()
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl", encoding="utf-8") as file:
        print(*(story.plain() for story in told), sep="\n", file=file, flush=True)
        rows = {row["id"]: row for row in audit(binary, [Path(file.name)], ignored)}
    return [(story, rows[story.name]) for story in told]


def share(hits: Sequence[object]) -> str:
    """Count the true ones."""
    return f"{sum(map(bool, hits)):,} of {len(hits):,}"


def score_stories(pairs: Sequence[tuple[Story, Row]]) -> list[str]:
    """Fill in `COLUMNS`."""
    noted = [0 < (row["noted_at"] or 0) <= it.note_by for it, row in pairs if it.note_by]
    stopped = [0 < (row["stuck_at"] or 0) <= it.stop_by for it, row in pairs if it.stop_by]
    wrong = [row["stuck_at"] for it, row in pairs if not it.note_by]
    return [share(noted), share(stopped), share(wrong)]


def score_runs(rows: Sequence[Row]) -> list[str]:
    """Fill in `RUN_COLUMNS`. A solved run that met its limit would have lost nothing by a stop."""

    def saved(row: Row) -> int:
        return int(row["steps"] - (row["stuck_at"] or row["steps"]))

    solved = [row for row in rows if row["outcome"] == "solved" and not row["ended_at_limit"]]
    failed = [row for row in rows if row["outcome"] == "failed"]
    steps = sum(row["steps"] for row in failed)
    return [
        share([row["noted_at"] for row in rows]),
        share([row["stuck_at"] for row in rows]),
        share([saved(row) for row in solved]),
        f"{sum(map(saved, failed)) / steps:.2%}" if steps else "",
    ]


def main() -> None:
    """Print a Markdown table, with a row for each kind of evidence."""
    parser = argparse.ArgumentParser(prog="python3 -m bench.stuck", description=__doc__)
    parser.add_argument("paths", nargs="*", metavar="PATH", type=Path)
    paths, binary = parser.parse_args().paths, build()
    columns = COLUMNS + (RUN_COLUMNS if paths else [])
    print(line(columns), line("---" for _ in columns), sep="\n")
    for ignored in [[], *([kind] for kind in kinds_of_evidence(binary))]:
        cells = score_stories(replay_stories(binary, ignored))
        cells += score_runs(audit(binary, paths, ignored)) if paths else []
        print(line([f"`{ignored[0]}`" if ignored else "nothing", *cells]), flush=True)


if __name__ == "__main__":
    main()
