use checkrein_models::openai_chat::API as CHAT;
use checkrein_models::wire::Request;
use serde_json::json;

use crate::agent::*;

const ACTS: &str = "Thought: look\nAction: shell\nAction Input: {\"command\": \"ls\"}";
const EDIT: &str = "a.py\n```\n<<<<<<< SEARCH\nold\n=======\nnew\n>>>>>>> REPLACE\n```";

fn results(agent: &Agent) -> Vec<(String, bool)> {
    agent.tail().results.into_iter().map(|result| (result.text, result.failed == Some(true))).collect()
}

#[test]
fn a_result_is_found_wherever_the_agent_keeps_it() {
    let earlier = "Action: shell\nAction Input: pwd\nObservation: /\n";
    let grown = format!("{REACT}\nQuestion: which?\n{earlier}{ACTS}\nObservation: a.txt\nThought: ");
    for agent in [
        Agent::after(REACT, &["Go.", ACTS, "Observation: a.txt"]),
        Agent::after(REACT, &["Go.", &ACTS.replace('"', "'"), "a.txt"]),
        Agent::after(REACT, &["Go.", &format!("{ACTS}\nObservation: made up"), "Observation: a.txt"]),
        Agent::after(REACT, &["Go.", &format!("{ACTS}\nObservation: a.txt")]),
        Agent::after(REACT, &["Go.", &format!("{ACTS}\nObservation: a.txt"), "Now decide what to do."]),
        Agent::after(REACT, &["Go.", &format!("{ACTS}\nObservation: a.txt\nYou ONLY have access to these.\n{REACT}")]),
        Agent::after("", &[&grown]),
    ] {
        let (tail, body) = (agent.tail(), String::from_utf8_lossy(&agent.0));
        assert!(tail.is_reply && tail.end.is_some(), "{body}");
        assert_eq!(
            (tail.calls, results(&agent)),
            (agent.hears(ACTS).calls, vec![("a.txt".to_owned(), false)]),
            "{body}"
        );
    }
}

#[test]
fn the_examples_in_a_prompt_are_no_turn() {
    for prompt in [REACT.to_owned(), format!("{REACT}\n{ACTS}\nObservation: a.txt\nFinal Answer: a\nQuestion: which?")]
    {
        let agent = Agent::after("", &[&prompt]);
        assert!(agent.request().acts_in_text() && !agent.tail().is_reply, "{prompt}");
    }
}

#[test]
fn an_exit_status_tells_a_failure_and_the_time_of_day_is_no_news() {
    let after = |reply| results(&Agent::after(ANY_CODE, &["Go.", "```sh\nls\n```", reply]));
    assert!(after("<returncode>2</returncode>\n<output>\n</output>")[0].1);
    assert!(!after("exitcode: 0 (execution succeeded)\nError: none")[0].1);
    assert_eq!(after("a.txt\n<environment_details>12:01</environment_details>"), [("a.txt".to_owned(), false)]);
}

#[test]
fn an_editor_is_believed_unless_it_tells_of_a_failure_later() {
    let (receipt, failed) = ("I updated the files.", "# 1 SEARCH/REPLACE block failed to match!");
    let after = |turns: &[&str]| results(&Agent::after(EDITS, &[&["Mend it.", EDIT, receipt, "Ok."], turns].concat()));
    assert_eq!(after(&["Now the next."]), [(receipt.to_owned(), false)]);
    assert_eq!(after(&[failed]), [(failed.to_owned(), true)]);
    assert_eq!(after(&[failed, EDIT, receipt, "Ok.", "Mend it."]), [(failed.to_owned(), true)]);
    assert_eq!(after(&[failed, &EDIT.replace("old", "older"), receipt, "Ok.", "Next."]), [(receipt.to_owned(), false)]);
}

#[test]
fn a_native_call_that_is_retold_in_text_gets_its_result() {
    let told =
        "Calling tools:\n[{'id': 'c1', 'type': 'function', 'function': {'name': 'ls', 'arguments': {'all': True}}}]";
    let messages = json!([{"role": "assistant", "content": told}, {"role": "user", "content": "Observation:\na.txt"}]);
    let agent = Agent::sending(json!({"messages": messages, "tools": [{"function": {"name": "ls"}}]}));
    assert_eq!((agent.tail().results[0].id.as_deref(), results(&agent)[0].0.as_str()), (Some("c1"), "a.txt"));
    assert!(!agent.request().acts_in_text());
}

#[test]
fn a_mark_hides_neither_the_prompt_nor_the_step() {
    let turns = ["Go.", ACTS, "Observation: a", ACTS, "Observation: b", ACTS, "Observation: c"];
    let (first, second) = (Agent::after(REACT, &turns[..5]), Agent::after(REACT, &turns));
    let warm = Request::read(CHAT, "/chat/completions", &second.0, &[first.request().mark]).unwrap();
    assert!(warm.goes_on_from().is_some() && warm.acts_in_text());
    assert_eq!(warm.tail, second.tail());
}
