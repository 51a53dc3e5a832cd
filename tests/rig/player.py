"""Plays a script: each request gets its agent's next step, whatever the last result was."""

import json
import threading
from collections import Counter
from dataclasses import asdict, dataclass, replace
from http import HTTPStatus
from pathlib import Path

from .actions import WAIT_TOOL, UnplayableError, blank, blank_object, calls_for
from .reply import Call, Reply, Usage
from .request import MAIN_AGENT, Request
from .script import Json

CAP_REACHED = "MOCK_CAP_REACHED"
_DEFAULT_CAP = 60
_ENDINGS_OFFERED = 3
_DEFAULT_USAGE = {"input": 1000, "output": 50}


@dataclass(frozen=True)
class Exchange:
    """A request and the reply that it got."""

    request: Request
    reply: Reply


class Player:
    """Keeps each agent's place in a script, every exchange so far, and the bodies `sent`."""

    def __init__(self, script: Json, project: Path = Path(), log: Path | None = None) -> None:
        """Play `script` with its paths under `project`, and append each exchange to `log`."""
        self.exchanges: list[Exchange] = []
        self.sent: list[str] = []
        self._script = script
        self._project = project
        self._log = log
        self._plans: dict[str, Json] = {MAIN_AGENT: script, **script.get("agents", {})}
        self._turns: Counter[str] = Counter()
        self._lock = threading.Lock()

    def answer(self, request: Request) -> Reply:
        """Reply to a request. Side requests do not advance the script."""
        with self._lock:
            agent = MAIN_AGENT if self._script.get("in_text") else request.agent
            step = self._next_step(agent, request) if agent else self._side_step(request)
            reply = self._play(step, request)
            exchange = Exchange(request, reply)
            self.exchanges.append(exchange)
            if self._log:
                with self._log.open("a") as log:
                    print(json.dumps({"agent": agent, **asdict(exchange)}), file=log)
        return reply

    def _next_step(self, agent: str, request: Request) -> Json:
        self._turns[agent] += 1
        past_cap = self._turns.total() - self._script.get("cap", _DEFAULT_CAP)
        if past_cap >= 0:  # Offer a clean ending, then refuse a host that keeps asking.
            status = HTTPStatus.OK if past_cap < _ENDINGS_OFFERED else HTTPStatus.BAD_REQUEST
            return {"text": CAP_REACHED, "status": status}
        plan, turn = self._plans.get(agent, {}), self._turns[agent]
        can_wait = WAIT_TOOL in request.tools
        steps = [step for step in plan.get("steps", []) if can_wait or not step.get("wait")]
        at = turn - 1
        if at >= len(steps):
            if "loop_from" not in plan:
                return {"text": "Done."}
            start = plan["loop_from"]
            at = start + (at - start) % (len(steps) - start)
        step: Json = json.loads(json.dumps(steps[at]).replace("{n}", str(turn)))
        return step

    def _side_step(self, request: Request) -> Json:
        if request.is_compaction:
            return {"text": "## Objective\n- Mock summary"}
        if request.answer_schema:
            return {"text": json.dumps(blank(request.answer_schema))}
        return {"text": self._script.get("side_text", "Mock summary")}

    def _play(self, step: Json, request: Request) -> Reply:
        try:
            text, calls = step.get("text"), calls_for(step, request, self._project)
        except UnplayableError as error:
            text, calls = f"MOCK_SCRIPT_ERROR: {error}", []
        # A Gemini CLI subagent has to end with this call instead of plain text.
        ending = request.tools.get("complete_task")
        if ending and not calls and request.agent not in (None, MAIN_AGENT):
            calls = [Call("complete_task", blank_object(ending.schema))]
        usage = Usage(**_DEFAULT_USAGE | self._script.get("usage", {}) | step.get("usage", {}))
        if request.api != "anthropic":  # The others report, and so bill, no cache writes here.
            usage = replace(usage, cache_write=0)
        status, delay = step.get("status", HTTPStatus.OK), step.get("delay", 0)
        headers = self._script.get("headers", {}) | step.get("headers", {})
        return Reply(text, calls, usage, status, delay, headers)
