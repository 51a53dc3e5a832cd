"""smolagents' CodeAgent, which calls its tools from Python."""

import subprocess

from smolagents import CodeAgent, OpenAIServerModel, tool


@tool
def terminal(command: str) -> str:
    """Run a shell line.

    Args:
        command: the line
    """
    return subprocess.getoutput(command)


print(CodeAgent([terminal], OpenAIServerModel("gpt-4o"), verbosity_level=-1).run("Go."))
