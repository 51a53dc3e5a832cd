//! The logs of older versions. `tests/hosts/test_audit.py` covers what the present ones write.

use checkrein_audit::Ending;
use serde_json::json;

use crate::{Shelf, at};

#[test]
fn codex_with_direct_calls_and_running_totals() {
    let line = |kind: &str, payload| json!({"timestamp": at(1), "type": kind, "payload": payload});
    let mut lines = vec![
        line("session_meta", json!({"id": "t", "cwd": "/app", "originator": "codex_cli_rs", "source": "cli"})),
        line("turn_context", json!({"model": "gpt-5"})),
        line("event_msg", json!({"type": "user_message", "message": "Build it"})),
    ];
    for n in 1..=12 {
        let usage = |times: u64| json!({"input_tokens": 90 * times, "cached_input_tokens": 50 * times, "output_tokens": 10 * times});
        let count = line(
            "event_msg",
            json!({"type": "token_count", "info": {"total_token_usage": usage(n), "last_token_usage": usage(1)}}),
        );
        let (id, arguments) = (format!("c{n}"), json!({"command": ["bash", "-lc", "make"]}).to_string());
        let output = format!(r#"{{"output":"no rule","metadata":{{"exit_code":2,"duration_seconds":{n}}}}}"#);
        lines.extend([
            line(
                "response_item",
                json!({"type": "function_call", "name": "shell", "call_id": id, "arguments": arguments}),
            ),
            count.clone(),
            line("response_item", json!({"type": "function_call_output", "call_id": id, "output": output})),
            count,
        ]);
    }
    lines.push(line("event_msg", json!({"type": "turn_aborted", "reason": "interrupted"})));
    let shelf = Shelf::new();
    shelf.lines("rollout.jsonl", &lines);
    let run = &shelf.audit().runs[0];
    assert_eq!((run.spent.steps, run.spent.tokens, run.usage.cache_read), (12, 1200, 600));
    assert_eq!((run.outcome, run.attended), (Some(Ending::Interrupted), true));
    assert_eq!(run.evidence[0].steps[0].to_string(), "make ✗ no rule");
}

#[test]
fn gemini_as_one_document() {
    let result = json!([{"functionResponse": {"response": {"output": "one"}}}]);
    let tokens = json!({"input": 90, "cached": 50, "output": 6, "thoughts": 4});
    let messages = json!([
        {"id": "a", "timestamp": at(1), "type": "user", "content": "Read it"},
        {"id": "b", "timestamp": at(2), "type": "gemini", "content": "", "tokens": tokens, "model": "gemini-2.5-pro",
         "toolCalls": [{"id": "1", "name": "read_file", "args": {"file_path": "a"}, "result": result}]},
        {"id": "c", "timestamp": at(5), "type": "gemini", "content": "It says one.", "tokens": tokens, "model": "gemini-2.5-pro"},
    ]);
    let shelf = Shelf::new();
    shelf.write(
        "session.json",
        format!("{{\n\"sessionId\": \"s\",\n\"projectHash\": \"h\",\n\"messages\": {messages:#}\n}}"),
    );
    let run = &shelf.audit().runs[0];
    assert_eq!(
        (run.task.as_str(), run.spent.steps, run.spent.tokens, run.spent.time.as_secs()),
        ("Read it", 2, 200, 4)
    );
    assert_eq!(run.outcome, Some(Ending::Finished));
}
