"""Sessions that work through the hook or a proxy, for the tests of what a person does to them."""

import copy
import json
import uuid

from tests.rig.payloads import Chat
from tests.rig.proxied import ask


def proceeds(reply):
    return "permissionDecision" not in reply.get("hookSpecificOutput", {})


def own_settings(project, text):
    file = project.home / ".config/checkrein/checkrein.toml"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def neighbour(project, name):
    """Another project of the same user."""
    other = copy.copy(project)
    other.root = project.root.with_name(name)
    other.root.mkdir()
    other.run("git", "init", "--quiet")
    return other


def begin(project, task="Read the notes."):
    chat = Chat(project.root, project.home)
    project.hook(chat.prompt(task))
    return chat


def work(project, chat, calls, told=None):
    """Tries this many different calls, and returns how many ran."""
    for ran in range(calls):
        page = uuid.uuid4().hex.translate(str.maketrans("0123456789", "ghijklmnop"))
        call = chat.before(f"cat {page}.md")
        if not proceeds(project.hook(call)):
            return ran
        reply = project.hook(chat.after(call, page[::-1]))
        if told is not None and reply:
            told.append(json.dumps(reply))
    return calls


def bill(chat, dollars):
    """Logs a response that cost this much, at `[prices.dear]`."""
    usage = {"input_tokens": dollars, "output_tokens": 0}
    message = {"id": uuid.uuid4().hex, "model": "dear", "usage": usage, "content": []}
    chat._log("assistant", message)


DEAR = "[prices.dear]\ninput = 1_000_000\noutput = 1\n"


def placed(project):
    variables = [f"{name}={value}" for name, value in project.env.items()]
    return lambda *command: ["env", "-i", "-C", project.root, *variables, *command]


def converse(url, turns, messages=None, **headers):
    """Carries a conversation on through a proxy, and returns how many calls it was handed."""
    messages = [{"role": "user", "content": uuid.uuid4().hex}] if messages is None else messages
    for turn in range(turns):
        message = ask(url, messages, **headers).get("choices", [{}])[0].get("message", {})
        if not message.get("tool_calls"):
            return turn
        result = {"role": "tool", "tool_call_id": message["tool_calls"][0]["id"]}
        messages += [message, result | {"content": f"{'page ' * turn}{uuid.uuid4().hex}"}]
    return turns
