"""What only some frameworks have: handoffs, providers, typed output, graphs built by hand."""

import asyncio

import agents
import pydantic_ai
import pytest
from checkrein import Run
from checkrein.langchain import Checkrein as Middleware
from checkrein.openai_agents import Runner
from checkrein.pydantic_ai import Checkrein as Capability
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command
from openai import AsyncOpenAI
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider

from tests.cli.ruled import rule
from tests.rig.player import Player
from tests.rig.request import task_for
from tests.rig.server import serve

from .stage import KEY, MODEL, PROMPT, Stage

SEND = {"tool": "send", "args": {"name": "invoice"}}
ASK_FIRST = rule("ask-first", "approval", 'calls("send")')


@pytest.fixture
def stage(project, monkeypatch):
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("CHECKREIN_HOME", str(project.state))
    return Stage("", {}, project.root)


def run_agent(url, agent, given=PROMPT):
    async def run():
        async with AsyncOpenAI(base_url=f"{url}/v1", api_key=KEY) as client:
            provider = agents.OpenAIProvider(openai_client=client)
            config = agents.RunConfig(model=MODEL, model_provider=provider, tracing_disabled=True)
            return await Runner.run(agent, given, run_config=config)

    return asyncio.run(run())


@pytest.mark.parametrize("hand_off", [agents.handoff, lambda agent: agent])
def test_a_handoff_is_governed_and_a_failing_tool_did_nothing(stage, hand_off):
    def send(name: str) -> str:
        raise OSError("no route")

    sender = agents.Agent("sender", tools=[agents.function_tool(send)])
    player = Player({"steps": [{"tool": "transfer_to_sender"}, SEND], "loop_from": 1})
    with serve(player) as url, Run(PROMPT) as run:
        result = run_agent(url, agents.Agent("main", handoffs=[hand_off(sender)]))
    assert (run.result.stopped, result.last_agent) == ("stuck", sender)
    assert run.result.done.actions.items == []
    assert run.result.spent.tokens == sum(it.reply.usage.total for it in player.exchanges)


def test_a_nested_agents_approval_resumes_by_the_runs_key(stage, project):
    project.write("docs/agent-rules.md", ASK_FIRST)
    helper = agents.Agent("helper", tools=[*map(agents.function_tool, stage.tools())])
    agent = agents.Agent("main", tools=[helper.as_tool("delegate", "Hand a task over.")])
    delegate = {"tool": "delegate", "args": {"input": task_for("helper")}}
    with serve(Player({"steps": [delegate], "agents": {"helper": {"steps": [SEND]}}})) as url:
        with Run(PROMPT) as first:
            paused = run_agent(url, agent)
        assert (stage.ran, first.result.finished) == ([], False)
        state = paused.to_state()
        state.approve(*paused.interruptions)
        with Run(PROMPT, key=first.key) as run:
            run_agent(url, agent, state)
    assert (stage.ran, run.result.finished, run.result.spent.steps) == (["send invoice"], True, 4)


@pytest.mark.parametrize("framework", ["openai", "pydantic"])
def test_no_value_is_made_up_for_a_typed_output(stage, framework):
    outputs = []
    with serve(Player({"steps": [SEND], "loop_from": 0})) as url, Run(PROMPT) as run:
        if framework == "openai":
            tools = [*map(agents.function_tool, stage.tools())]
            outputs.append(run_agent(url, agents.Agent("main", tools=tools, output_type=int)))
        else:
            provider = OpenAIProvider(base_url=f"{url}/v1", api_key=KEY)
            model = OpenAIResponsesModel(MODEL, provider=provider)
            agent = pydantic_ai.Agent(model, tools=stage.tools(), capabilities=[Capability()])
            outputs.append(asyncio.run(agent.run(PROMPT, output_type=int)))
    assert (outputs, run.result.stopped, stage.ran) == ([], "stuck", ["send invoice"])


def test_a_graph_built_by_hand_interrupts_and_resumes_by_the_runs_key(stage, project):
    project.write("docs/agent-rules.md", ASK_FIRST)
    tools = ToolNode(stage.tools(), wrap_tool_call=Middleware().wrap_tool_call)
    graph = StateGraph(MessagesState).add_node(tools).add_edge(START, "tools")
    graph = graph.compile(checkpointer=InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}
    calls = [{"name": "send", "args": {"name": "invoice"}, "id": "1"}]
    with Run(PROMPT) as first:
        state = graph.invoke({"messages": [AIMessage("", tool_calls=calls)]}, thread)
    assert "ask-first" in state["__interrupt__"][0].value["message"]
    assert stage.ran == []
    with Run(PROMPT, key=first.key) as run:
        graph.invoke(Command(resume=True), thread)
        assert (stage.ran, run.result.spent.steps) == (["send invoice"], 1)
