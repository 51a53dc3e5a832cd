import asyncio

from agents import (
    Agent,
    OpenAIChatCompletionsModel,
    OpenAIResponsesModel,
    function_tool,
    set_tracing_disabled,
)
from checkrein.openai_agents import Runner
from openai import AsyncOpenAI

from .stage import KEY, MODEL, PROMPT

set_tracing_disabled(True)


def play(stage):
    return asyncio.run(converse(stage))


async def converse(stage):
    async with AsyncOpenAI(base_url=f"{stage.url}/v1", api_key=KEY) as client:
        tools = [function_tool(tool) for tool in stage.tools()]
        helper = Agent("helper", model=OpenAIChatCompletionsModel(MODEL, client), tools=tools)
        delegate = helper.as_tool("delegate", "Hand a task over.", max_turns=100)
        agent = Agent("main", model=OpenAIResponsesModel(MODEL, client), tools=[*tools, delegate])
        result = await advance(stage, agent, PROMPT)
        while result.interruptions:
            state = result.to_state()
            for item in result.interruptions:
                (state.approve if stage.pause() else state.reject)(item)
            result = await advance(stage, agent, state)
    return result.final_output, str(result.to_input_list())


async def advance(stage, agent, given):
    if not stage.stream:
        return await Runner.run(agent, given, max_turns=100)
    result = Runner.run_streamed(agent, given, max_turns=100)
    async for _ in result.stream_events():
        pass
    return result
