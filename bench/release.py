"""The optimised binary that benchmarks time."""

import os
import subprocess
from pathlib import Path

from tests.rig.hosts import ROOT


def build() -> Path:
    """Build it, unless $CHECKREIN_BIN names one."""
    if chosen := os.environ.get("CHECKREIN_BIN"):
        return Path(chosen).resolve()
    subprocess.run(["cargo", "build", "--release", "--package=checkrein-cli"], cwd=ROOT, check=True)
    return ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release/checkrein"
