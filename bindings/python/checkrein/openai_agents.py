"""The OpenAI Agents SDK: import `Runner` from here in place of the SDK's."""

import copy
import dataclasses
import functools
import inspect
import itertools
import json
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, ParamSpec, TypeVar, cast

import agents
from agents import (
    Agent,
    FunctionTool,
    ItemHelpers,
    Model,
    ModelProvider,
    ModelResponse,
    ModelSettings,
    RunConfig,
    RunContextWrapper,
    Tool,
    ToolApprovalItem,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
    Usage,
)
from agents.tool import _DEFAULT_FAILURE_HANDLED_ATTR
from agents.tool_context import ToolContext
from agents.util._approvals import evaluate_function_tool_approval
from openai.types.responses import (
    Response,
    ResponseCompletedEvent,
    ResponseOutputMessage,
    ResponseOutputText,
    ResponseTextDeltaEvent,
)

from . import _adapter
from ._call import Call, Refusal
from ._context import current, speaker
from ._errors import Stopped
from ._run import Run

__all__ = ["Runner"]

P = ParamSpec("P")
T = TypeVar("T")

# The items of a response that the runner has to answer.
_CALLS = ("function_call", "mcp_approval_request")
_UNGUARDED_CALLS = (
    "custom_tool_call",
    "computer_call",
    "shell_call",
    "local_shell_call",
    "apply_patch_call",
)
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


def _governing(start: Callable[P, T]) -> Callable[P, T]:
    signature = inspect.signature(start)

    @functools.wraps(start)
    def governed(*args: P.args, **kwargs: P.kwargs) -> T:
        current()  # With no run open, fail before the agent is changed.
        given = signature.bind(*args, **kwargs).arguments
        _govern(given["starting_agent"])
        config = given.get("run_config") or {}
        config = RunConfig(**config) if isinstance(config, dict) else copy.copy(config)
        config.model = _metered(config.model)
        config.model_provider = _Provider(config.model_provider)
        kwargs["run_config"] = config
        # A coroutine may be run as a task, with a context of its own.
        if inspect.iscoroutinefunction(start):
            return cast(T, _in_conversation(given["input"], lambda: start(*args, **kwargs)))
        _converse(given["input"])
        return start(*args, **kwargs)

    return governed


async def _in_conversation(given: object, start: Callable[[], Any]) -> Any:
    _converse(given)
    return await start()


def _converse(given: object) -> None:
    items = given if isinstance(given, list) else [{"role": "user", "content": given}]
    prompts = (it["content"] for it in items if isinstance(it, dict) and it.get("role") == "user")
    _adapter.converse(None if isinstance(given, agents.RunState) else next(prompts, None))


class Runner:
    """The SDK's `Runner`, governed by the current run. It changes its agents in place.

    A stop is the final output, or is raised if that is typed.
    """

    run = staticmethod(_governing(agents.Runner.run))
    run_sync = staticmethod(_governing(agents.Runner.run_sync))
    run_streamed = staticmethod(_governing(agents.Runner.run_streamed))


def _govern(agent: Agent[Any], seen: set[int] | None = None) -> Agent[Any]:
    """Govern an agent and those that it hands off to. The SDK has no run-wide guard for tools."""
    seen = seen or set()
    if id(agent) in seen:
        return agent
    seen.add(id(agent))
    agent.model = _metered(agent.model)

    async def governed_tools(run_context: RunContextWrapper[Any]) -> list[Tool]:
        tools = await type(agent).get_all_tools(agent, run_context)
        return [_govern_tool(tool, agent.name) for tool in tools]

    agent.get_all_tools = governed_tools  # type: ignore[method-assign]
    for handoff in agent.handoffs:
        if isinstance(handoff, Agent):
            _govern(handoff, seen)
        elif not isinstance(handoff.on_invoke_handoff, _HandOff):
            handoff.on_invoke_handoff = _HandOff(handoff.on_invoke_handoff)
    return agent


@dataclasses.dataclass
class _HandOff:
    """Governs the agent that a `Handoff` chooses."""

    choose: Callable[[RunContextWrapper[Any], str], Awaitable[Agent[Any]]]

    async def __call__(self, context: RunContextWrapper[Any], arguments: str) -> Agent[Any]:
        return _govern(await self.choose(context, arguments))


def _govern_tool(tool: Tool, agent: str) -> Tool:
    run = speaker(agent)
    if not isinstance(tool, FunctionTool):
        run.caveat(f"`{tool.name}` is not a function tool, so no rule can refuse its calls.")
        return tool
    if tool._agent_instance is not None:
        _govern(tool._agent_instance)
    if (resolve := tool._resolve_agent_tool_run_config) and resolve(None):
        run.caveat(f"`{tool.name}` has its own `run_config`; a model named there is not counted.")

    def call_of(context: ToolContext[Any]) -> Call:
        return _adapter.call_of(tool.name, context.tool_arguments, context.tool_call_id, agent)

    async def needs_approval(context: RunContextWrapper[Any], args: Any, id: str) -> bool:
        try:
            verdict = await run._off_loop(_adapter.call_of(tool.name, args, id, agent).ask)
        except Stopped:
            return False
        if verdict.kind != "proceed":
            return verdict.kind == "ask"
        own = await evaluate_function_tool_approval(tool, context, json.dumps(args), id)
        return own.outcome != "invoke"

    async def guardrail(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        call = call_of(data.context)
        try:
            if run._tree.approver is None and _is_approved(data):
                refusal = call._settle(await run._off_loop(call.ask), True)
            else:
                refusal = await call._aadmit()
        except Stopped as stop:
            refusal = Refusal(stop.hand_back.headline)
        if refusal is None:
            return ToolGuardrailFunctionOutput.allow()
        return ToolGuardrailFunctionOutput.reject_content(str(refusal))

    async def invoke(context: ToolContext[Any], arguments: str) -> Any:
        call = call_of(context)
        try:
            result = await call._ado(lambda: tool.on_invoke_tool(context, arguments))
        except Stopped as stop:
            return stop.hand_back.headline
        if call._subagent and any(id == call._subagent._id for id, _ in run._tree.held):
            return result  # Its agent waits for a person, and it will be invoked again.
        failed = getattr(context, _DEFAULT_FAILURE_HANDLED_ATTR, False)
        return await run._off_loop(call._deliver, result, result, failed)

    governed = copy.copy(tool)
    governed.on_invoke_tool = invoke
    rules = ToolInputGuardrail[Any](guardrail, "checkrein")
    governed.tool_input_guardrails = [*(tool.tool_input_guardrails or []), rules]
    if run.briefing and run._tree.approver is None:
        governed.needs_approval = needs_approval
    return governed


def _is_approved(data: ToolInputGuardrailData) -> bool:
    context: Any = data.context
    name, id, namespace = context.tool_name, context.tool_call_id, context.tool_namespace
    item = ToolApprovalItem(data.agent, context.tool_call, tool_name=name, tool_namespace=namespace)
    status = context.get_approval_status(
        name, id, tool_namespace=namespace, current_invocation=item
    )
    return status is True


def _metered(model: str | Model | None) -> str | Model | None:
    """Wrap a model. One that is given by name is wrapped by its provider."""
    return _Model(model) if isinstance(model, Model) and not isinstance(model, _Model) else model


class _Provider(ModelProvider):
    def __init__(self, inner: ModelProvider) -> None:
        self._inner: ModelProvider = inner._inner if isinstance(inner, _Provider) else inner

    def get_model(self, model_name: str | None) -> Model:
        return _Model(self._inner.get_model(model_name))

    async def aclose(self) -> None:
        await self._inner.aclose()


class _Model(Model):
    """The agent's own model, asked only while the run goes on, and counted."""

    def __init__(self, inner: Model) -> None:
        self._inner = inner

    def get_default_model_settings(self) -> ModelSettings | None:
        return self._inner.get_default_model_settings()

    def _get_request_settings(self, settings: ModelSettings, **options: Any) -> ModelSettings:
        return self._inner._get_request_settings(settings, **options)

    def get_retry_advice(self, request: Any) -> Any:
        return self._inner.get_retry_advice(request)

    async def _cleanup_on_run_end(self, owner: object) -> None:
        await self._inner._cleanup_on_run_end(owner)

    async def close(self) -> None:
        await self._inner.close()

    async def get_response(self, *args: Any, **kwargs: Any) -> ModelResponse:
        run, request = speaker(), _request(args, kwargs)
        try:
            await run._off_loop(_take_turn, run, request)
            response = await run._await_model(self._inner.get_response(**request))
        except Stopped as stop:
            return ModelResponse([_ending(stop, request)], Usage(), None)
        if await run._off_loop(self._is_sent_back, run, request, response):
            response.end_turn = False
        return response

    async def stream_response(self, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        run, request = speaker(), _request(args, kwargs)
        if request["model_settings"].include_usage is None:
            settings = dataclasses.replace(request["model_settings"], include_usage=True)
            request["model_settings"] = settings
        try:
            await run._off_loop(_take_turn, run, request)
            events: Any = self._inner.stream_response(**request)
            try:
                while event := await run._await_model(anext(events, None)):
                    if event.type in _LAST_EVENTS and await run._off_loop(
                        self._is_sent_back, run, request, event.response
                    ):
                        event = self.with_turn_decision(event, end_turn=False)
                    yield event
            finally:
                if hasattr(events, "aclose"):
                    await events.aclose()
        except Stopped as stop:
            message = _ending(stop, request)
            yield ResponseTextDeltaEvent.model_construct(
                type="response.output_text.delta", item_id=message.id, delta=str(stop)
            )
            response = Response.model_construct(id=None, output=[message], usage=None)
            yield ResponseCompletedEvent(
                type="response.completed", response=response, sequence_number=0
            )

    def _is_sent_back(self, run: Run, request: dict[str, Any], response: Any) -> bool:
        """Count a response. If it is the final answer, offer it."""
        usage = response.usage or Usage()
        cache = usage.input_tokens_details
        _adapter.used(
            run,
            getattr(response, "model", None) or getattr(self._inner, "model", None),
            usage.input_tokens,
            usage.output_tokens,
            getattr(cache, "cached_tokens", None) or 0,
            getattr(cache, "cache_write_tokens", None) or 0,
        )
        words = "".join(ItemHelpers.extract_text(item) or "" for item in response.output)
        run.words(words)
        calls = [item for item in response.output if item.type in _CALLS + _UNGUARDED_CALLS]
        handoffs = {handoff.tool_name for handoff in request["handoffs"]}
        for item in calls:
            if getattr(item, "name", None) in handoffs:  # Its "transfer" moves no money.
                run.call(item.name, item.arguments, effect="read")._deliver(None, None)
        objection = None if calls else _adapter.objection_to(run, words)
        run._note(objection)
        return objection is not None


def _request(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    names = "system_instructions input model_settings tools output_schema handoffs tracing"
    return dict(zip(names.split(), args, strict=False)) | kwargs


def _take_turn(run: Run, request: dict[str, Any]) -> None:
    items: list[Any] = request["input"] if isinstance(request["input"], list) else []
    _count_unguarded(run, items)
    if note := _adapter.turn(run):
        items = ItemHelpers.input_to_new_input_list(request["input"])
        request["input"] = [*items, {"role": "user", "content": note}]


def _count_unguarded(run: Run, items: list[dict[str, Any]]) -> None:
    """Count the last turn's calls that met no guardrail, now that they have results."""
    results = itertools.takewhile(lambda it: it.get("type", "").endswith("_output"), items[::-1])
    for result in reversed(list(results)):
        kind, id = result["type"].removesuffix("_output"), result.get("call_id")
        if kind in _UNGUARDED_CALLS:
            asked = next((it for it in items if it.get("call_id") == id and it is not result), {})
            args = asked.get("action") or asked.get("operation") or asked.get("input")
            tool = asked.get("name", kind.removesuffix("_call"))
            run.call(tool, args, id=id)._deliver(None, result.get("output"))


def _ending(stop: Stopped, request: dict[str, Any]) -> ResponseOutputMessage:
    """Make the hand-back the model's last message. No value is made up for a typed output."""
    if request["output_schema"] and not request["output_schema"].is_plain_text():
        raise stop
    text = ResponseOutputText(type="output_text", text=str(stop), annotations=[])
    id = f"msg_{uuid.uuid4().hex}"
    return ResponseOutputMessage(
        id=id, type="message", role="assistant", status="completed", content=[text]
    )
