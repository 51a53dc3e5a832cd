"""Reads a model request, whichever API it is for."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from .script import Json

MAIN_AGENT = "main"
_AGENT_TAG = re.compile(r"\[\[agent:([\w-]+)\]\]")
# How each host that keeps its tools in a compaction request words that request.
_COMPACTION = re.compile(
    "Respond with TEXT ONLY|CONTEXT CHECKPOINT COMPACTION|You MUST summarize the conversation"
)


def task_for(agent: str) -> str:
    """Word a subagent's task so that its requests can be told from its parent's."""
    return f"Do the delegated task. [[agent:{agent}]]"


@dataclass(frozen=True)
class Tool:
    """A tool that the host offers. A custom one takes free text."""

    schema: Json
    custom: bool = False
    namespace: str | None = None


@dataclass(frozen=True)
class Request:
    """One request to the model, without its credentials."""

    api: str
    path: str
    headers: dict[str, str]
    body: Json

    @property
    def model(self) -> str:
        """The model asked for, which Gemini and Bedrock name in the path."""
        in_path = re.search(r"/models?/([^/:]+)", self.path)
        return self.body.get("model") or (in_path[1] if in_path else "")

    @property
    def history(self) -> list[Json]:
        """The messages so far."""
        history = self.body.get("messages") or self.body.get("contents") or self.body.get("input")
        return history if isinstance(history, list) else []

    @cached_property
    def tools(self) -> dict[str, Tool]:
        """The tools on offer, by name. Responses may also list them inside the history."""
        holders = [self.body, self.body.get("toolConfig", {}), *self.history]
        return dict(self._tools_in([tool for at in holders for tool in at.get("tools") or []]))

    def _tools_in(
        self, tools: list[Json], namespace: str | None = None
    ) -> Iterator[tuple[str, Tool]]:
        for entry in tools:
            tool = entry.get("function") or entry.get("toolSpec") or entry
            if tool.get("type") == "namespace":
                yield from self._tools_in(tool.get("tools", []), tool["name"])
            elif "name" in tool:
                keys = ("input_schema", "inputSchema", "parameters", "parametersJsonSchema")
                schema: Json = next((tool[key] for key in keys if tool.get(key)), {})
                custom = self.api == "responses" and tool.get("type") == "custom"
                yield tool["name"], Tool(schema.get("json", schema), custom, namespace)
            else:
                yield from self._tools_in(tool.get("functionDeclarations", []))

    @property
    def answer_schema(self) -> Json:
        """The JSON schema that the answer must fit; empty if it is free."""
        config = self.body.get("generationConfig", {})
        text_format = (self.body.get("text") or {}).get("format") or {}
        schema = config.get("responseJsonSchema") or config.get("responseSchema")
        return schema or text_format.get("schema") or {}

    @property
    def is_compaction(self) -> bool:
        """Whether the host asks for a summary to replace the history with."""
        return bool(_COMPACTION.search(json.dumps(self.history[-2:])))

    @cached_property
    def agent(self) -> str | None:
        """The agent whose turn this is, or None for a side request such as a title or summary."""
        # Codex's UI asks for a title with its tools attached.
        is_title = list(self.answer_schema.get("properties", {})) == ["title"]
        if not self.tools or is_title or self.is_compaction:
            return None
        tagged = [name for text in self._prompts() for name in _AGENT_TAG.findall(text)]
        return tagged[-1] if tagged else MAIN_AGENT

    def _prompts(self) -> Iterator[str]:
        for message in self.history:
            if message.get("role") == "user" or message.get("type") == "agent_message":
                parts = message.get("content") or message.get("parts") or []
                for part in [{"text": parts}] if isinstance(parts, str) else parts:
                    yield str(part.get("text") or part.get("encrypted_content") or "")
