"""A scratch project in which checkrein and the hosts run as they would for a user."""

import json
import os
import subprocess
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from .driver import SYSTEM_PATH, drive
from .hosts import HOSTS, ROOT
from .script import Json, load_script
from .session import Result, Session

CHECKREIN = Path(os.environ.get("CHECKREIN_BIN") or ROOT / "target/debug/checkrein").resolve()


class Project:
    """A git repository with a HOME, a CHECKREIN_HOME and a PATH of its own beside it."""

    def __init__(self, scratch: Path) -> None:
        """Lay the project out in an empty folder."""
        scratch = scratch.resolve()
        self.root = scratch / "project"
        self.home = scratch / "home"
        self.state = scratch / "state"
        self.bin = scratch / "bin"
        self._outs = (scratch / f"session-{number}" for number in count(1))
        for folder in (self.root, self.home, self.bin):
            folder.mkdir(parents=True)
        (self.bin / "checkrein").symlink_to(CHECKREIN)
        self.run("git", "init", "--quiet")

    def write(self, path: str, text: str) -> None:
        """Write a file of the project."""
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    @property
    def env(self) -> dict[str, str]:
        """The whole environment of a command in the project."""
        path = f"{self.bin}:{SYSTEM_PATH}"
        return {"HOME": str(self.home), "CHECKREIN_HOME": str(self.state), "PATH": path}

    def run(
        self, *command: str, check: bool = True, stdin: str = ""
    ) -> subprocess.CompletedProcess[str]:
        """Run a command in the project. With `check`, it has to succeed."""
        done = subprocess.run(
            command, cwd=self.root, env=self.env, input=stdin, capture_output=True, text=True
        )
        if check and done.returncode != 0:
            raise RuntimeError(f"{command} exited {done.returncode}:\n{done.stdout}{done.stderr}")
        return done

    def checkrein(self, *args: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        """Run the built checkrein in the project."""
        if not CHECKREIN.exists():
            raise FileNotFoundError(f"{CHECKREIN} is missing: run `cargo build`")
        return self.run("checkrein", *args, check=check)

    def hook(self, payload: Json) -> Json:
        """Send one of Claude Code's payloads to the hook, and return the reply."""
        done = self.run("checkrein", "hook", "claude", stdin=json.dumps(payload))
        reply: Json = json.loads(done.stdout or "{}")
        return reply

    def guard(self, host: str, config: str | None = None) -> None:
        """Install checkrein in a host, with this `checkrein.toml` if one is given."""
        if config is not None:
            self.write("checkrein.toml", config)
        self.checkrein("init", "--host", HOSTS[host].command)

    def drive(self, host: str, script: str | Json, **options: Any) -> Result:  # noqa: ANN401
        """Run a host on a script, or on the name of one. `options` are fields of `Session`."""
        played = load_script(script) if isinstance(script, str) else script
        options = {"path": [self.bin], "home_files": self.home, **options}
        session = Session(host, self.root, played, next(self._outs), **options)
        return drive(replace(session, env={"CHECKREIN_HOME": str(self.state), **session.env}))

    def runs(self) -> list[Json]:
        """List the recorded runs, newest first."""
        runs: list[Json] = self._report("runs")["runs"]
        return runs

    def show(self, run: str | None = None) -> Json:
        """Read the record of a run, by default the newest."""
        return self._report("show", *([run] if run else []))

    def is_waiting(self) -> bool:
        """Say whether any run waits for a person."""
        return any(run["waiting"] for run in self.runs())

    def requests(self) -> list[str]:
        """List the ids of the requests for approval."""
        return [request["id"] for request in self._report("approve")["approvals"]]

    def _report(self, *args: str) -> Json:
        report: Json = json.loads(self.checkrein(*args, "--format", "json").stdout)
        return report
