"""A batch whose shell tool pretends, unless it is `editing`.

Its arguments: the items, and how the library is used.
"""

import contextlib
import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import Request, urlopen

import checkrein

items, ways = int(sys.argv[1]), sys.argv[2:]
at_once = items if "together" in ways else 1
all_asked = threading.Barrier(at_once, timeout=60)


def bash(command):
    print("ran", command, flush=True)
    if "editing" in ways:
        return {"exit_code": subprocess.call(command, shell=True)}
    return {"output": "the same"}


def write_file(path, content):
    return Path(path).write_text(content)


if "guarded" in ways:
    bash = checkrein.guard(bash, name="terminal_run" if "renamed" in ways else None)
names = ["bash", "write_file"] if "editing" in ways else ["bash"]


def converse(item):
    messages = [{"role": "user", "content": f"Do item {item}."}]
    tools = [{"type": "function", "function": {"name": name}} for name in names]
    while True:
        body = {"model": "mock", "max_tokens": 200, "tools": tools, "messages": messages}
        url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
        with urlopen(Request(url, json.dumps(body).encode())) as reply:
            message = json.load(reply)["choices"][0]["message"]
        if not message.get("tool_calls"):
            return
        messages.append(message)
        all_asked.wait()
        for call in message["tool_calls"]:
            name, args = call["function"]["name"], json.loads(call["function"]["arguments"])
            # Guarded only now, so that the proxy has judged the call already.
            result = (bash if name == "bash" else checkrein.guard(write_file))(**args)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": str(result)})


def opened(way, **options):
    return checkrein.Run("Work", **options) if way in ways else contextlib.nullcontext()


def work(item):
    with opened("each") as run:
        converse(item)
        if run:
            run.finish("Done.")


approver = (lambda question: True) if "approving" in ways else None
labels = {"customer": "acme"} if "labelled" in ways else None
with (
    opened("whole", approver=approver, labels=labels),
    ThreadPoolExecutor(at_once) as pool,
):
    list(pool.map(work, range(items)))
