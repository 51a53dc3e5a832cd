import fcntl
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.rig.hosts import ROOT
from tests.rig.player import Player
from tests.rig.server import serve

HERE = Path(__file__).parent
SDKS = HERE / "node_modules"
NODE = shutil.which("node")
# The names under which each version of the AI SDK is installed here, and a Node that it runs on.
AI_SDKS = {
    6: ({"ai": "ai-6", "@ai-sdk/openai": "ai-6-openai"}, NODE),
    7: ({"ai": "ai", "@ai-sdk/openai": "@ai-sdk/openai"}, SDKS / ".bin/node"),
}


def npm(*args, cwd):
    env = {**os.environ, "CHECKREIN_PROFILE": "dev"}
    subprocess.run(["npm", *args], cwd=cwd, env=env, check=True)


@pytest.fixture(scope="session")
def packed(tmp_path_factory):
    """A folder outside the checkout, with the tarball and its installation. Workers share it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "packed"
    folder.mkdir(exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "node_modules").exists():
            npm("pack", "--silent", "--pack-destination", folder, cwd=ROOT / "bindings/node")
            (folder / "package.json").write_text("{}")
            npm("install", "--offline", "--no-audit", *folder.glob("*.tgz"), cwd=folder)
    return folder


class App:
    """A project that depends on the package and on the real SDKs."""

    def __init__(self, project, packed, ai_sdk):
        self.project = project
        names, node = AI_SDKS[ai_sdk]
        names = {**names, **{name: name for name in ("openai", "@anthropic-ai/sdk", "zod")}}
        links = {name: SDKS / source for name, source in names.items()}
        links["checkrein"] = packed / "node_modules/checkrein"
        for name, source in links.items():
            link = project.root / "node_modules" / name
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(source)
        (project.bin / "node").symlink_to(node)
        (project.bin / "checkrein").unlink()
        (project.bin / "checkrein").symlink_to(packed / "node_modules/.bin/checkrein")
        self.exchanges = []

    def run(self, code, script=None, name="app.mjs"):
        """Runs a program, which has to end by itself, beside the scripted model."""
        self.project.write(name, code)
        player = Player(script or {})
        self.exchanges = player.exchanges
        with serve(player) as url:
            urls = [f"OPENAI_BASE_URL={url}/v1", f"ANTHROPIC_BASE_URL={url}"]
            keys = ["OPENAI_API_KEY=dummy", "ANTHROPIC_API_KEY=dummy"]
            return self.project.run("env", *urls, *keys, "timeout", "120", "node", name).stdout

    def report(self, code, script=None):
        """The JSON that a program prints."""
        return json.loads(self.run(code, script))

    @property
    def bill(self):
        return sum(exchange.reply.usage.total for exchange in self.exchanges)


@pytest.fixture
def ai_sdk():
    return 6


@pytest.fixture
def app(project, packed, ai_sdk):
    return App(project, packed, ai_sdk)
