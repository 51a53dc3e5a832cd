"""A `while True` agent on an official SDK, which knows nothing of checkrein.

Usage: agent.py API MODE…, where each mode is `whole`, `streamed` or `typed`, and is one task.
"""

import json
import subprocess
import sys
from collections import defaultdict

TASK = "Do the task."
SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}}
TOOL = {"name": "bash", "parameters": SCHEMA}
CAP = 200


def bash(command):
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    return done.stdout + done.stderr


def chat(mode):
    from openai import OpenAI

    client, messages = OpenAI(), [{"role": "user", "content": TASK}]
    ask = {"model": "mock", "max_tokens": CAP, "tools": [{"type": "function", "function": TOOL}]}
    if mode == "typed":
        ask["response_format"] = {"type": "json_object"}
    while True:
        if mode == "streamed":
            with client.chat.completions.stream(messages=messages, **ask) as stream:
                message = stream.until_done().current_completion_snapshot.choices[0].message
        else:
            message = client.chat.completions.create(messages=messages, **ask).choices[0].message
        if not message.tool_calls:
            return message.content
        messages.append(message.model_dump(exclude_none=True))
        for call in message.tool_calls:
            result = bash(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def responses(mode):
    from openai import OpenAI

    client, items = OpenAI(), [{"role": "user", "content": TASK}]
    ask = {"model": "mock", "max_output_tokens": CAP, "tools": [{"type": "function", **TOOL}]}
    if mode == "typed":
        ask["text"] = {"format": {"type": "json_schema", "name": "answer", "schema": SCHEMA}}
    while True:
        if mode == "streamed":
            *_, last = client.responses.create(input=items, stream=True, **ask)
            response = last.response
        else:
            response = client.responses.create(input=items, **ask)
        calls = [item for item in response.output if item.type == "function_call"]
        if not calls:
            return response.output_text
        items += response.output
        for call in calls:
            result = bash(**json.loads(call.arguments))
            items.append(
                {"type": "function_call_output", "call_id": call.call_id, "output": result}
            )


def anthropic(mode, client="Anthropic"):
    import anthropic

    client, messages = getattr(anthropic, client)(), [{"role": "user", "content": TASK}]
    ask = {"model": "mock", "max_tokens": CAP, "tools": [{"name": "bash", "input_schema": SCHEMA}]}
    if mode == "typed":
        ask["output_config"] = {"format": {"type": "json_schema", "schema": SCHEMA}}
    while True:
        if mode == "streamed":
            with client.messages.stream(messages=messages, **ask) as stream:
                blocks = stream.get_final_message().content
        else:
            blocks = client.messages.create(messages=messages, **ask).content
        results = [
            {"type": "tool_result", "tool_use_id": block.id, "content": bash(**block.input)}
            for block in blocks
            if block.type == "tool_use"
        ]
        if not results:
            return "".join(block.text for block in blocks)
        messages += [{"role": "assistant", "content": blocks}, {"role": "user", "content": results}]


def gemini(mode):
    from google import genai
    from google.genai.types import Part

    client, contents = genai.Client(), [{"role": "user", "parts": [{"text": TASK}]}]
    config = {"max_output_tokens": CAP, "tools": [{"function_declarations": [TOOL]}]}
    if mode == "typed":
        config |= {"response_mime_type": "application/json", "response_json_schema": SCHEMA}
    while True:
        ask = {"model": "mock", "contents": contents, "config": config}
        if mode == "streamed":
            chunks = client.models.generate_content_stream(**ask)
        else:
            chunks = [client.models.generate_content(**ask)]
        parts = [part for chunk in chunks for part in chunk.parts or []]
        results = [
            Part.from_function_response(name=call.name, response={"output": bash(**call.args)})
            for part in parts
            if (call := part.function_call)
        ]
        if not results:
            return "".join(part.text for part in parts)
        contents += [{"role": "model", "parts": parts}, {"role": "user", "parts": results}]


def invoke(mode):
    return anthropic(mode, "AnthropicBedrock")


def interactions(mode):
    from google import genai

    client, news = genai.Client(), {"input": TASK}
    ask = {"model": "mock", "tools": [{"type": "function", **TOOL}]}
    ask["generation_config"] = {"max_output_tokens": CAP}
    if mode == "typed":
        ask["response_format"] = {"type": "text", "mime_type": "application/json"}
    while True:
        if mode == "streamed":
            steps, pieces = {}, defaultdict(str)
            for event in client.interactions.create(stream=True, **news, **ask):
                if event.event_type == "step.start":
                    assert steps.setdefault(event.index, event.step) is event.step
                elif event.event_type == "step.delta":
                    pieces[event.index] += getattr(event.delta, "text", "") or event.delta.arguments
                elif event.event_type == "interaction.completed":
                    done = event.interaction
            calls = {at: step for at, step in steps.items() if step.type == "function_call"}
            calls = [(call.id, json.loads(pieces[at])) for at, call in calls.items()]
            text = "".join(pieces.values())
        else:
            done = client.interactions.create(**news, **ask)
            calls = [step for step in done.steps if step.type == "function_call"]
            calls, text = [(call.id, call.arguments) for call in calls], done.output_text
        if not calls:
            return text
        results = [
            {"type": "function_result", "call_id": call, "result": bash(**args)}
            for call, args in calls
        ]
        news = {"previous_interaction_id": done.id, "input": results}


def blocks_in(stream):
    starts, pieces = {}, defaultdict(str)
    for event in stream:
        if start := event.get("contentBlockStart"):
            starts[start["contentBlockIndex"]] = start["start"]["toolUse"]
        elif piece := event.get("contentBlockDelta"):
            delta = piece["delta"]
            pieces[piece["contentBlockIndex"]] += delta.get("text") or delta["toolUse"]["input"]
    return [
        {"toolUse": {**starts[at], "input": json.loads(text)}} if at in starts else {"text": text}
        for at, text in pieces.items()
    ]


def converse(mode):
    import boto3
    from botocore import UNSIGNED
    from botocore.config import Config

    # It sends an API key only over HTTPS.
    client = boto3.client("bedrock-runtime", config=Config(signature_version=UNSIGNED))
    messages = [{"role": "user", "content": [{"text": TASK}]}]
    tools = {"tools": [{"toolSpec": {"name": "bash", "inputSchema": {"json": SCHEMA}}}]}
    ask = {"modelId": "mock", "inferenceConfig": {"maxTokens": CAP}, "toolConfig": tools}
    if mode == "typed":
        tools["toolChoice"] = {"any": {}}
    while True:
        if mode == "streamed":
            blocks = blocks_in(client.converse_stream(messages=messages, **ask)["stream"])
        else:
            blocks = client.converse(messages=messages, **ask)["output"]["message"]["content"]
        results = [
            {
                "toolResult": {
                    "toolUseId": use["toolUseId"],
                    "content": [{"text": bash(**use["input"])}],
                }
            }
            for block in blocks
            if (use := block.get("toolUse"))
        ]
        if not results:
            return "".join(block["text"] for block in blocks)
        messages += [{"role": "assistant", "content": blocks}, {"role": "user", "content": results}]


def ollama(mode):
    from ollama import chat

    messages = [{"role": "user", "content": TASK}]
    ask = {"tools": [{"type": "function", "function": TOOL}], "options": {"num_predict": CAP}}
    if mode == "typed":
        ask["format"] = SCHEMA
    while True:
        response = chat("mock", messages, stream=mode == "streamed", **ask)
        said = [part.message for part in (response if mode == "streamed" else [response])]
        calls = [call for part in said for call in part.tool_calls or []]
        if not calls:
            return "".join(part.content for part in said)
        messages.append({"role": "assistant", "tool_calls": calls})
        messages += [{"role": "tool", "content": bash(**call.function.arguments)} for call in calls]


if __name__ == "__main__":
    agent = globals()[sys.argv[1]]
    for mode in sys.argv[2:]:
        print(agent(mode))
