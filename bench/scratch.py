"""A scratch project at one size, and a clock on the commands that are run in it."""

import resource
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from statistics import median

from tests.rig.driver import SYSTEM_PATH

from .hook import Bench
from .proxy import NGINX_ARGS
from .table import Figure, Row

# Each peer's arguments. Its program is found by the same name.
PEERS = {
    "agnix": "--format json .",
    "ccusage": "claude daily --offline --json",
    "nah": "hook claude run",
    "nginx": NGINX_ARGS,
    "smg": "launch --host 127.0.0.1 --port {port} --prometheus-host 127.0.0.1 --backend openai"
    " --worker-urls {upstream} --history-backend none --log-level error",
    "timeout": "600",
}
LEAST_ROUNDS, MOST_ROUNDS, ENOUGH_SECONDS = 3, 41, 1.0

Command = Sequence[str | Path]
Floor = tuple[str, Command]
NOTHING: Floor = ("`true`", ["/bin/true"])


def reading(path: Path) -> Floor:
    """Make the floor of a command that has to read this file or folder."""
    return "`cat`", ["/bin/cat", *filter(Path.is_file, [path, *path.rglob("*")])]


def clocks() -> tuple[float, float]:
    """Read the time, and the CPU time of all children so far."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter(), usage.ru_utime + usage.ru_stime


class Site(Bench):
    """`scale` is 1 for the usual size. `programs` has the path of each peer that is installed."""

    def __init__(
        self, scratch: Path, binary: Path, scale: int, programs: Mapping[str, Path]
    ) -> None:
        """Lay the project out in an empty folder."""
        super().__init__(scratch, binary)
        self.binary, self.scale, self.programs = binary, scale, programs
        self.env |= {"PATH": SYSTEM_PATH, "CLAUDE_CONFIG_DIR": str(scratch / "logs")}
        self.run(["git", "init", "--quiet"])

    def peer(self, name: str, *more: str) -> list[str] | None:
        """Make a peer's command, if it is installed."""
        program = self.programs.get(name)
        return [str(program), *PEERS[name].split(), *more] if program else None

    def run(self, command: Command, statuses: Collection[int] = (0,)) -> str:
        """Run a command in the project, and return what it says on stderr."""
        done = subprocess.run(
            command,
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        if done.returncode not in statuses:
            sys.exit(f"{' '.join(map(str, command))} exited with {done.returncode}:\n{done.stderr}")
        return done.stderr

    def row(
        self,
        what: str,
        size: str,
        args: Command,
        floor: Floor = NOTHING,
        peers: Mapping[str, Command | None] | None = None,
        before: Callable[[], object] = lambda: None,
        statuses: Collection[int] = (0,),
    ) -> Row:
        """Time checkrein, its floor and its peers in turn, so that all meet the same machine."""
        commands = {"checkrein": [self.binary, *args], floor[0]: floor[1]}
        commands |= {name: command for name, command in (peers or {}).items() if command}
        # This first round also warms the caches.
        before()
        peaks = {
            name: int(self.run(["/usr/bin/time", "--format=%M", *command], statuses).split()[-1])
            for name, command in commands.items()
        }
        times: dict[str, list[float]] = {name: [] for name in commands}
        cpu_times: dict[str, list[float]] = {name: [] for name in commands}
        for done in range(MOST_ROUNDS):
            if done >= LEAST_ROUNDS and sum(map(sum, times.values())) > ENOUGH_SECONDS:
                break
            before()
            for name, command in commands.items():
                began, cpu_began = clocks()
                self.run(command, statuses)
                ended, cpu_ended = clocks()
                times[name].append(ended - began)
                cpu_times[name].append(cpu_ended - cpu_began)
        found = {
            name: Figure(median(times[name]), peaks[name] / 1000, median(cpu_times[name]))
            for name in times
        }
        theirs = {name: found.get(name) for name in peers or {}}
        return Row(what, size, found["checkrein"], (floor[0], found[floor[0]]), theirs)
