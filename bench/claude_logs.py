"""Made-up Claude Code transcripts, with their true totals. They test speed and arithmetic only.

As in real ones, a response takes a line for each block, and a tool's output is written twice.
"""

import base64
import json
import random
import uuid
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from tests.rig.script import Json

MODELS = ["claude-sonnet-4-5-20250929", "claude-opus-4-5-20251101", "claude-haiku-4-5-20251001"]
VOCABULARY = "parse token buffer request config error index cache value stream result handler path"
WORDS = VOCABULARY.split()
CONTEXT_LIMIT = 160_000
LOOP_STEPS = 12


@dataclass
class Step:
    """A call, what the model gets back, and what the host notes beside that."""

    tool: str
    args: Json
    output: str
    detail: Json | str
    failed: bool = False

    @classmethod
    def failure(cls, command: str, output: str) -> "Step":
        """Make a shell call that fails."""
        output = f"Exit code 101\n{output}"
        return cls("Bash", {"command": command}, output, f"Error: {output}", failed=True)


@dataclass
class Transcript:
    """One agent's file, as far as it is written."""

    path: Path
    cwd: str
    session: str
    now: datetime
    model: str
    agent: str | None = None
    lines: list[bytes] = field(default_factory=list)
    parent: str | None = None
    cached: int = 0
    fresh: int = 15_000


class Corpus:
    """Writes conversations into `root`/projects."""

    def __init__(self, root: Path, size: int) -> None:
        """Write about `size` bytes."""
        self.totals: Counter[str] = Counter()
        self._left, self._random = size, random.Random(1)
        self._code = [self._code_line() for _ in range(5000)]
        while self._left > 0:
            cwd, session = f"/home/dev/app{self._random.randrange(12)}", self._uuid()
            path = root / "projects" / cwd.replace("/", "-") / f"{session}.jsonl"
            start = datetime(2026, 10, 1) + timedelta(seconds=self._random.randrange(60 * 86400))
            self._work(Transcript(path, cwd, session, start, self._random.choice(MODELS[:2])))
            self.totals["runs"] += 1

    def _work(self, log: Transcript) -> None:
        steps = min(600, 3 + int(self._random.lognormvariate(2.6 if log.agent else 3.9, 0.9)))
        is_stuck = steps > 20 and self._random.random() < 0.08
        self._add(log, "user", {"content": self._words(30)})
        for _ in range(steps - LOOP_STEPS * is_stuck):
            if self._left > 0:
                delegates = not log.agent and self._random.random() < 0.02
                self._take(log, self._delegation() if delegates else self._step(log.cwd))
        for _ in range(LOOP_STEPS * is_stuck):
            self._take(log, Step.failure("cargo build", "error: could not compile `app`"))
        self._respond(log, {"type": "text", "text": self._words(60)}, "end_turn")
        log.path.parent.mkdir(parents=True, exist_ok=True)
        log.path.write_bytes(b"".join(log.lines))

    def _take(self, log: Transcript, step: Step) -> None:
        call = self._id("toolu_01")
        block = {"type": "tool_use", "id": call, "name": step.tool, "input": step.args}
        self._respond(log, block, "tool_use")
        if isinstance(step.detail, dict) and (agent := step.detail.get("agentId")):
            path = log.path.with_suffix("") / "subagents" / f"agent-{agent}.jsonl"
            model = self._random.choice(MODELS)
            child = Transcript(path, log.cwd, log.session, log.now, model, agent)
            self._work(child)
            log.now = child.now
        result = {"tool_use_id": call, "type": "tool_result", "content": step.output}
        message = {"content": [{**result, "is_error": step.failed}]}
        self._add(log, "user", message, toolUseResult=step.detail)
        log.fresh = 100 + len(step.output) // 4
        self.totals["tool_calls"] += 1

    def _respond(self, log: Transcript, last: Json, stop_reason: str) -> None:
        blocks = [last]
        if self._random.random() < 0.4:
            blocks.insert(0, {"type": "text", "text": self._words(25)})
        if self._random.random() < 0.5:
            signature = base64.b64encode(self._random.randbytes(450)).decode()
            thought = {"type": "thinking", "thinking": self._words(80), "signature": signature}
            blocks.insert(0, thought)
        fresh, output = self._random.randrange(1, 12), len(json.dumps(blocks)) // 4
        lifetime, kind = ("5m", "cache_write") if log.agent else ("1h", "cache_write_long")
        self.totals.update({kind: log.fresh}, input=fresh, cache_read=log.cached, output=output)
        self.totals["model_calls"] += 1
        usage = {
            "input_tokens": fresh,
            "cache_creation_input_tokens": log.fresh,
            "cache_read_input_tokens": log.cached,
            "output_tokens": output,
            "service_tier": "standard",
            "cache_creation": {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 0}
            | {f"ephemeral_{lifetime}_input_tokens": log.fresh},
        }
        head = {"model": log.model, "id": self._id("msg_01"), "type": "message"}
        request = self._id("req_01")
        for block in blocks:
            stop = {"stop_reason": stop_reason if block is last else None, "stop_sequence": None}
            message = {**head, "content": [block], **stop, "usage": usage}
            self._add(log, "assistant", message, requestId=request)
        log.cached = log.cached + log.fresh if log.cached + log.fresh < CONTEXT_LIMIT else 20_000

    def _add(self, log: Transcript, role: str, message: Json, **more: object) -> None:
        log.now += timedelta(milliseconds=self._random.randrange(200, 6000))
        parent, log.parent = log.parent, self._uuid()
        line = {
            "parentUuid": parent,
            "isSidechain": bool(log.agent),
            "userType": "external",
            "cwd": log.cwd,
            "sessionId": log.session,
            "version": "2.1.200",
            "gitBranch": "main",
            **({"agentId": log.agent} if log.agent else {}),
            "type": role,
            "message": {"role": role, **message},
            **more,
            "uuid": log.parent,
            "timestamp": log.now.isoformat(timespec="milliseconds") + "Z",
        }
        log.lines.append(
            f"{json.dumps(line, separators=(',', ':'), ensure_ascii=False)}\n".encode()
        )
        self._left -= len(log.lines[-1])

    def _step(self, cwd: str) -> Step:
        path = f"{cwd}/src/{self._name()}.rs"
        [tool] = self._random.choices(["Read", "Bash", "Edit", "Grep"], [35, 35, 20, 10])
        if tool == "Read":
            text = self._text(60)
            file = {"filePath": path, "content": text}
            return Step(tool, {"file_path": path}, text, {"type": "text", "file": file})
        if tool == "Edit":
            old, new, whole = self._text(5), self._text(6), self._text(80)
            edit = {"filePath": path, "oldString": old, "newString": new, "originalFile": whole}
            args = {"file_path": path, "old_string": old, "new_string": new}
            return Step(tool, args, f"Updated {path}.", edit)
        text, command = self._text(12), f"cargo test {self._name()}"
        if tool == "Grep":
            args = {"pattern": self._words(2), "path": cwd}
            return Step(tool, args, text, {"mode": "content", "content": text})
        if self._random.random() < 0.15:
            return Step.failure(command, text)
        streams = {"stdout": text, "stderr": "", "interrupted": False}
        return Step(tool, {"command": command}, text, streams)

    def _delegation(self) -> Step:
        args = {"subagent_type": "Explore", "prompt": self._words(60)}
        detail = {"status": "completed", "agentId": self._id("a")}
        return Step("Agent", args, self._words(150), detail)

    def _text(self, median_lines: int) -> str:
        count = min(1000, 1 + int(median_lines * self._random.lognormvariate(0, 1.1)))
        return "\n".join(self._random.choices(self._code, k=count))

    def _code_line(self) -> str:
        comment = f" // → {self._words(4)}" if self._random.random() < 0.1 else ""
        name = self._name(999)
        return f'    let {name} = {self._words(1)}.get("{self._words(1)}")?;{comment}'

    def _name(self, variants: int = 60) -> str:
        return f"{self._words(1)}_{self._random.randrange(variants)}"

    def _words(self, count: int) -> str:
        return " ".join(self._random.choices(WORDS, k=count))

    def _id(self, prefix: str) -> str:
        return prefix + self._random.randbytes(12).hex()

    def _uuid(self) -> str:
        return str(uuid.UUID(int=self._random.getrandbits(128), version=4))
