"""LangChain and LangGraph: `create_agent(…, middleware=[Checkrein()])`, or a `ToolNode`'s hook."""

import functools
from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command, interrupt

from . import _adapter
from ._call import PROCEED, Call, Refusal
from ._context import speaker
from ._errors import Stopped
from ._run import Run

__all__ = ["Checkrein"]

Request = ModelRequest[Any]
Response = ModelResponse[Any]
ToolResult = ToolMessage | Command[Any]


class Checkrein(AgentMiddleware[Any, Any, Any]):
    """Governs an agent by the current run. A stop is its last message."""

    def wrap_model_call(self, request: Request, handler: Callable[[Request], Response]) -> Response:
        """Ask the model, and again for as long as the rules send it back."""
        turns = _Turns(request)
        try:
            while noted := turns.next_request():
                turns.take(turns.run._wait_for_model(lambda: handler(noted)))
        except Stopped as stop:
            turns.messages.append(AIMessage(str(stop)))
        return ModelResponse(turns.messages, turns.structured)

    async def awrap_model_call(
        self, request: Request, handler: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        """As `wrap_model_call`."""
        turns = _Turns(request)
        try:
            while noted := await turns.run._off_loop(turns.next_request):
                await turns.run._off_loop(turns.take, await turns.run._await_model(handler(noted)))
        except Stopped as stop:
            turns.messages.append(AIMessage(str(stop)))
        return ModelResponse(turns.messages, turns.structured)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]
    ) -> ToolResult:
        """Run the tool if it may run."""
        call = _call_of(request)
        answer: ToolResult | Refusal
        try:
            refusal = _pause(call, request) if _can_pause(call) else call._admit()
            work = functools.partial(handler, request)
            answer = call._do(work, pauses=GraphBubbleUp) if refusal is None else refusal
        except Stopped as stop:
            answer = Refusal(stop.hand_back.headline)
        return _deliver(call, request, answer)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        """As `wrap_tool_call`."""
        call = _call_of(request)
        answer: ToolResult | Refusal
        try:
            refusal = _pause(call, request) if _can_pause(call) else await call._aadmit()
            work = functools.partial(handler, request)
            answer = await call._ado(work, GraphBubbleUp) if refusal is None else refusal
        except Stopped as stop:
            answer = Refusal(stop.hand_back.headline)
        return await call._run._off_loop(_deliver, call, request, answer)


class _Turns:
    """The turns of one visit to the model's node, and the messages that they add."""

    def __init__(self, request: Request) -> None:
        _converse(request.state)
        self.run = speaker(_agent_name())
        self.messages: list[BaseMessage] = []
        self.structured: object = None
        self._request = request
        self._is_over = False

    def next_request(self) -> Request | None:
        if self._is_over:
            return None
        note = _adapter.turn(self.run)
        added: list[Any] = [*self.messages, HumanMessage(note)] if note else self.messages
        return self._request.override(messages=[*self._request.messages, *added])

    def take(self, response: Response) -> None:
        self.messages += response.result
        self.structured = response.structured_response
        said = [message for message in response.result if isinstance(message, AIMessage)]
        for message in said:
            _count(self.run, message)
        objection = None
        if self.structured is not None or (said and not said[-1].tool_calls):
            answer = said[-1].text if self.structured is None else self.structured
            objection = _adapter.objection_to(self.run, answer)
        if objection:
            self.messages.append(HumanMessage(objection))
            self.structured = None
        self._is_over = not objection


def _count(run: Run, message: AIMessage) -> None:
    usage: Any = message.usage_metadata or {}
    details = usage.get("input_token_details", {})
    short, long = (details.get(f"ephemeral_{life}_input_tokens") or 0 for life in ("5m", "1h"))
    _adapter.used(
        run,
        message.response_metadata.get("model_name") or message.response_metadata.get("model"),
        usage.get("input_tokens", 0),
        usage.get("output_tokens", 0),
        details.get("cache_read") or 0,
        details.get("cache_creation") or short + long,
        long,
    )
    run.words(message.text)


def _converse(state: object) -> None:
    messages = state.get("messages", ()) if isinstance(state, dict) else ()
    _adapter.converse(next((it.content for it in messages if isinstance(it, HumanMessage)), None))


def _agent_name() -> str | None:
    name: str | None = get_config().get("metadata", {}).get("lc_agent_name")
    return name


def _call_of(request: ToolCallRequest) -> Call:
    asked = request.tool_call
    _converse(request.state)
    return _adapter.call_of(asked["name"], asked["args"], asked["id"], _agent_name())


def _can_pause(call: Call) -> bool:
    """Only a graph with a checkpointer can be resumed."""
    checkpointer = get_config().get("configurable", {}).get("__pregel_checkpointer")
    return checkpointer is not None and call._run._tree.approver is None


def _pause(call: Call, request: ToolCallRequest) -> Refusal | None:
    """Show a person any call that may not run. Resumed, the node comes here again."""
    verdict = call.ask()
    if verdict is PROCEED:
        return None
    call._hold()
    asked = request.tool_call
    shown = {"tool": asked["name"], "args": asked["args"], "message": verdict.words}
    answer = interrupt({"checkrein": verdict.kind, **shown})
    call._release()
    return call._settle(verdict, answer)


def _deliver(call: Call, request: ToolCallRequest, answer: ToolResult | Refusal) -> ToolResult:
    if isinstance(answer, Refusal):
        asked = request.tool_call
        return ToolMessage(
            str(answer), tool_call_id=asked["id"], name=asked["name"], status="error"
        )
    if isinstance(answer, ToolMessage):
        answer.content = call._deliver(answer.content, answer.content, answer.status == "error")
        return answer
    return call._deliver(answer, answer)
