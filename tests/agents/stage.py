"""Runs an agent under `checkrein run`, in namespaces where it can reach only the scripted model."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

from tests.rig.driver import isolate, raise_loopback
from tests.rig.hosts import ROOT
from tests.rig.player import Player
from tests.rig.server import serve

ENVIRONMENTS = ROOT / ".tools/agents"
PROGRAMS = Path(__file__).parent / "programs"
OFFLINE = {"OPENAI_API_KEY": "dummy", "LITELLM_LOCAL_MODEL_COST_MAP": "True", "LANG": "C.UTF-8"}


def perform(project, command, turns, loop_from=None):
    """Returns the ended process, and the body of each request that the model got."""
    script = {"in_text": True, "steps": [{"text": turn} for turn in turns]}
    script |= {} if loop_from is None else {"loop_from": loop_from}
    file = project.home / "stage.pickle"
    file.write_bytes(pickle.dumps((project.root, command, script)))
    isolate(__name__, file, project.env | OFFLINE | {"TMPDIR": str(project.home)})
    return pickle.loads(file.read_bytes())


def _perform(folder, command, script):
    player = Player(script)
    with serve(player) as url:
        done = subprocess.run(
            ["checkrein", "run", "--grace", "200s", "--", *command],
            cwd=folder,
            env=os.environ | dict.fromkeys(["OPENAI_BASE_URL", "OPENAI_API_BASE"], f"{url}/v1"),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
    return done, [exchange.request.body for exchange in player.exchanges]


if __name__ == "__main__":
    raise_loopback()
    file = Path(sys.argv[1])
    file.write_bytes(pickle.dumps(_perform(*pickle.loads(file.read_bytes()))))
