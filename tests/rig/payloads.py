"""Claude Code's hook payloads and transcript lines, made by hand, for tests that need no host."""

import json
import uuid
from datetime import UTC, datetime
from pathlib import Path

from .script import Json


class Chat:
    """One conversation, with a transcript of its own."""

    def __init__(self, cwd: Path, folder: Path) -> None:
        """Begin it in the project `cwd`. Its transcript goes in `folder`."""
        self.id = str(uuid.uuid4())
        self.cwd = cwd
        self.transcript = folder / f"{self.id}.jsonl"
        self.transcript.touch()

    def event(self, name: str, **fields: object) -> Json:
        """Make the payload of any event."""
        return {
            "session_id": self.id,
            "transcript_path": str(self.transcript),
            "cwd": str(self.cwd),
            "permission_mode": "default",
            "hook_event_name": name,
            **fields,
        }

    def prompt(self, text: str = "Do the task.") -> Json:
        """Make the payload of a person's prompt."""
        return self.event("UserPromptSubmit", prompt=text, prompt_id=str(uuid.uuid4()))

    def before(self, command: str) -> Json:
        """Make the payload that comes before a shell call."""
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        return self.event("PreToolUse", **call, tool_use_id=f"toolu_{uuid.uuid4().hex}")

    def after(self, before: Json, output: str) -> Json:
        """Make the payload that comes after that call."""
        response = {"stdout": output, "stderr": "", "interrupted": False}
        return {**before, "hook_event_name": "PostToolUse", "tool_response": response}

    def log_call(self, before: Json) -> None:
        """Add the model's response with that call to the transcript."""
        call = {"id": before["tool_use_id"], "name": "Bash", "input": before["tool_input"]}
        usage = {"input_tokens": 4, "cache_read_input_tokens": 20_000, "output_tokens": 90}
        message = {"id": f"msg_{uuid.uuid4().hex}", "model": "claude-sonnet-5", "usage": usage}
        self._log("assistant", {**message, "content": [{"type": "tool_use", **call}]})

    def log_result(self, before: Json, output: str) -> None:
        """Add that call's result to the transcript."""
        result = {"type": "tool_result", "tool_use_id": before["tool_use_id"], "content": output}
        self._log("user", {"content": [result]}, toolUseResult={"stdout": output})

    def _log(self, role: str, message: Json, **more: object) -> None:
        line = {"type": role, "message": {"role": role, **message}, **more, "sessionId": self.id}
        line |= {"uuid": str(uuid.uuid4()), "timestamp": datetime.now(UTC).isoformat()}
        with self.transcript.open("a") as transcript:
            print(json.dumps(line, separators=(",", ":")), file=transcript)
