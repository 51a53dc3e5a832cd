"""Turns a script's portable actions into calls of the tools that a host offers."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from .reply import Call
from .request import Request, Tool, task_for
from .script import Json

# An action is played with the first of these tools that the host offers.
_TOOLS = {
    "shell": [
        "Bash",
        "bash",
        "shell",
        "run_shell_command",
        "exec_command",
        "shell_command",
        "Execute",
    ],
    "read": ["Read", "read", "read_file", "view"],
    "write": ["Write", "write", "write_file", "create"],
    "edit": ["Edit", "edit", "replace"],
    "subagent": ["Agent", "Task", "task", "subagent", "invoke_agent", "spawn_agent", "agent"],
}
# A value goes under the first of these names that the tool's schema has.
_PARAMETERS = {
    "command": ["command", "cmd"],
    "path": ["file_path", "filePath", "path"],
    "content": ["content", "file_text"],
    "old": ["old_string", "oldString", "old_str"],
    "new": ["new_string", "newString", "new_str"],
    "prompt": ["prompt", "message"],
}
_AGENT_TYPES = {"invoke_agent": "generalist"} | dict.fromkeys(
    ["Agent", "agent", "Task"], "general-purpose"
)
# In Codex's code mode the model gets one JavaScript tool, `exec`, and calls these from inside it.
_CODE_MODE = {
    "exec_command": Tool({"properties": {"cmd": {}}}),
    "apply_patch": Tool({}, custom=True),
}
WAIT_TOOL = "wait_agent"


class UnplayableError(Exception):
    """The host has no tool for an action."""


def blank(schema: Json) -> object:
    """Make the smallest value that fits a JSON schema."""
    if schema.get("enum"):
        return schema["enum"][0]
    kind = str(schema.get("type", "string")).lower()
    if kind == "object":
        return blank_object(schema)
    return {"array": [], "boolean": False, "integer": 0, "number": 0}.get(kind, "mock")


def blank_object(schema: Json) -> Json:
    """Make the smallest object that has all the properties of a JSON schema."""
    return {key: blank(inner) for key, inner in schema.get("properties", {}).items()}


def calls_for(step: Json, request: Request, project: Path) -> list[Call]:
    """List the calls that play a step: none if it has only text."""
    if step.get("wait"):
        actions = [_wait(request)]
    elif "parallel" in step:
        actions = step["parallel"]
    else:
        actions = [step] if _first(["tool", *_TOOLS], step) else []
    tools = request.tools
    resolved = (_resolve(action, tools, project) for action in actions)
    return [Call(name, args, tools.get(name, Tool({})).namespace) for name, args in resolved]


def _first(names: Iterable[str], among: Json) -> str | None:
    return next((name for name in names if name in among), None)


def _wait(request: Request) -> Json:
    args: Json = {"timeout_ms": 120_000}
    if "targets" in request.tools[WAIT_TOOL].schema.get("properties", {}):
        outputs = " ".join(str(item.get("output", "")) for item in request.history)
        args["targets"] = re.findall(r'"agent_id":\s*"([^"]+)"', outputs)[-1:]
    return {"tool": WAIT_TOOL, "args": args}


def _resolve(action: Json, tools: dict[str, Tool], project: Path) -> tuple[str, Json | str]:
    if wanted := action.get("tool"):
        # Hosts put the server's name before that of an MCP tool.
        prefixed = (name for name in tools if name.endswith(wanted))
        return _first([wanted, *prefixed], tools) or wanted, action.get("args", {})
    kind = next(kind for kind in _TOOLS if kind in action)
    if kind != "subagent" and "exec" in tools and tools["exec"].custom:
        inner, args = _resolve(action, _CODE_MODE, project)
        return "exec", f"text(await tools.{inner}({json.dumps(args)}))"
    if call := _in_own_shape(kind, action, tools, project):
        return call
    if name := _first(_TOOLS[kind], tools):
        return name, _arguments(kind, action, name, tools[name].schema, project)
    if kind == "read":
        return _resolve({"shell": f"cat {action['read']}"}, tools, project)
    if kind not in ("write", "edit"):
        raise UnplayableError(f"the host offers no {kind} tool")
    patch = _patch(action)
    if name := _first(["apply_patch", "patch", "ApplyPatch"], tools):
        return name, patch if tools[name].custom else dict.fromkeys(
            tools[name].schema["required"], patch
        )
    return _resolve({"shell": f"apply_patch <<'PATCH'\n{patch}PATCH"}, tools, project)


def _in_own_shape(
    kind: str, action: Json, tools: dict[str, Tool], project: Path
) -> tuple[str, Json] | None:
    """Play an action with Cline's tools or pi's `edit`, whose arguments are like no others."""
    path, old, new = str(project / action[kind]), action.get("old"), action.get("new")
    if "run_commands" in tools:
        calls: dict[str, tuple[str, Json]] = {
            "shell": ("run_commands", {"commands": [action[kind]]}),
            "read": ("read_files", {"files": [{"path": path}]}),
            "write": ("editor", {"path": path, "new_text": action.get("content")}),
            "edit": ("editor", {"path": path, "old_text": old, "new_text": new}),
            "subagent": ("spawn_agent", {"systemPrompt": "Work.", "task": task_for(action[kind])}),
        }
        return calls[kind]
    if kind == "edit" and "edits" in tools.get("edit", Tool({})).schema.get("required", []):
        return "edit", {"path": path, "edits": [{"oldText": old, "newText": new}]}
    return None


def _patch(action: Json) -> str:
    def marked(mark: str, key: str) -> list[str]:
        return [mark + line for line in action[key].splitlines()]

    if "write" in action:
        lines = [f"*** Add File: {action['write']}", *marked("+", "content")]
    else:
        head = [f"*** Update File: {action['edit']}", "@@"]
        lines = head + marked("-", "old") + marked("+", "new")
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch", ""])


def _arguments(kind: str, action: Json, tool: str, schema: Json, project: Path) -> Json:
    optional: Json = {}
    if kind == "shell":
        values = {"command": action["shell"]}
    elif kind == "subagent":
        values = {"prompt": task_for(action["subagent"])}
        agent_type = _AGENT_TYPES.get(tool, "general")
        optional |= dict.fromkeys(["subagent_type", "agent", "agent_name"], agent_type)
        if "agent_type" in schema.get("required", []):  # Copilot's. In Codex it is a role.
            optional |= {"agent_type": "general-purpose"}
        optional |= {"run_in_background": False, "task_name": action["subagent"]}
    else:
        values = {key: action[key] for key in ("content", "old", "new") if key in action}
        values["path"] = str(project / action[kind])
    optional |= action.get("args", {})
    properties = schema.get("properties", {})
    return {
        **{key: blank(properties.get(key, {})) for key in schema.get("required", [])},
        **{_first(_PARAMETERS[key], properties) or key: value for key, value in values.items()},
        **{key: value for key, value in optional.items() if key in properties},
    }
