"""A project that is at the same path on every machine, since the ledger knows files by theirs."""

import os
import shutil
import subprocess
from pathlib import Path

from tests.rig.project import Project

# What checkrein keeps of the work tree.
NOTES = ".git/checkrein"
SETS = Path(__file__).parent / "sets"
PLACE = "/srv"
OWN_MOUNTS = ["unshare", *([] if os.geteuid() == 0 else ["--map-root-user"]), "--mount"]
# A set holds a host's folder under another name, so that no host takes its hooks for live ones.
HOST_FOLDER, AS_STORED = ".claude", "claude"


class Site(Project):
    """A scratch project whose commands see it at /srv/project."""

    def __init__(self, scratch: Path) -> None:
        """Lay it out in an empty folder."""
        self.scratch = str(scratch.resolve())
        super().__init__(scratch)

    def placed(self, *command: str) -> list[str]:
        """Make the command line that runs `command` there."""
        enter = f'mount --bind "$0" {PLACE} && cd {PLACE}/project && exec "$@"'
        variables = [f"{name}={self._moved(value)}" for name, value in self.env.items()]
        return [*OWN_MOUNTS, "sh", "-c", enter, self.scratch, "env", *variables, *command]

    def run(
        self, *command: str, check: bool = True, stdin: str = ""
    ) -> subprocess.CompletedProcess[str]:
        """Run a command there."""
        return super().run(*self.placed(*command), check=check, stdin=self._moved(stdin))

    def commit(self) -> None:
        """Commit the project's files."""
        self.run("git", "add", ".")
        self.run("git", "-c", "user.name=Ann", "-c", "user.email=ann@example.com", "commit", "-mx")

    def save(self, stored: Path) -> None:
        """Copy the project and its ledger into a set."""
        shutil.copytree(self.state, stored / "state", ignore=shutil.ignore_patterns("bin"))
        shutil.copytree(self.root, stored / "project", ignore=shutil.ignore_patterns(".git"))
        shutil.copytree(self.root / NOTES, stored / "notes")
        (stored / "project" / HOST_FOLDER).rename(stored / "project" / AS_STORED)

    def restore(self, stored: Path) -> None:
        """Copy them back, as files written just now."""
        for folder in (self.state, self.root):
            copy = shutil.copyfile
            shutil.copytree(stored / folder.name, folder, copy_function=copy, dirs_exist_ok=True)
        (self.root / AS_STORED).rename(self.root / HOST_FOLDER)
        self.commit()
        if (stored / "notes").exists():
            shutil.copytree(stored / "notes", self.root / NOTES, copy_function=shutil.copyfile)

    def _moved(self, text: str) -> str:
        return text.replace(self.scratch, PLACE)
