"""Pydantic AI: `Agent(…, capabilities=[Checkrein()])`."""

from dataclasses import dataclass
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import ApprovalRequired, CallDeferred
from pydantic_ai.messages import (
    ModelRequest,
    ModelResponse,
    TextPart,
    ToolCallPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.tools import ToolDefinition

from . import _adapter
from ._call import Call, Refusal
from ._context import speaker
from ._errors import Stopped
from ._run import Run

__all__ = ["Checkrein"]


@dataclass
class Checkrein(AbstractCapability[Any]):
    """Governs an agent by the current run. A stop is its output, or is raised if that is typed."""

    async def wrap_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, handler: Any
    ) -> ModelResponse:
        """Ask the model, unless the run is over."""
        _adapter.converse(ctx.prompt)
        run, parameters = speaker(_name(ctx)), request_context.model_request_parameters
        try:
            if note := await run._off_loop(_adapter.turn, run):
                noted = ModelRequest([UserPromptPart(note)])
                request_context.messages = [*request_context.messages, noted]
            response: ModelResponse = await run._await_model(handler(request_context))
        except Stopped as stop:
            if not parameters.allow_text_output or parameters.output_object:
                raise
            return ModelResponse([TextPart(str(stop))])
        await run._off_loop(_count, run, response)
        endings = {tool.name for tool in parameters.output_tools}
        if all(call.tool_name in endings for call in response.tool_calls):
            answer = response.tool_calls[0].args if response.tool_calls else response.text
            if objection := await run._off_loop(_adapter.objection_to, run, answer):
                ctx.enqueue(objection)
        return response

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        handler: Any,
    ) -> Any:
        """Run the tool if it may run."""
        _adapter.converse(ctx.prompt)
        step = _adapter.call_of(call.tool_name, args, call.tool_call_id, _name(ctx))
        try:
            pauses = (ApprovalRequired, CallDeferred)
            result = await _admit(step, ctx) or await step._ado(lambda: handler(args), pauses)
        except Stopped as stop:
            return stop.hand_back.headline
        if isinstance(result, Refusal):
            return str(result)
        return await step._run._off_loop(step._deliver, result, result)

    async def on_tool_validate_error(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: Any,
        error: Exception,
    ) -> dict[str, Any]:
        """Count a call with invalid arguments as a failed step."""
        _adapter.converse(ctx.prompt)
        step = _adapter.call_of(call.tool_name, args, call.tool_call_id, _name(ctx))
        step._deliver(None, str(error), failed=True)
        raise error


def _name(ctx: RunContext[Any]) -> str | None:
    return ctx.agent.name if ctx.agent else None


async def _admit(call: Call, ctx: RunContext[Any]) -> Refusal | None:
    if call._run._tree.approver:
        return await call._aadmit()
    verdict = await call._run._off_loop(call.ask)
    if verdict.kind == "ask" and not ctx.tool_call_approved:
        raise ApprovalRequired({"checkrein": verdict.words})
    return await call._run._off_loop(call._settle, verdict, True)


def _count(run: Run, response: ModelResponse) -> None:
    usage = response.usage
    cache = (usage.cache_read_tokens, usage.cache_write_tokens, usage.cache_write_1h_tokens)
    _adapter.used(run, response.model_name, usage.input_tokens, usage.output_tokens, *cache)
    run.words(response.text or "")
