import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.rig.player import Player
from tests.rig.server import serve

AGENTS = Path(__file__).parent / "agents"
PLAIN = [sys.executable, str(AGENTS / "plain.py")]
PRICES = "[prices.mock]\ninput = 2\noutput = 10\n"
BEDROCK_URLS = ["AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "ANTHROPIC_BEDROCK_BASE_URL"]
TOKENS_A_REQUEST, COST_A_REQUEST = 1050, 0.0025
WORKS_FOR_EVER = {"steps": [{"shell": "echo {n} > part-{n}; ls"}], "loop_from": 0}


@dataclass
class Ran:
    status: int
    stdout: str
    stderr: str
    model: Player

    @property
    def requests(self):
        return len(self.model.exchanges)


@pytest.fixture
def run(project):
    """Runs `checkrein run ARGS` in the project, with every SDK pointed at a scripted model."""
    project.write("checkrein.toml", PRICES)

    def run(*args, script=WORKS_FOR_EVER, env=(), stdin=""):
        model = Player(script)
        with serve(model) as url:
            sdks = dict.fromkeys(["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"], "dummy")
            sdks |= dict.fromkeys(["ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"], url)
            sdks |= dict.fromkeys([*BEDROCK_URLS, "OLLAMA_HOST"], url)
            sdks |= dict.fromkeys(["AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID"], "dummy")
            sdks |= {"AWS_SECRET_ACCESS_KEY": "dummy", "AWS_DEFAULT_REGION": "us-east-1"}
            sdks |= {"AWS_EC2_METADATA_DISABLED": "true"}
            done = subprocess.run(
                ["checkrein", "run", *args],
                cwd=project.root,
                env={**project.env, **sdks, "OPENAI_BASE_URL": f"{url}/v1", **dict(env)},
                input=stdin,
                capture_output=True,
                text=True,
                timeout=300,
            )
        return Ran(done.returncode, done.stdout, done.stderr, model)

    return run
