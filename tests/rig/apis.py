"""Writes a reply in the shape of each model API, both whole and as a stream of events."""

import base64
import json
import struct
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass

from .reply import Call, Reply, new_id
from .script import Json

_AWS_STREAM = "application/vnd.amazon.eventstream"


@dataclass(frozen=True)
class Response:
    """The body of a response, and that of the same response streamed."""

    whole: Json
    stream: str | bytes
    stream_type: str = "text/event-stream"


def _data(events: list[Json]) -> str:
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events)


def _named(events: list[Json]) -> str:
    return "".join(f"event: {event['type']}\n{_data([event])}" for event in events)


def _aws(events: list[Json]) -> bytes:
    """Frame events, each of the form {TYPE: PAYLOAD}, as AWS's event stream."""

    def checked(data: bytes) -> bytes:
        return data + struct.pack(">I", zlib.crc32(data))

    def message(kind: str, payload: Json) -> bytes:
        headers = b"".join(
            struct.pack(f">B{len(name)}sBH", len(name), name, 7, len(value)) + value
            for name, value in [(b":event-type", kind.encode()), (b":message-type", b"event")]
        )
        rest = headers + json.dumps(payload).encode()
        return checked(checked(struct.pack(">II", len(rest) + 16, len(headers))) + rest)

    return b"".join(message(*item) for event in events for item in event.items())


def anthropic(reply: Reply, model: str) -> Response:
    """Anthropic Messages. Cache writes are of the five-minute kind."""
    usage = {
        "input_tokens": reply.usage.uncached,
        "cache_read_input_tokens": reply.usage.cached,
        "cache_creation_input_tokens": reply.usage.cache_write,
        "output_tokens": reply.usage.output,
    }
    writes = {"ephemeral_5m_input_tokens": reply.usage.cache_write, "ephemeral_1h_input_tokens": 0}
    full_usage = {**usage, "cache_creation": writes}
    blocks: list[Json] = [{"type": "text", "text": reply.text}] if reply.text else []
    blocks += [
        {"type": "tool_use", "id": f"toolu_{call.id}", "name": call.name, "input": call.args}
        for call in reply.calls
    ]
    ending = {"stop_reason": "tool_use" if reply.calls else "end_turn", "stop_sequence": None}
    head = {"id": new_id("msg_"), "type": "message", "role": "assistant", "model": model, **ending}
    opening: Json = {
        "content": [],
        "stop_reason": None,
        "usage": {**full_usage, "output_tokens": 1},
    }
    events: list[Json] = [{"type": "message_start", "message": {**head, **opening}}]
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            start, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            start = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        events += [
            {"type": "content_block_start", "index": index, "content_block": start},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    events += [{"type": "message_delta", "delta": ending, "usage": usage}, {"type": "message_stop"}]
    return Response({**head, "content": blocks, "usage": full_usage}, _named(events))


def chat(reply: Reply, model: str) -> Response:
    """OpenAI Chat Completions."""
    usage = {
        "prompt_tokens": reply.usage.input,
        "prompt_tokens_details": {"cached_tokens": reply.usage.cached},
        "completion_tokens": reply.usage.output,
        "total_tokens": reply.usage.total,
    }
    message: Json = {"role": "assistant", "content": reply.text}
    for index, call in enumerate(reply.calls):
        function = {"name": call.name, "arguments": json.dumps(call.args)}
        message.setdefault("tool_calls", []).append(
            {"index": index, "id": f"call_{call.id}", "type": "function", "function": function}
        )
    ending = {"index": 0, "finish_reason": "tool_calls" if reply.calls else "stop"}
    head = {"id": new_id("chatcmpl-"), "created": int(time.time()), "model": model}
    choice = {**ending, "message": message}
    whole = {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
    chunk = {**head, "object": "chat.completion.chunk"}
    events: list[Json] = [
        {**chunk, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {**chunk, "choices": [{**ending, "delta": {}}]},
        {**chunk, "choices": [], "usage": usage},
    ]
    return Response(whole, _data(events) + "data: [DONE]\n\n")


def _call_item(call: Call) -> Json:
    item = {"call_id": f"call_{call.id}", "name": call.name, "status": "completed"}
    if call.namespace:
        item["namespace"] = call.namespace
    if isinstance(call.args, str):
        return {**item, "type": "custom_tool_call", "id": f"ctc_{call.id}", "input": call.args}
    arguments = json.dumps(call.args)
    return {**item, "type": "function_call", "id": f"fc_{call.id}", "arguments": arguments}


def responses(reply: Reply, model: str) -> Response:
    """OpenAI Responses."""
    usage = {
        "input_tokens": reply.usage.input,
        "input_tokens_details": {"cached_tokens": reply.usage.cached},
        "output_tokens": reply.usage.output,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": reply.usage.total,
    }
    items = [_call_item(call) for call in reply.calls]
    if reply.text:
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        message = {"type": "message", "id": new_id("msg_"), "role": "assistant"}
        items.insert(0, {**message, "status": "completed", "content": content})
    created = int(time.time())
    head = {"id": new_id("resp_"), "object": "response", "created_at": created, "model": model}
    whole = {**head, "status": "completed", "output": items, "usage": usage}
    opening: Json = {**head, "status": "in_progress", "output": [], "usage": None}
    events: list[Json] = [{"type": "response.created", "response": opening}]
    for index, item in enumerate(items):
        streamed = item.keys() & {"content", "arguments", "input"}
        empty = {key: type(item[key])() for key in streamed}
        added: Json = {**item, **empty, "status": "in_progress"}
        events.append({"type": "response.output_item.added", "output_index": index, "item": added})
        at = {"output_index": index, "item_id": item["id"]}
        if item["type"] == "message":
            delta = {**at, "content_index": 0, "delta": reply.text}
            events.append({"type": "response.output_text.delta", **delta})
        elif item["type"] == "function_call":
            delta = {**at, "delta": item["arguments"]}
            events.append({"type": "response.function_call_arguments.delta", **delta})
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    events.append({"type": "response.completed", "response": whole})
    return Response(whole, _named([{**e, "sequence_number": n} for n, e in enumerate(events)]))


def gemini(reply: Reply, model: str) -> Response:
    """Gemini generateContent."""
    parts: list[Json] = [{"text": reply.text}] if reply.text else []
    parts += [{"functionCall": {"name": call.name, "args": call.args}} for call in reply.calls]
    content = {"role": "model", "parts": parts}
    whole = {
        "candidates": [{"index": 0, "content": content, "finishReason": "STOP"}],
        "modelVersion": model,
        "responseId": new_id(),
        "usageMetadata": {
            "promptTokenCount": reply.usage.input,
            "cachedContentTokenCount": reply.usage.cached,
            "candidatesTokenCount": reply.usage.output,
            "totalTokenCount": reply.usage.total,
        },
    }
    return Response(whole, _data([whole]))


def interactions(reply: Reply, model: str) -> Response:
    """Gemini Interactions."""
    said = {"type": "text", "text": reply.text}
    steps: list[Json] = [{"type": "model_output", "content": [said]}] if reply.text else []
    steps += [
        {"type": "function_call", "id": call.id, "name": call.name, "arguments": call.args}
        for call in reply.calls
    ]
    usage = {
        "total_input_tokens": reply.usage.input,
        "total_cached_tokens": reply.usage.cached,
        "total_output_tokens": reply.usage.output,
    }
    head = {"id": new_id("v1_"), "object": "interaction", "model": model, "status": "in_progress"}
    end = {**head, "status": "requires_action" if reply.calls else "completed", "usage": usage}
    events: list[Json] = [{"event_type": "interaction.created", "interaction": head}]
    for index, step in enumerate(steps):
        start, delta = {"type": step["type"]}, said
        if step["type"] == "function_call":
            start = {**step, "arguments": {}}
            delta = {"type": "arguments_delta", "arguments": json.dumps(step["arguments"])}
        events += [
            {"event_type": "step.start", "index": index, "step": start},
            {"event_type": "step.delta", "index": index, "delta": delta},
            {"event_type": "step.stop", "index": index},
        ]
    events.append({"event_type": "interaction.completed", "interaction": end})
    return Response({**end, "steps": steps}, _data(events) + "event: done\ndata: [DONE]\n\n")


def converse(reply: Reply, _: str) -> Response:
    """Bedrock Converse."""
    blocks: list[Json] = [{"text": reply.text}] if reply.text else []
    blocks += [
        {"toolUse": {"toolUseId": call.id, "name": call.name, "input": call.args}}
        for call in reply.calls
    ]
    usage = {
        "inputTokens": reply.usage.uncached,
        "cacheReadInputTokens": reply.usage.cached,
        "outputTokens": reply.usage.output,
        "totalTokens": reply.usage.total,
    }
    ending = {"stopReason": "tool_use" if reply.calls else "end_turn"}
    bill = {"usage": usage, "metrics": {"latencyMs": 1}}
    events: list[Json] = [{"messageStart": {"role": "assistant"}}]
    for index, block in enumerate(blocks):
        at, delta = {"contentBlockIndex": index}, block
        if call := block.get("toolUse"):
            start = {"toolUse": {"toolUseId": call["toolUseId"], "name": call["name"]}}
            events.append({"contentBlockStart": {**at, "start": start}})
            delta = {"toolUse": {"input": json.dumps(call["input"])}}
        events += [{"contentBlockDelta": {**at, "delta": delta}}, {"contentBlockStop": at}]
    events += [{"messageStop": ending}, {"metadata": bill}]
    whole = {"output": {"message": {"role": "assistant", "content": blocks}}, **ending, **bill}
    return Response(whole, _aws(events), _AWS_STREAM)


def invoke(reply: Reply, model: str) -> Response:
    """Bedrock InvokeModel, for one of Anthropic's models."""
    inner = anthropic(reply, model)
    lines = [line.partition("data: ")[2] for line in str(inner.stream).splitlines()]
    chunks = [{"bytes": base64.b64encode(line.encode()).decode()} for line in lines if line]
    return Response(inner.whole, _aws([{"chunk": chunk} for chunk in chunks]), _AWS_STREAM)


def ollama(reply: Reply, model: str) -> Response:
    """Ollama's own chat."""
    calls = [{"function": {"name": call.name, "arguments": call.args}} for call in reply.calls]
    silent = {"model": model, "message": {"role": "assistant", "content": ""}, "done": False}
    said = {"message": {"role": "assistant", "content": reply.text or "", "tool_calls": calls}}
    end = {"done": True, "prompt_eval_count": reply.usage.input, "eval_count": reply.usage.output}
    lines = "".join(f"{json.dumps(silent | line)}\n" for line in (said, end))
    return Response(silent | said | end, lines, "application/x-ndjson")


# The API that a path with each ending belongs to.
ROUTES: dict[str, Callable[[Reply, str], Response]] = {
    "/messages": anthropic,
    "/chat/completions": chat,
    "/responses": responses,
    ":generateContent": gemini,
    ":streamGenerateContent": gemini,
    "/interactions": interactions,
    "/converse": converse,
    "/converse-stream": converse,
    "/invoke": invoke,
    "/invoke-with-response-stream": invoke,
    "/api/chat": ollama,
}
