import asyncio

from checkrein.pydantic_ai import Checkrein
from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider

from .stage import KEY, MODEL, PROMPT


def play(stage):
    return asyncio.run(converse(stage))


async def drain(_, events):
    async for _ in events:
        pass


async def converse(stage):
    model = OpenAIResponsesModel(
        MODEL, provider=OpenAIProvider(base_url=f"{stage.url}/v1", api_key=KEY)
    )
    helper = Agent(model, name="helper", tools=stage.tools(), capabilities=[Checkrein()])

    async def delegate(input: str) -> str:
        """Hand a task over."""
        return (await helper.run(input)).output

    tools, outputs = [*stage.tools(), delegate], [str, DeferredToolRequests]
    agent = Agent(model, tools=tools, output_type=outputs, capabilities=[Checkrein()])
    options = {"event_stream_handler": drain} if stage.stream else {}
    result = await agent.run(PROMPT, **options)
    while isinstance(result.output, DeferredToolRequests):
        answers = {call.tool_call_id: stage.pause() for call in result.output.approvals}
        result = await agent.run(
            message_history=result.all_messages(),
            deferred_tool_results=DeferredToolResults(approvals=answers),
            **options,
        )
    return result.output, str(result.all_messages())
