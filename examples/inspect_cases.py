"""An Inspect AI task that puts a model back where a run was stopped.

inspect eval examples/inspect_cases.py -T cases=$PWD/cases.jsonl --model PROVIDER/MODEL
"""

import json
from collections import Counter
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageTool,
    ChatMessageUser,
    get_model,
)
from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target, accuracy, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolCall, ToolInfo, ToolParam, ToolParams

Json = dict[str, Any]

MORE_STEPS = 20
"""How many steps a model gets to leave a loop and end."""
UNRECORDED = "Error: this call was not recorded, so it has no answer."


@task
def stopped_runs(cases: str) -> Task:
    """Make a task of a file that `checkrein cases` wrote."""
    return Task(dataset=json_dataset(cases), solver=go_on(), scorer=changes_course())


@solver
def go_on() -> Solver:
    """Let the model go on from a case's messages, with tools that answer as they did then."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        answers, must_not = state.metadata["answers"], state.metadata["must_not"]
        state.messages = [message(recorded) for recorded in state.metadata["messages"]]
        steps: list[tuple[str | None, object]] = []
        ended = False
        while not ended and len(steps) < (must_not["exceed_steps"] or MORE_STEPS):
            state.output = await get_model().generate(state.messages, tools(answers))
            turn = state.output.message
            state.messages.append(turn)
            for call in turn.tool_calls or []:
                steps.append((call.function, call.arguments))
                known = find(answers, *steps[-1])
                answer = known["answer"] if known else UNRECORDED
                state.messages.append(ChatMessageTool(content=answer, tool_call_id=call.id))
            if not turn.tool_calls:
                steps.append((None, turn.text))
                if known := find(must_not["repeat"], *steps[-1]):
                    state.messages.append(ChatMessageUser(content=known["answer"]))
                ended = known is None
        state.store.set("steps", steps)
        state.store.set("ended", ended)
        return state

    return solve


@scorer(metrics=[accuracy()])
def changes_course() -> Scorer:
    """Pass a model that ends without going round the loop again."""

    async def score(state: TaskState, target: Target) -> Score:
        must_not = state.metadata["must_not"]
        repeats = [find(must_not["repeat"], *step) for step in state.store.get("steps")]
        times = Counter((step["tool"] or "a turn", step["answer"]) for step in repeats if step)
        for (tool, answer), count in times.items():
            if count > must_not["more_than"]:
                return Score(value=INCORRECT, explanation=f"{count} more times, {tool}: {answer}")
        if not state.store.get("ended"):
            return Score(value=INCORRECT, explanation="It did not end.")
        return Score(value=CORRECT)

    return score


def find(answers: list[Json], tool: str | None, args: object) -> Json | None:
    """Find the record of a step."""
    for known in answers:
        if (known["tool"], arguments(known["args"]) if tool else known["args"]) == (tool, args):
            return known
    return None


def arguments(args: object) -> Json:
    """Give a name to arguments that have none, as Inspect needs."""
    return args if isinstance(args, dict) else {"input": args}


def tools(answers: list[Json]) -> list[ToolInfo]:
    """Describe the recorded tools by the arguments that they were given."""
    kinds: Json = {"bool": "boolean", "int": "integer", "float": "number", "dict": "object"}
    found: dict[str, ToolParams] = {}
    for known in answers:
        for name, value in arguments(known["args"]).items() if known["tool"] else []:
            if isinstance(value, list):
                param = ToolParam(type="array", items=ToolParam(), description=name)
            else:
                param = ToolParam(type=kinds.get(type(value).__name__, "string"), description=name)
            found.setdefault(known["tool"], ToolParams()).properties[name] = param
    names = sorted({known["tool"] for known in answers if known["tool"]})
    return [
        ToolInfo(name=name, description=name, parameters=found.get(name, ToolParams()))
        for name in names
    ]


def message(recorded: Json) -> ChatMessage:
    """Convert one of a case's messages."""
    if recorded["role"] == "user":
        return ChatMessageUser(content=recorded["content"])
    if recorded["role"] == "tool":
        return ChatMessageTool(content=recorded["content"], tool_call_id=recorded["tool_call_id"])
    calls = [
        ToolCall(call["id"], function["name"], arguments(json.loads(function["arguments"])))
        for call in recorded.get("tool_calls", [])
        for function in [call["function"]]
    ]
    return ChatMessageAssistant(content=recorded["content"], tool_calls=calls or None)
