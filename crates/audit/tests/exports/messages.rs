use serde_json::{Value, json};

use crate::{MISSING, audit, lines, run, steps};

fn chat(times: usize) -> Vec<Value> {
    let call = json!({"id": "call_0", "function": {"name": "test", "arguments": "{\"suite\": \"db\"}"}});
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 60}});
    let round = [
        json!({"role": "assistant", "content": null, "tool_calls": [call], "usage": usage}),
        json!({"role": "tool", "tool_call_id": "call_0", "content": MISSING}),
    ];
    let start = [json!({"role": "system", "content": "Be brief."}), json!({"role": "user", "content": "Fix it"})];
    start.into_iter().chain(round.into_iter().cycle().take(2 * times)).collect()
}

#[test]
fn a_list_reads_the_same_in_any_wrapper_and_layout() {
    let list = chat(9);
    let pretty = format!("\u{feff}{:#}", json!({"messages": list})).replace('\n', "\r\n");
    for text in [json!(list).to_string(), pretty, json!([{"reward": 0, "traj": list}]).to_string(), lines(&list)] {
        let [run] = audit(&text).runs.try_into().unwrap();
        assert_eq!((&*run.task, run.spent.steps, run.spent.tokens, run.usage.cache_read), ("Fix it", 9, 990, 540));
        assert!(run.stuck_at.is_some());
    }
}

#[test]
fn each_line_is_a_run_and_a_torn_one_is_named() {
    let audit = audit(&(lines(&[json!({"id": "a", "messages": chat(1)}), json!(chat(2))]) + "{\"messages\": [{"));
    assert_eq!(audit.runs.iter().map(|run| run.spent.steps).collect::<Vec<_>>(), [1, 2]);
    assert_eq!(audit.runs[0].id, "a");
    assert!(audit.damaged[0].why.starts_with("line 3"));
}

#[test]
fn every_api_gives_the_same_steps() {
    let (asked, done) = (json!({"role": "user", "content": "Look"}), json!({"role": "assistant", "content": "Done"}));
    let anthropic = json!([
        {"role": "assistant", "content": [
            {"type": "text", "text": "Looking"},
            {"type": "tool_use", "id": "1", "name": "ls", "input": {"dir": "a"}},
            {"type": "tool_use", "id": "2", "name": "ls", "input": {"dir": "b"}}]},
        {"role": "user", "content": [
            {"type": "tool_result", "tool_use_id": "2", "content": [{"type": "text", "text": "y"}]},
            {"type": "tool_result", "tool_use_id": "1", "content": "x"}]},
    ]);
    let responses = json!([
        {"type": "reasoning", "summary": []},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Looking"}]},
        {"type": "function_call", "call_id": "1", "name": "ls", "arguments": "{\"dir\":\"a\"}"},
        {"type": "function_call", "call_id": "2", "name": "ls", "arguments": "{\"dir\":\"b\"}"},
        {"type": "function_call_output", "call_id": "1", "output": "x"},
        {"type": "function_call_output", "call_id": "2", "output": "y"},
    ]);
    let gemini = json!([
        {"role": "model", "parts": [
            {"functionCall": {"name": "ls", "args": {"dir": "a"}}},
            {"functionCall": {"name": "ls", "args": {"dir": "b"}}}]},
        {"role": "user", "parts": [{"functionResponse": {"response": "x"}}, {"functionResponse": {"response": "y"}}]},
    ]);
    for middle in [anthropic, responses, gemini] {
        let list = [&[asked.clone()][..], middle.as_array().unwrap(), std::slice::from_ref(&done)].concat();
        assert_eq!(steps(&run(list)), ["ls(dir: a) → x", "ls(dir: b) → y", "\"Done\""], "{middle}");
    }
}

#[test]
fn a_file_that_only_looks_like_messages_is_skipped() {
    let audit = audit(&json!([{"role": "admin", "content": "Welcome"}]).to_string());
    assert!(audit.skipped[0].why.contains("no list of messages"));
}

#[test]
fn a_message_with_an_unknown_role_is_named() {
    let list = [chat(1), vec![json!({"role": "critic", "content": "Again"})]].concat();
    assert!(audit(&json!(list).to_string()).damaged[0].why.contains("\"critic\""));
}

#[test]
fn searches_cost_what_they_do_at_the_proxy() {
    let cost = |searches: u64| {
        let usage = json!({"input_tokens": 9, "server_tool_use": {"web_search_requests": searches}});
        run(json!([{"role": "assistant", "content": "Found", "model": "claude-sonnet-5", "usage": usage}])).spent.cost.0
    };
    assert_eq!(cost(3) - cost(0), 3 * checkrein_core::Money::DOLLAR.0 / 100);
}
