"""The optimised programs that benchmarks time."""

import functools
import json
import os
import subprocess
from pathlib import Path

from tests.rig.hosts import ROOT


@functools.cache
def artifact(name: str, *selection: str) -> Path:
    """Build the target of this name, in the profile $CHECKREIN_PROFILE or else release."""
    profile = os.environ.get("CHECKREIN_PROFILE") or "release"
    command = ["cargo", "build", f"--profile={profile}", "--message-format=json-render-diagnostics"]
    report = subprocess.check_output([*command, *selection], cwd=ROOT, text=True)
    built = [it for it in map(json.loads, report.splitlines()) if "filenames" in it]
    # A library may have the name of the program that is built from it, and so after it.
    return Path([it for it in built if it["target"]["name"] == name][-1]["filenames"][0])


def build() -> Path:
    """Build the command, unless $CHECKREIN_BIN names one."""
    if chosen := os.environ.get("CHECKREIN_BIN"):
        return Path(chosen).resolve()
    return artifact("checkrein", "--package=checkrein-cli")
