"""List the calls in recorded sessions that a pack of rules would stop.

Usage: python -m bench.packs PACK FOLDER...

The folders hold transcripts of Claude Code, Codex or Copilot CLI. No call is run.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# Every person's home folder becomes this one, which does not exist.
HOME = "/home/recorded"
HOMES = re.compile(r"/(Users|home)/[\w.-]+")

Json = dict[str, Any]


def calls_in(entry: Json) -> Iterator[tuple[str, str, Any]]:
    """Give the id, the tool and the arguments of each call in one line of a transcript."""
    content, payload = entry.get("message", {}).get("content"), entry.get("payload", {})
    for block in content if isinstance(content, list) else []:
        if block.get("type") == "tool_use":
            yield block["id"], block["name"], block["input"]
    if payload.get("type") == "function_call":
        yield payload["call_id"], payload["name"], json.loads(payload["arguments"])
    if payload.get("type") == "custom_tool_call":
        yield payload["call_id"], payload["name"], {"command": payload["input"]}
    if entry.get("type") == "tool.execution_start":
        data = entry["data"]
        yield data["toolCallId"], data["toolName"], data.get("arguments")


def read(folders: list[str]) -> list[Json]:
    """Collect each call once. A session's project is the folder that it starts in."""
    calls: dict[str, Json] = {}
    for file in sorted(file for folder in folders for file in Path(folder).rglob("*.jsonl")):
        root = cwd = None
        for line in HOMES.sub(HOME, file.read_text(errors="replace")).split("\n"):
            try:
                entry = json.loads(line)
            except ValueError:
                continue
            places = [entry, entry.get("payload"), entry.get("data", {}).get("context")]
            cwd = next((it["cwd"] for it in places if isinstance(it, dict) and "cwd" in it), cwd)
            root = root or cwd
            for name, tool, args in calls_in(entry):
                call = {"root": root, "cwd": cwd, "tool": tool, "args": args, "file": file.name}
                calls.setdefault(name, call)
    return list(calls.values())


def main(pack: str, *folders: str) -> None:
    """Print each stop, and then how many there were."""
    subprocess.run(["cargo", "build", "--quiet", "--workspace", "--example", "replay"], check=True)
    calls = read(list(folders))
    stops = subprocess.run(
        ["target/debug/examples/replay", f"crates/rulebook/packs/{pack}.md"],
        input="\n".join(map(json.dumps, calls)),
        env=os.environ | {"HOME": HOME},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout.splitlines()
    for stop in map(json.loads, stops):
        call = calls[stop["index"]]
        print(f"{call['file']}: {stop['rule']}: {stop['why']}\n    {json.dumps(call['args'])}")
    print(f"{len(stops)} of {len(calls)} calls are stopped")


if __name__ == "__main__":
    main(*sys.argv[1:])
