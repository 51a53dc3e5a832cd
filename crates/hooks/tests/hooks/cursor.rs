use serde_json::{Value, json};

use crate::chat::{Chat, merged};

#[test]
fn what_arrives_through_both_hooks_counts_once() {
    let chat = Chat::with_limit("cursor", "steps = 2");
    let twice =
        |event, fields: Value| ["cursor", "claude"].map(|hook| chat.pipe(hook, &chat.payload(event, &fields)).stdout);
    twice("beforeSubmitPrompt", json!({"generation_id": "1", "prompt": "Go."}));
    for _ in 0..2 {
        assert_eq!(twice("preToolUse", chat.fresh_call()), ["", ""]);
        chat.send("beforeShellExecution", json!({"command": "echo"}));
    }
    for answer in twice("preToolUse", chat.fresh_call()) {
        let answer: Value = serde_json::from_str(&answer).unwrap();
        assert_eq!(answer["permission"], "deny");
        assert!(answer["user_message"].as_str().unwrap().contains("Cursor reports no usage"));
    }
    assert!(chat.run().start().id.ends_with("-1"));
}

#[test]
fn a_repeated_failure_is_noted_and_is_not_taken_for_a_pass() {
    let chat = Chat::new("cursor");
    let answers = [1, 2, 3].map(|duration| {
        let call = chat.call("Shell", json!({"command": "npm test"}));
        chat.send("preToolUse", call.clone());
        let output = json!({"exitCode": 1, "stdout": "no module ./db", "durationMs": duration}).to_string();
        chat.send("postToolUse", merged(call, &json!({"tool_output": output})))
    });
    assert!(answers[2]["additional_context"].as_str().unwrap().contains("no module ./db"));
    assert!(chat.run().done().passed.items.is_empty());
}

#[test]
fn sending_the_agent_back_is_no_new_prompt() {
    let chat = Chat::new("cursor");
    chat.write("checkrein.toml", "[agents.main]\nwrap_up_after = 1\nfinish_with = [\"post_review\"]\n");
    chat.prompt("1", "Review.");
    chat.send("preToolUse", chat.fresh_call());
    chat.send("preToolUse", chat.fresh_call());
    assert_eq!(chat.send("stop", json!({"status": "aborted", "loop_count": 0})), Value::Null);
    let answer = chat.send("stop", json!({"status": "completed", "loop_count": 0}));
    chat.prompt("2", answer["followup_message"].as_str().unwrap());
    assert_eq!(chat.send("preToolUse", chat.fresh_call())["permission"], "deny");
    assert_eq!(chat.send("preToolUse", chat.call("MCP:post_review", json!({}))), Value::Null);
}
