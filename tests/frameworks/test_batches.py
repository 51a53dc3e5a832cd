"""Agents that work side by side in one run do not take each other's calls for a loop."""

import asyncio

import agents
import pydantic_ai
import pytest
from checkrein import Run
from checkrein.langchain import Checkrein as Middleware
from checkrein.openai_agents import Runner
from checkrein.pydantic_ai import Checkrein as Capability
from langchain.agents import create_agent

from tests.rig.player import Player
from tests.rig.server import serve

from .stage import KEY, MODEL

ITEMS = [f"Classify the ticket about {topic}" for topic in "abcdefghij"]


async def get_policy() -> str:
    """Give the policy."""
    return "Refunds within thirty days."


def in_openai_agents():
    agents.set_tracing_disabled(True)
    agent = agents.Agent("clerk", model=MODEL, tools=[agents.function_tool(get_policy)])
    return lambda item: Runner.run(agent, item)


def in_langchain():
    agent = create_agent(f"openai:{MODEL}", [get_policy], middleware=[Middleware()])
    return lambda item: agent.ainvoke({"messages": [item]})


def in_pydantic_ai():
    return pydantic_ai.Agent(f"openai:{MODEL}", tools=[get_policy], capabilities=[Capability()]).run


@pytest.mark.parametrize("framework", [in_openai_agents, in_langchain, in_pydantic_ai])
def test_a_batch_is_no_loop(framework, project, monkeypatch):
    async def batch():
        await asyncio.gather(*map(framework(), ITEMS))

    monkeypatch.setenv("CHECKREIN_HOME", str(project.state))
    model = Player({"steps": [{"tool": "get_policy", "args": {}}] * len(ITEMS)})
    with serve(model) as url, Run("Classify the tickets", folder=project.root) as run:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        asyncio.run(batch())
    assert run.result.stopped is None
    assert len(model.exchanges) == 2 * len(ITEMS)
