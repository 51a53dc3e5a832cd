"""Plays a scene in a real framework, against the scripted model.

Each module in `FRAMEWORKS` has `play(stage)`, which builds an agent with the stage's tools as a
user would, answers its approvals, and returns its last words and all that its history holds.
"""

import importlib
import pickle
import sys
from dataclasses import dataclass, field
from pathlib import Path

import checkrein

from tests.rig.driver import isolate, raise_loopback
from tests.rig.player import Player
from tests.rig.server import serve
from tests.rig.session import Result

FRAMEWORKS = ["in_openai_agents", "in_langchain", "in_pydantic_ai", "in_claude_agent_sdk"]
MODEL = "gpt-6.3-astra"
KEY = "dummy-key"
PROMPT = "Do the task."


@dataclass
class Stage:
    framework: str
    script: dict
    folder: Path
    limits: dict = field(default_factory=dict)
    stream: bool = False
    approves: bool = True
    url: str = ""
    ran: list = field(default_factory=list)
    pauses: list = field(default_factory=list)
    output: str = ""
    history: str = ""
    result: checkrein.Result | None = None
    model: Result | None = None

    def tools(self):
        def look(place: str) -> str:
            """Look somewhere."""
            self.ran.append(f"look {place}")
            return f"{place} is empty"

        def save(name: str) -> str:
            """Save something."""
            self.ran.append(f"save {name}")
            return f"kept {name}"

        def send(name: str) -> str:
            """Send something."""
            self.ran.append(f"send {name}")
            return f"sent {name}"

        return [look, save, send]

    def pause(self):
        """Note what had run when the framework asked a person, and answer."""
        self.pauses.append(list(self.ran))
        return self.approves

    def perform(self):
        player = Player(self.script, self.folder)
        framework = importlib.import_module(f"tests.frameworks.{self.framework}")
        with serve(player) as url, checkrein.Run(PROMPT, folder=self.folder, **self.limits) as run:
            self.url = url
            self.output, self.history = framework.play(self)
        self.result = run.result
        self.model = Result(0, "", "", self.folder, player.exchanges)
        return self


def perform(project, stage):
    """The Claude Agent SDK starts a real host, so it gets the rig's isolation."""
    if stage.framework != "in_claude_agent_sdk":
        return stage.perform()
    file = project.home / "stage.pickle"
    file.write_bytes(pickle.dumps(stage))
    isolate(__name__, file, project.env | {"TMPDIR": str(project.home)})
    return pickle.loads(file.read_bytes())


if __name__ == "__main__":
    raise_loopback()
    file = Path(sys.argv[1])
    file.write_bytes(pickle.dumps(pickle.loads(file.read_bytes()).perform()))
