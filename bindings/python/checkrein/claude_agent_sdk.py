"""The Claude Agent SDK: import `query` from here in place of the SDK's."""

import dataclasses
from collections import Counter
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import aclosing
from typing import Any

import claude_agent_sdk as sdk

from . import _adapter
from ._call import Call
from ._context import speaker
from ._errors import Stopped
from ._run import Run

__all__ = ["query"]

# Each kind of token, as a message and as the last result name it.
_TOKENS = {
    "input": ("input_tokens", "inputTokens"),
    "output": ("output_tokens", "outputTokens"),
    "cache_read": ("cache_read_input_tokens", "cacheReadInputTokens"),
    "cache_write": ("cache_creation_input_tokens", "cacheCreationInputTokens"),
}
_TOOL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure")
_AGENT_EVENTS = ("Stop", "SubagentStop")


async def query(
    *,
    prompt: str | AsyncIterable[dict[str, Any]],
    options: sdk.ClaudeAgentOptions | None = None,
    transport: sdk.Transport | None = None,
) -> AsyncIterator[sdk.Message]:
    """Do as the SDK's `query`, governed by the current run. A stop is the last message's result."""
    run, options = speaker(), options or sdk.ClaudeAgentOptions()
    hooks = _Hooks(run, can_ask=options.can_use_tool is not None)
    bill = _Bill(run)
    matchers: dict[Any, list[sdk.HookMatcher]] = dict(options.hooks or {})
    for event in _TOOL_EVENTS + _AGENT_EVENTS:
        ours = sdk.HookMatcher(hooks=[hooks.answer], timeout=run.time_left, on_failure="block")
        matchers[event] = [*matchers.get(event, []), ours]
    run._guard_every_tool()
    run.turn()
    options = dataclasses.replace(options, hooks=matchers)
    messages: Any = sdk.query(prompt=prompt, options=options, transport=transport)
    async with aclosing(messages):
        while message := await run._await_model(anext(messages, None)):
            await run._off_loop(bill.take, message)
            await run._off_loop(hooks.take, message)
            if isinstance(message, sdk.ResultMessage) and (hand_back := run.result.hand_back):
                message = dataclasses.replace(message, result=message.result or str(hand_back))
            yield message


class _Hooks:
    """Claude Code's hook events into the run, and its verdicts back."""

    def __init__(self, run: Run, can_ask: bool) -> None:
        self._run = run
        self._can_ask = can_ask and run._tree.approver is None
        self._subagents: dict[str, Run] = {}
        self._asked: dict[str, sdk.ToolUseBlock] = {}
        self._calls: dict[str, Call] = {}

    async def answer(self, event: Any, tool_use_id: str | None, context: object) -> Any:
        name, agent = event["hook_event_name"], self._agent(event)
        try:
            if name == "PreToolUse":
                return await self._before(agent, event)
            if name in _TOOL_EVENTS:
                return await agent._off_loop(self._after, agent, event)
            answer = event.get("last_assistant_message", "")
            objection = await agent._off_loop(_adapter.objection_to, agent, answer)
            return {"decision": "block", "reason": objection} if objection else {}
        except Stopped as stop:
            refusal = _decision("deny", stop.hand_back.headline) if name == "PreToolUse" else {}
            return {"continue_": False, "stopReason": str(stop), **refusal}

    def take(self, message: sdk.Message) -> None:
        """End the calls whose result met no hook: the denied and the invalid."""
        for block in getattr(message, "content", ()):
            if isinstance(block, sdk.ToolUseBlock):
                self._asked[block.id] = block
            elif isinstance(block, sdk.ToolResultBlock):
                id, failed = block.tool_use_id, bool(block.is_error)
                asked, call = self._asked.pop(id, None), self._calls.pop(id, None)
                if call:
                    call._ended(block.content, failed)
                elif asked:  # No hook would end a loop of these, so a stop is raised.
                    call = self._run.call(asked.name, asked.input, id=id)
                    call.outcome(block.content, failed=failed)

    def _agent(self, event: dict[str, Any]) -> Run:
        if not (id := event.get("agent_id")):
            return self._run
        if id not in self._subagents:
            self._subagents[id] = self._run.subagent(event.get("agent_type") or "subagent", id=id)
        return self._subagents[id]

    async def _before(self, agent: Run, event: dict[str, Any]) -> dict[str, Any]:
        call = self._calls[event["tool_use_id"]] = _call_of(agent, event)
        if self._can_ask:
            verdict = await agent._off_loop(call.ask)
            if verdict.kind == "ask":
                return _decision("ask", verdict.words)
            refusal = call._settle(verdict, None)
        else:
            refusal = await call._aadmit()
        return {} if refusal is None else _decision("deny", refusal)

    def _after(self, agent: Run, event: dict[str, Any]) -> dict[str, Any]:
        call = self._calls.get(event["tool_use_id"]) or _call_of(agent, event)
        failed = "error" in event
        note = call.outcome(event["error" if failed else "tool_response"], failed=failed).words
        output = {"hookEventName": event["hook_event_name"], "additionalContext": note}
        return {"hookSpecificOutput": output} if note else {}


def _call_of(agent: Run, event: dict[str, Any]) -> Call:
    tool, args = event["tool_name"], dict(event["tool_input"])
    if tool == "Bash":  # A model words this anew for each run of the same command.
        args.pop("description", None)
    return agent.call(tool, args, id=event["tool_use_id"])


def _decision(decision: str, reason: str) -> dict[str, Any]:
    output = {"permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **output}}


class _Bill:
    """Counts each message as it comes, and at the end what the messages left out."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._seen: set[str | None] = set()
        self._counted: Counter[tuple[str, str]] = Counter()

    def take(self, message: sdk.Message) -> None:
        if isinstance(message, sdk.AssistantMessage):
            texts = (block.text for block in message.content if isinstance(block, sdk.TextBlock))
            self._run.words("".join(texts))
            if message.usage and message.message_id not in self._seen:
                self._seen.add(message.message_id)
                usage = message.usage
                tokens = {kind: usage.get(name) or 0 for kind, (name, _) in _TOKENS.items()}
                self._count(message.model, tokens)
        elif isinstance(message, sdk.ResultMessage):
            totals: Any = message.model_usage or {}
            for label, total in totals.items():
                model = label.partition("[")[0]  # As in `claude-sonnet-5[1m]`.
                rest = {
                    kind: max(total.get(name, 0) - self._counted[model, kind], 0)
                    for kind, (_, name) in _TOKENS.items()
                }
                self._count(model, rest)

    def _count(self, model: str, tokens: dict[str, Any]) -> None:
        self._counted.update({(model, kind): count for kind, count in tokens.items()})
        if any(tokens.values()):
            self._run.used(model, **tokens)
