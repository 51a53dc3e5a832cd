import asyncio
import inspect

import claude_agent_sdk as sdk
from checkrein.claude_agent_sdk import query

from tests.rig.driver import raise_loopback

from .stage import KEY, PROMPT


def play(stage):
    raise_loopback()
    return asyncio.run(converse(stage))


def as_tool(function):
    async def call(args):
        return {"content": [{"type": "text", "text": function(**args)}]}

    schema = dict.fromkeys(inspect.signature(function).parameters, str)
    return sdk.tool(function.__name__, function.__doc__, schema)(call)


async def converse(stage):
    async def ask_person(*_):
        return sdk.PermissionResultAllow() if stage.pause() else sdk.PermissionResultDeny()

    async def prompt():
        yield {"type": "user", "message": {"role": "user", "content": PROMPT}}

    options = sdk.ClaudeAgentOptions(
        model="claude-sonnet-5",
        cwd=stage.folder,
        mcp_servers={"own": sdk.create_sdk_mcp_server("own", tools=[*map(as_tool, stage.tools())])},
        allowed_tools=["Agent", "mcp__own__*"],
        permission_mode="default",
        can_use_tool=ask_person,
        include_partial_messages=stage.stream,
        env={
            "ANTHROPIC_BASE_URL": stage.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "ENABLE_TOOL_SEARCH": "false",
        },
    )
    messages = [message async for message in query(prompt=prompt(), options=options)]
    return [it.result for it in messages if isinstance(it, sdk.ResultMessage)][-1], str(messages)
