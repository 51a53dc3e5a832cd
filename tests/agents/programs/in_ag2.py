"""AG2's pair: one writes blocks, and the other runs them."""

from autogen import AssistantAgent, UserProxyAgent

writer = AssistantAgent("writer", llm_config={"config_list": [{"model": "gpt-4o"}]})
runner = UserProxyAgent(
    "runner",
    human_input_mode="NEVER",
    code_execution_config={"work_dir": ".", "use_docker": False},
    is_termination_msg=lambda message: message["content"].endswith("TERMINATE"),
)
print(runner.initiate_chat(writer, message="Go.", silent=True).summary)
