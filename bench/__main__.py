"""Time every command and interface, at the usual size and at ten times that, as one table.

Run it from the repository's root, on Linux with GNU time. It takes a few minutes, once Cargo
has built what the parts need. $CHECKREIN_BIN names a binary to time instead of building one, and
$CHECKREIN_PROFILE a Cargo profile other than release. Peers are taken from the PATH.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from . import commands, interfaces
from .release import build
from .scratch import PEERS, Site
from .table import COLUMNS, LEGEND, SCALES, Row, line, lines

PARTS: dict[str, Callable[[Site], Iterator[Row]]] = {
    "hook": interfaces.hook,
    "run": commands.run,
    "proxy": interfaces.proxy,
    "rust": interfaces.rust,
    "python": interfaces.python,
    "node": interfaces.node,
    "audit": commands.audit,
    "ledger": commands.ledger,
    "check": commands.check,
    "rules": commands.rules,
    "lint": commands.lint,
    "install": commands.install,
    "manual": commands.manual,
}


def main() -> None:
    """Read the options, and print each part's rows as soon as it has them."""
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"by default {', '.join(PARTS)}")
    parser.add_argument(
        "--peer", action="append", default=[], metavar="NAME=PATH", help=", ".join(PEERS)
    )
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"{min(unknown)} is not a part: use {', '.join(PARTS)}")
    found = {name: shutil.which(name) for name in PEERS}
    for name, _, path in (peer.partition("=") for peer in options.peer):
        if name not in PEERS or not shutil.which(path):
            parser.error(f"--peer takes one of {', '.join(PEERS)}, `=` and the path of its program")
        found[name] = shutil.which(path)
    programs = {name: Path(path).absolute() for name, path in found.items() if path}
    if not Path("/usr/bin/time").exists():
        sys.exit("/usr/bin/time is missing: install GNU time, which measures the memory")

    binary = build()
    print(line(COLUMNS), line("---" for _ in COLUMNS), sep="\n")
    for part in options.parts or PARTS:
        rows: list[Row] = []
        for scale in SCALES:
            with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
                rows += PARTS[part](Site(Path(scratch), binary, scale, programs))
        print(*lines(rows), sep="\n", flush=True)
    print(LEGEND)


if __name__ == "__main__":
    main()
