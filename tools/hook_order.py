"""Write crates/cli/hook_order.txt: the functions that a hook runs, for the linker to put together.

Run it from the repository's root, with valgrind installed: python3 -m tools.hook_order
"""

import json
import os
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bench.hook import Bench
from tests.rig.hosts import ROOT
from tests.rig.script import Json

ORDER = ROOT / "crates/cli/hook_order.txt"
HASH = re.compile(r"17h[0-9a-f]{16}E.*")
# A name with no hash outlasts a change of compiler, but takes in every copy of a generic function.
MOST_BYTES_UNUSED = 1024
# Unlike a change to the profile, this leaves the hashes as they are in a release.
BUILD = "cargo rustc --release --package=checkrein-cli --bin=checkrein -- -Cstrip=none"


def payloads(bench: Bench) -> Iterator[Json]:
    """Make the events of some usual calls, late enough in a run that nothing is done first."""
    chat = bench.chat()
    for _ in range(5):
        bench.step(chat)
    file = {"file_path": str(bench.project / "a.py")}
    edit = file | {"old_string": "a", "new_string": "b"}
    others = [{"tool_name": "Read", "tool_input": file}, {"tool_name": "Edit", "tool_input": edit}]
    unchanged: list[Json] = [{}] * 12
    for fields in unchanged + others:
        before, after = bench.payloads(chat)
        yield before | fields
        yield after | fields
        chat.log_result(before, "done")


def functions_run(binary: Path) -> set[str]:
    """Find the symbols that run in those events."""
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), binary)
        bench.write_rules(30)
        trace = ["/usr/bin/valgrind", "--quiet", "--tool=callgrind", "--demangle=no"]
        for payload in payloads(bench):
            stdin = json.dumps(payload).encode()
            subprocess.run(
                [*trace, *bench.hook], cwd=scratch, env=bench.env, input=stdin, check=True
            )
        traces = "".join(file.read_text() for file in Path(scratch).glob("callgrind.out.*"))
    return set(re.findall(r"fn=\(\d+\) (_[ZR][^'\s]+)", traces))


def main() -> None:
    """Write the list."""
    subprocess.run(BUILD.split(), cwd=ROOT, check=True)
    binary = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"), "release/checkrein")
    hot, unused = functions_run(binary), Counter[str]()
    for line in subprocess.check_output(["nm", "--print-size", binary], text=True).splitlines():
        match line.split():
            case [_, size, _, name] if name not in hot:
                unused[HASH.sub("17h*", name)] += int(size, 16)
    loose = {name: HASH.sub("17h*", name) for name in hot}
    names = {name if unused[it] > MOST_BYTES_UNUSED else it for name, it in loose.items()}
    # Where a hash no longer matches, the copies that run are still near each other.
    others = sorted(set(loose.values()) - names, key=lambda name: (unused[name], name))
    ORDER.write_text("".join(f"{name}\n" for name in [*sorted(names), *others]))


if __name__ == "__main__":
    main()
