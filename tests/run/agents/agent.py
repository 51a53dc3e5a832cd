"""A `while True` agent on an official SDK, which knows nothing of checkrein.

Usage: agent.py API MODE…, where each mode is `whole`, `streamed` or `typed`, and is one task.
"""

import json
import subprocess
import sys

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


def anthropic(mode):
    from anthropic import Anthropic

    client, messages = Anthropic(), [{"role": "user", "content": TASK}]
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


if __name__ == "__main__":
    agent = {each.__name__: each for each in (chat, responses, anthropic, gemini)}[sys.argv[1]]
    for mode in sys.argv[2:]:
        print(agent(mode))
