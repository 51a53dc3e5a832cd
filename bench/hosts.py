"""Print a Markdown table of the model requests that each host makes, unguarded and guarded.

Run it from the repository's root, after `scripts/test`: python3 -m bench.hosts
"""

import argparse
import tempfile
from pathlib import Path

from tests.rig.hosts import HOSTS, MAIN_HOSTS
from tests.rig.project import Project

# Each script, with the checkrein.toml that it runs under.
SCRIPTS = {
    "repeat": None,
    "alternate": None,
    "subagent-loop": "[budget]\nsteps = 20\n",
    "tour": None,
}


def requests(host: str, script: str, *, guarded: bool) -> str:
    """Count the requests of one run, marking one that did not come to an end."""
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        project = Project(Path(scratch))
        if guarded:
            project.guard(host, SCRIPTS[script])
        result = project.drive(host, script)
    return f"{result.requests}{'+' if result.hit_cap or result.exit_code is None else ''}"


def print_row(*cells: str) -> None:
    """Print a row at once, since the next takes minutes."""
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    """Measure the chosen hosts and scripts, by default all."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", nargs="+", choices=HOSTS, default=MAIN_HOSTS)
    parser.add_argument("--scripts", nargs="+", choices=SCRIPTS, default=list(SCRIPTS))
    options = parser.parse_args()
    print_row("script", *(f"{host} {HOSTS[host].version}" for host in options.hosts))
    print_row("---", *("---" for _ in options.hosts))
    for script in options.scripts:
        cells = (
            f"{requests(host, script, guarded=False)} → {requests(host, script, guarded=True)}"
            for host in options.hosts
        )
        print_row(f"`{script}`", *cells)
    print("\nModel requests without → with checkrein. A + marks a run that the rig had to end.")


if __name__ == "__main__":
    main()
