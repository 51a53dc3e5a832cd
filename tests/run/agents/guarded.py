"""A batch whose shell tool only pretends. Its arguments: the items, and how the library is used."""

import contextlib
import json
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.request import Request, urlopen

import checkrein

items, ways = int(sys.argv[1]), sys.argv[2:]
at_once = items if "together" in ways else 1
all_asked = threading.Barrier(at_once, timeout=60)


def bash(command):
    print("ran", command, flush=True)
    return {"output": "the same"}


if "guarded" in ways:
    bash = checkrein.guard(bash, name="terminal_run" if "renamed" in ways else None)


def converse(item):
    messages = [{"role": "user", "content": f"Do item {item}."}]
    tools = [{"type": "function", "function": {"name": "bash"}}]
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
            result = bash(**json.loads(call["function"]["arguments"]))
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
