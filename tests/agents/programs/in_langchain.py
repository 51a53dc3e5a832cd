"""One of LangChain's classic agents, which keep their history in one growing message."""

import subprocess
import sys

from langchain_classic import agents
from langchain_classic.agents.mrkl import prompt as react
from langchain_classic.agents.structured_chat import prompt as structured
from langchain_classic.agents.xml.prompt import agent_instructions
from langchain_core.prompts import PromptTemplate
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI


@tool
def terminal(command: str) -> str:
    """Run a shell line."""
    return subprocess.getoutput(command)


blob_format = structured.FORMAT_INSTRUCTIONS.format(tool_names="{tool_names}")
create, parts = {
    "react": (agents.create_react_agent, ["{tools}", react.FORMAT_INSTRUCTIONS, react.SUFFIX]),
    "json": (
        agents.create_structured_chat_agent,
        ["{tools}", blob_format, "{input}\n{agent_scratchpad}"],
    ),
    "xml": (agents.create_xml_agent, [agent_instructions, "{agent_scratchpad}"]),
}[sys.argv[1]]
prompt = PromptTemplate.from_template("\n\n".join(parts).replace("{question}", "{input}"))
agent = create(ChatOpenAI(model="gpt-4o"), [terminal], prompt)
print(agents.AgentExecutor(agent=agent, tools=[terminal]).invoke({"input": "Go."})["output"])
