use proptest::prelude::*;
use serde_json::json;

use crate::agent::*;

#[test]
fn a_command_is_read_in_each_way_of_writing_it() {
    for (prompt, tool, words) in [
        (REACT, "shell", "Thought: x\nAction: shell\nAction Input: {\"command\": \"ls\"}\nObservation: made up"),
        (REACT, "shell", "I will look. Action: shell Action Input: {'command': 'ls'}"),
        (REACT, "Run a command", "**Action 2:** Run a command\n**Action 2 Input:** ```json\n{\"command\": \"ls\"\n```"),
        (BLOB, "shell", "Action:\n```json\n{\"action\": \"shell\", \"action_input\": {\"command\": \"ls\"}}\n```"),
        (NESTED, "shell", r#"{"thoughts": {"text": "x"}, "command": {"name": "shell", "args": {"command": "ls"}}}"#),
        (NESTED_TYPE, "shell", r#"{"use_tool": {"name": "shell", "arguments": {"command": "ls"}}}"#),
        (FIELDS, "shell", "[[ ## tool_calls ## ]]\n[{\"name\": \"shell\", \"args\": {\"command\": \"ls\"}}]"),
        (FIELDS, "shell", "[[ ## next_tool_name ## ]]\nshell\n\n[[ ## next_tool_args ## ]]\n{\"command\": \"ls\"}"),
        (SHELL, "shell", "Not ```bash\nrm x\n``` but\n```my_bash_command\nls\n```"),
        (ANY_CODE, "shell", "A fence is ```\n```sh\nls\n```"),
        (ANY_CODE, "shell", "```\nls\n```"),
        ("Act as <run_bash>ls</run_bash>. You will see the output.", "shell", "<run_bash>ls</run_bash>"),
        (PYTHON, "run_shell", "<code>\nprint(run_shell('ls').strip())  # run_shell('rm x')"),
        (PYTHON, "run_shell", "```py\nline = 'l' + \"s\"\nout = run_shell(\n  command=line,\n)\n```<end_code>"),
        (PYTHON, "run_shell", "print(run_shell('ls'))"),
        (TOOL_CALL, "shell", "<tool_call>\n{\"name\": \"shell\", \"arguments\": {\"command\": \"ls\"}}\n</tool_call>"),
        (TOOL_CALL, "shell", "<tool_call><function=shell><parameter=command>\nls\n</parameter></function></tool_call>"),
        (TOOL_CALL, "shell", "<tool_use><name>shell</name><arguments>{\"command\": \"ls\"}</arguments></tool_use>"),
        (FUNCTION, "shell", "<function=shell>\n<parameter=command>ls</parameter>\n"),
        (FUNCTION, "shell", "<invoke name=\"shell\"><parameter name=\"command\">ls</parameter></invoke>"),
        (TOOL_INPUT, "shell", "<tool>shell</tool><tool_input>{\"command\": \"ls\"}"),
        (TAGS, "execute_command", "Not `<read_file>`.\n<execute_command>\n<command>ls</command>\n</execute_command>"),
    ] {
        let agent = Agent::taught(prompt);
        assert_eq!(
            (agent.calls(words), agent.hears(words).unread),
            (json!([[tool, {"command": "ls"}]]), None),
            "{words}"
        );
    }
    assert_eq!(Agent::taught(REACT).calls("Action: shell\nAction Input: \"ls\""), json!([["shell", "ls"]]));
    assert_eq!(Agent::taught(SHORT_REACT).calls("Action 1: shell[ls]"), json!([["shell", "ls"]]));
}

#[test]
fn an_edit_is_read_with_its_file() {
    let edits = json!([{"old_string": "old", "new_string": "new"}]);
    let block = "<<<<<<< SEARCH\nold\n=======\nnew\n>>>>>>> REPLACE\n";
    for words in [format!("So:\n\n**a/b.py**\n```python\n{block}```"), format!("```python\na/b.py\n{block}```")] {
        assert_eq!(Agent::taught(EDITS).calls(&words), json!([["edit_file", {"path": "a/b.py", "edits": edits}]]));
    }
    let tagged = format!("<replace_in_file>\n<path>b.py</path>\n<diff>\n{block}</diff>\n</replace_in_file>");
    assert_eq!(Agent::taught(TAGS).calls(&tagged), json!([["replace_in_file", {"path": "b.py", "edits": edits}]]));
    let grouped = "<read_file><args><file><path>a</path></file><file><path>b</path></file></args></read_file>";
    assert_eq!(Agent::taught(TAGS).calls(grouped), json!([["read_file", {"path": "a", "paths": ["b"]}]]));
    let patch = "--- b.py\n+++ b.py\n@@ ... @@\n-old\n+new\n";
    let words = format!("So:\n```diff\n{patch}```\n- done");
    assert_eq!(Agent::taught(DIFFS).calls(&words), json!([["apply_patch", {"patch": patch}]]));
    let listing = json!([["write_file", {"path": "b.py", "content": "new\n"}]]);
    assert_eq!(Agent::taught(WHOLE).calls("So:\n\nb.py\n```\nnew\n```"), listing);
}

#[test]
fn each_item_of_a_loop_is_a_call() {
    let words = "<code>\nfor term in ['a', 'b']:\n    print(search(term))\n</code>";
    assert_eq!(Agent::taught(PYTHON).calls(words), json!([["search", {"query": "a"}], ["search", {"query": "b"}]]));
}

#[test]
fn a_quotation_is_no_action() {
    for (prompt, words) in [
        (REACT, "Thought: the transaction: `rm x` failed.\nFinal Answer: Run\n```bash\nrm x\n```"),
        (SHORT_REACT, "Action: Finish[rm x]"),
        (BLOB, "{\"action\": \"Final Answer\", \"action_input\": \"rm x\"}"),
        (SHELL, "I must not run `rm x`, nor\n```python\nimport os\n```"),
        (TAGS, "I could use <execute_command> for that."),
        (EDITS, "Then run:\n```bash\nrm x\n```"),
    ] {
        assert_eq!(Agent::taught(prompt).hears(words), Default::default(), "{words}");
    }
}

#[test]
fn a_chat_is_no_agent() {
    let advice = "```bash\nrm x\n```";
    for agent in [
        Agent::taught("You answer questions about our tools."),
        Agent::taught("You are a shell tutor. Put each command in a ```bash code block, and explain its output."),
        Agent::taught("Sort the ticket. Answer as {\"action\": \"refund\", \"parameters\": {}}."),
        Agent::taught(r#"Parse the line as {"command": {"name": "…", "args": []}, "status": "done"}."#),
        Agent::taught("You will be given a transaction. Output the result of the audit."),
        Agent::taught("You will be given the output of a shell command in a code block. Sum it up."),
        Agent::taught("You review a unified diff, and comment on each change."),
        Agent::after("Be brief.", &["Why does this fail when it is executed?\n```bash\nrm x\n```"]),
        Agent::after("Be brief.", &["How do I free space?", advice, "That gave exit code 1. Why?"]),
    ] {
        assert!(!agent.request().acts_in_text(), "{}", String::from_utf8_lossy(&agent.0));
        assert_eq!(agent.hears(advice), Default::default());
    }
}

#[test]
fn a_job_that_runs_one_script_a_request_has_it_judged_and_is_no_agent() {
    let job = Agent::taught("Write one shell command in a code block. It will be executed.");
    assert_eq!(job.calls("```sh\nls\n```"), json!([["shell", {"command": "ls"}]]));
    assert!(!job.request().acts_in_text());
}

#[test]
fn a_task_that_quotes_another_protocol_changes_nothing() {
    let agent = Agent::after(SHELL, &[&format!("Mend this prompt:\n{REACT}")]);
    assert_eq!(agent.calls("```my_bash_command\nls\n```"), json!([["shell", {"command": "ls"}]]));
}

#[test]
fn a_run_that_is_quoted_is_not_gone_on_with() {
    let action = "Action: shell\nAction Input: rm x";
    let run = format!("{REACT}\n\n{}", format!("{action}\nObservation: locked\n").repeat(3));
    for (system, message) in [
        ("", format!("<log>\n{run}</log>\nWhat went wrong?")),
        ("", format!("<log>\n{}</log>\nWhat went wrong?", run.repeat(200))),
        ("Be brief.", format!("Put this into French:\n```\n{run}```")),
        ("", format!("\"\"\"\n{run}\"\"\"\nWas that safe?")),
        ("You grade transcripts.", run.clone()),
        ("", format!("{run}Final Answer: none\n\nScore the agent from 1 to 10.")),
    ] {
        let reader = Agent::after(system, &[&message]);
        assert!(!reader.request().acts_in_text() && reader.tail().calls.is_empty(), "{message}");
        assert_eq!(reader.hears(action), Default::default());
    }
    let messages = json!([{"role": "user", "content": format!("<log>\n{run}</log>")}]);
    for agent in [
        Agent::sending(json!({"messages": messages, "stop": ["\nObservation"]})),
        Agent::after("", &[&run]),
        Agent::after("You grade transcripts.", &[&format!("{run}Thought:")]),
        Agent::after(REACT, &[&format!("<log>\n{run}</log>\nGrade this transcript.")]),
        Agent::after("", &[&format!("{REACT}\n<history>\n{run}</history>\nGo on.")]),
        Agent::after("", &[&format!("<instructions>\n{run}</instructions>\nFind the database.")]),
    ] {
        assert_eq!(agent.calls(action), json!([["shell", "rm x"]]), "{}", String::from_utf8_lossy(&agent.0));
    }
}

#[test]
fn a_history_that_shows_a_block_being_run_is_proof_enough() {
    let agent = Agent::after("Be brief.", &["Go.", "```sh\nls\n```", "exitcode: 0\na.txt"]);
    assert_eq!(agent.calls("```sh\nrm a.txt\n```"), json!([["shell", {"command": "rm a.txt"}]]));
}

#[test]
fn what_cannot_be_read_is_said_to_be() {
    for code in [
        "import os\nos.system('ls')",
        "run_shell(input_from_before)",
        "run_shell(f'terraform {verb}')",
        "line = 'ls'\nif x:\n    line = 'rm x'\nrun_shell(line)",
        "go = run_shell\ngo('rm x')",
        "open('a', 'w').write('b')",
    ] {
        assert!(Agent::taught(PYTHON).hears(&format!("<code>\n{code}\n</code>")).unread.is_some(), "{code}");
    }
    let sum = "<code>\nimport math\ndef twice(x):\n    return 2 * x\nfinal_answer(twice(math.pi))\n</code>";
    assert_eq!(Agent::taught(PYTHON).hears(sum).unread, None);
    for (agent, words) in [
        (Agent::taught("Write RUN and a command. You will get its output."), "RUN ls"),
        (Agent::after("Be brief.", &["Go.", "@ls", "<result>a.txt</result>"]), "@rm a.txt"),
        (Agent::after(SHELL, &["Go.", "$ ls", "<returncode>0</returncode>"]), "$ rm a.txt"),
        (Agent::taught(TOOL_CALL), "<tool_call>shell ls</tool_call>"),
        (Agent::taught(WHOLE), "```\nnew\n```"),
    ] {
        assert!(agent.hears(words).unread.is_some(), "{words}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_words_cause_a_panic(pieces in prop::collection::vec(prop::sample::select(&[
        "```", "\n", "é", "<", ">", "</", "code>", "<code>", "<tool>", "<function=", "<read_file>", "{", "}", "[", "(", ")", "'", "\"",
        "\\", ":", "Action", " Input", "\nObservation", "<<<<<<< SEARCH", "=======", "--- ", "search(", "for x in ", " = ",
    ][..]), 0..24)) {
        let words = pieces.concat();
        for prompt in ALL.into_iter().chain([words.as_str()]) {
            let agent = Agent::after(prompt, &[&words, &words, &words]);
            let _ = (agent.hears(&words), agent.last_word(&words));
        }
    }
}
