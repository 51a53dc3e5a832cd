"""The user's own settings, a command that keeps its notices, and work that brings them about."""

import json
import uuid

from tests.cli.ruled import decide
from tests.rig.payloads import Chat
from tests.rig.proxied import ask
from tests.rig.receiver import settle

TWO_STEPS = "[budget]\nsteps = 2\n"
SECRET = "tqzvkwplumx"
WORKS_FOR_EVER = {"steps": [{"shell": "cat part-{n}"}], "loop_from": 0, "cap": 1000}


def notify(**keys):
    return "[notify]\n" + "".join(f"{key} = {json.dumps(it)}\n" for key, it in keys.items())


class Inbox:
    """A folder that `command` leaves each notice in."""

    def __init__(self, project, name="inbox"):
        self.project, self.folder = project, project.home / name
        self.folder.mkdir()
        self.command = f'cat > "$(mktemp {self.folder}/$CHECKREIN_NOTICE.XXXXXX)"'

    def read(self, kind="*"):
        settle(self.project)
        return [file.read_text() for file in self.folder.glob(f"{kind}.*")]


def work(project, calls=4, task="Read the notes.", cwd=None):
    """A new session with this many different calls. Returns all that the person was shown."""
    chat = Chat(cwd or project.root, project.home)
    project.hook(chat.prompt(task))
    return "".join(decide(project, chat.before(f"cat {uuid.uuid4()}"))[1] for _ in range(calls))


def converse(url, turns, **headers):
    """Carries on one conversation through a proxy, even after it has been stopped."""
    messages = [{"role": "user", "content": "Read the parts."}]
    for _ in range(turns):
        answer = ask(url, messages, **headers)
        message = answer["choices"][0]["message"] if "choices" in answer else {}
        for call in message.get("tool_calls") or []:
            result = {"role": "tool", "tool_call_id": call["id"], "content": str(uuid.uuid4())}
            messages += [message, result]
