"""An agent with no SDK, which starts at once. It works until the model calls no tool."""

import json
import os
import subprocess
from urllib.request import Request, urlopen

messages = [{"role": "user", "content": "Do the task."}]
tools = [{"type": "function", "function": {"name": "bash"}}]
while True:
    body = json.dumps({"model": "mock", "max_tokens": 200, "tools": tools, "messages": messages})
    with urlopen(
        Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body.encode())
    ) as reply:
        message = json.load(reply)["choices"][0]["message"]
    if not message.get("tool_calls"):
        print(message["content"])
        break
    messages.append(message)
    for call in message["tool_calls"]:
        result = subprocess.getoutput(json.loads(call["function"]["arguments"])["command"])
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
