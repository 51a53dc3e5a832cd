use checkrein_core::Status;
use serde_json::{Value, json};

use crate::chat::{Chat, DEEP, HALF, says};

fn prompted(settings: &str) -> Chat {
    let chat = Chat::with_settings("gemini", settings);
    fire(&chat, "BeforeAgent", json!({"prompt": "Review it."}));
    chat
}

fn fire(chat: &Chat, event: &str, mut fields: Value) -> Value {
    fields["timestamp"] = fields.get("timestamp").cloned().unwrap_or_else(|| chat.tick().into());
    chat.send(event, fields)
}

/// The replies before and after a command.
fn shell(chat: &Chat, command: &str, status: &str) -> (Value, Value) {
    let mut call = json!({"tool_name": "run_shell_command", "tool_input": {"command": command}});
    let before = fire(chat, "BeforeTool", call.clone());
    let text =
        format!("<untrusted_context>\nOutput: no{status}\nProcess Group PGID: {}\n</untrusted_context>", chat.tick());
    call["tool_response"] = json!({"llmContent": text});
    let after = if before.is_null() { fire(chat, "AfterTool", call) } else { Value::Null };
    (before, after)
}

fn model(chat: &Chat, event: &str, opening: &str, chunk: &Value) -> Value {
    let request = json!({"model": "gemini-2.5-pro", "messages": [{"role": "user", "content": opening}]});
    fire(chat, event, json!({"llm_request": request, "llm_response": chunk}))
}

#[test]
fn a_repeat_is_noted_and_stopped_whatever_its_process_group_and_a_new_prompt_goes_on() {
    let chat = prompted("");
    let replies: Vec<_> = (0..5).map(|_| shell(&chat, "npm test", "\nExit Code: 1").1).collect();
    assert!(says(&replies[2]["hookSpecificOutput"]["additionalContext"], "Exit Code: 1"));
    assert!(says(&replies[3]["stopReason"], "it is stuck") && !says(&replies[3]["stopReason"], "PGID"));
    assert_eq!(model(&chat, "BeforeModel", "context", &Value::Null)["continue"], false);

    fire(&chat, "BeforeAgent", json!({"prompt": "Review it."}));
    assert_eq!(shell(&chat, "npm test", ""), (Value::Null, Value::Null));
}

#[test]
fn a_streamed_response_counts_once_with_its_thoughts_and_its_cache() {
    let chat = prompted("[prices.\"gemini-2.5-pro\"]\ninput = 10\ncache_read = 1\noutput = 100");
    let early = json!({"text": "Half", "usageMetadata": {"promptTokenCount": 1000, "candidatesTokenCount": 2}});
    let usage = json!({"promptTokenCount": 1000, "cachedContentTokenCount": 900, "candidatesTokenCount": 4, "totalTokenCount": 1010});
    let last = json!({"text": " way.", "candidates": [{"finishReason": "STOP"}], "usageMetadata": usage});
    for chunk in [&early, &last, &json!({"usageMetadata": usage})] {
        model(&chat, "AfterModel", "context", chunk);
    }
    model(&chat, "BeforeModel", "context", &Value::Null);
    assert_eq!((chat.run().spent().tokens, chat.run().spent().cost), (1010, 0.0029.into()));
    assert!(format!("{:?}", chat.run().done()).contains("Half way."));

    // One that breaks off was billed too.
    model(&chat, "AfterModel", "context", &early);
    fire(&chat, "AfterAgent", json!({}));
    assert_eq!(chat.run().spent().tokens, 2012);
}

#[test]
fn an_event_delivered_twice_counts_once_and_equal_calls_twice() {
    let chat = prompted("");
    for at in ["a", "b", "a", "b"] {
        fire(&chat, "BeforeTool", json!({"timestamp": at, "tool_name": "glob", "tool_input": {}}));
    }
    assert_eq!(chat.run().spent().steps, 2);
}

#[test]
fn a_send_back_resets_nothing() {
    let chat = prompted("[agents.main]\nwrap_up_after = 1\nfinish_with = [\"post_review\"]");
    shell(&chat, "ls", "");
    let reply = fire(&chat, "AfterAgent", json!({"prompt_response": "Enough."}));
    assert_eq!(reply["decision"], "block");
    fire(&chat, "BeforeAgent", json!({"prompt": reply["reason"]}));
    assert_eq!(shell(&chat, "pwd", "").0["decision"], "deny");
}

#[test]
fn calls_go_to_the_subagent_whose_model_answered_and_its_ending_is_never_refused() {
    let chat = prompted("[agents.scout]\nsteps = 1");
    model(&chat, "BeforeModel", "context", &Value::Null);
    for (name, task) in [("scout", "Look."), ("builder", "Build.")] {
        let args = json!({"agent_name": name, "prompt": task});
        fire(&chat, "BeforeTool", json!({"tool_name": "invoke_agent", "tool_input": args}));
    }
    let is_refused = |task| {
        model(&chat, "AfterModel", task, &json!({"candidates": [{"finishReason": "STOP"}]}));
        let command = format!("echo {}", chat.tick());
        shell(&chat, &command, "").0["decision"] == "deny"
    };
    assert_eq!(["Build.", "Look.", "Build.", "Look."].map(is_refused), [false, false, false, true]);
    let ending = json!({"tool_name": "complete_task", "tool_input": {"result": "Nothing."}});
    assert_eq!(fire(&chat, "BeforeTool", ending), Value::Null);

    // The person cancels both, and the top agent goes on.
    model(&chat, "BeforeModel", "context", &Value::Null);
    assert_eq!(shell(&chat, "ls", "").0, Value::Null);
    assert_eq!(chat.run().status(), Status::Open);
}

#[test]
fn odd_payloads_are_ordinary_and_broken_settings_hold_nothing_up() {
    let chat = prompted("[budget]\nstepz = 1");
    assert_eq!(fire(&chat, "Novelty", json!({"more": 1})), Value::Null);
    for args in [Value::Null, json!({"text": HALF}), json!({"list": DEEP})] {
        let reply = fire(&chat, "BeforeTool", json!({"tool_name": "novel", "tool_input": args}));
        assert!(says(&reply["systemMessage"], "stepz") && reply.as_object().unwrap().len() == 1, "{reply}");
    }
    assert_eq!(chat.run().spent().steps, 3);
}

#[test]
fn a_key_in_a_streamed_response_never_reaches_the_ledger() {
    let chat = prompted("");
    let piece = "Zq9".repeat(8);
    for text in [&format!("Use ghp_{piece}"), &piece, &format!("{piece} for it.")] {
        model(&chat, "AfterModel", "context", &json!({"text": text}));
    }
    fire(&chat, "AfterAgent", json!({}));
    assert!(chat.run().done().last_words.ends_with("] for it."));
    assert!(chat.stored().iter().all(|file| !String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains("Zq9")));
}

#[test]
fn an_agent_that_another_hook_always_sends_back_is_stopped() {
    let chat = prompted("");
    for round in 0..8 {
        fire(&chat, "AfterAgent", json!({"prompt_response": "Done.", "stop_hook_active": round > 0}));
    }
    assert!(matches!(chat.run().status(), Status::Stopped(_)));
}
