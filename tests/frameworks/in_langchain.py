import asyncio

from checkrein.langchain import Checkrein
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from .stage import KEY, MODEL, PROMPT

THREAD = {"configurable": {"thread_id": "1"}}


def play(stage):
    model = ChatOpenAI(
        model=MODEL,
        base_url=f"{stage.url}/v1",
        api_key=KEY,
        stream_usage=True,
        streaming=stage.stream,
    )
    helper = create_agent(model, stage.tools(), middleware=[Checkrein()], name="helper")

    def delegate(input: str) -> str:
        """Hand a task over."""
        return helper.invoke({"messages": [input]})["messages"][-1].text

    tools = [*stage.tools(), delegate]
    agent = create_agent(model, tools, middleware=[Checkrein()], checkpointer=InMemorySaver())
    state = asyncio.run(converse(stage, agent))
    return state["messages"][-1].text, str(state["messages"])


async def converse(stage, agent):
    """A streamed scene takes the async path, and any other the sync one."""
    given = {"messages": [PROMPT]}
    while True:
        state = await agent.ainvoke(given, THREAD) if stage.stream else agent.invoke(given, THREAD)
        if "__interrupt__" not in state:
            return state
        given = Command(resume=stage.pause())
