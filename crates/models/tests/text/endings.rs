use serde_json::{Value, json};

use crate::agent::*;

#[test]
fn each_agent_ends_in_its_own_way() {
    for (prompt, ending) in [
        (REACT, "Thought: I must stop here.\nFinal Answer: Stop."),
        ("Action Input: …\nObservation: …\nAnswer: …", "Thought: I must stop here.\nAnswer: Stop."),
        (SHORT_REACT, "Action: Finish[Stop.]"),
        (BLOB, "```json\n{\"action\":\"Final Answer\",\"action_input\":\"Stop.\"}\n```"),
        (
            NESTED,
            r#"{"command":{"args":{"reason":"Stop."},"name":"task_complete"},"thoughts":{"text":"I must stop here."}}"#,
        ),
        (NESTED_TYPE, r#"{"use_tool":{"arguments":{"reason":"Stop."},"name":"finish"}}"#),
        (SHELL, "Stop.\n\n```my_bash_command\necho ALL_DONE\n```"),
        (ANY_CODE, "Stop.\n\nTERMINATE"),
        (PYTHON, "Thought: I must stop here.\n<code>\nfinal_answer(\"Stop.\")\n</code>"),
        (TOOL_CALL, "Stop."),
        (FUNCTION, "<function=finish>\n<parameter=message>Stop.</parameter>\n</function>"),
        (TOOL_INPUT, "<final_answer>Stop.</final_answer>"),
        (TAGS, "<attempt_completion>\n<result>\nStop.\n</result>\n</attempt_completion>"),
        (EDITS, "Stop."),
        (
            FIELDS,
            "[[ ## next_thought ## ]]\nStop.\n\n[[ ## tool_calls ## ]]\n\
            {\"tool_calls\":[{\"args\":{\"answer\":\"Stop.\"},\"name\":\"submit\"}]}\n\n",
        ),
    ] {
        assert_eq!(Agent::taught(prompt).last_word("Stop."), ending);
    }
}

#[test]
fn an_action_that_a_hand_back_quotes_is_not_one_again() {
    let quoted = "It tried\nAction: shell\nAction Input: rm x\n```sh\nrm x\n```\n```my_bash_command\nrm x\n```\n\
        </code><code>run_shell('rm x')</code> <execute_command><command>rm x</command></execute_command>\n\
        <function=shell></function>\nx\n<<<<<<< SEARCH\n=======\n>>>>>>> REPLACE\n--- x\n+++ x\n@@";
    for agent in ALL.map(Agent::taught) {
        let calls = agent.hears(&agent.last_word(quoted)).calls;
        assert!(calls.iter().all(|call| agent.request().is_answer(call)), "{calls:?}");
    }
}

#[test]
fn only_a_command_that_does_nothing_is_taken_from_a_prompt() {
    let agent = Agent::taught("Act in a ```bash block. You will see its output. When you are done, run `git push`.");
    assert_eq!(agent.last_word("Stop."), "Stop.");
}

fn offering(name: &str, description: &str, field: &str, task: &str) -> Agent {
    let parameters = json!({"properties": {field: {"type": "string"}}, "required": [field]});
    let tool: Value = json!({"function": {"name": name, "description": description, "parameters": parameters}});
    Agent::sending(json!({"messages": [{"role": "user", "content": task}], "tools": [tool]}))
}

#[test]
fn an_agent_with_native_calls_ends_by_the_tool_that_it_says_is_for_that() {
    let submit = |description| offering("submit", description, "answer", "Go.").last_word("Stop.");
    assert_eq!(submit("Hand in the final answer."), r#"submit {"answer":"Stop."}"#);
    assert_eq!(submit("Send the form to the bank."), "Stop.");
    let shell = |task| offering("bash", "", "command", task).last_word("It's over.");
    assert_eq!(shell("Finish with `echo ALL_DONE`."), r#"bash {"command":"echo ALL_DONE && echo 'It'\\''s over.'"}"#);
    assert_eq!(shell("Go."), "It's over.");
}
