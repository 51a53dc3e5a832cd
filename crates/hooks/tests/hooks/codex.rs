use checkrein_core::{Reason, Status};
use serde_json::{Value, json};

use crate::chat::{Chat, MAIN, merged, told};

fn line(kind: &str, payload: Value) -> Value {
    json!({"type": kind, "payload": payload})
}

fn response(id: &str) -> Value {
    let usage = json!({"input_tokens": 1000, "cached_input_tokens": 400, "output_tokens": 50});
    line("token_usage_record", json!({"response_id": id, "model": "gpt-6.3-astra", "usage": usage}))
}

#[test]
fn a_stopped_run_has_every_call_refused_in_the_one_way_that_codex_obeys() {
    let chat = Chat::with_limit("codex", "steps = 1");
    chat.log(MAIN, [line("session_meta", json!({"originator": "codex_exec"}))]);
    let answers = [0; 3].map(|_| chat.send("PreToolUse", chat.fresh_call()));
    assert_eq!(answers.each_ref().map(|answer| told(answer, "permissionDecision")), ["", "deny", "deny"]);
    assert!(answers.iter().all(|answer| answer.get("continue").is_none()));
    assert!(told(&answers[1], "permissionDecisionReason").contains("checkrein show"));
    assert_eq!(chat.prompt("2", "Go on."), Value::Null);
    assert_eq!(chat.send("PreToolUse", chat.fresh_call()), Value::Null);
}

#[test]
fn only_a_known_ui_is_attended() {
    for (originator, attended) in [("codex-tui", true), ("codex_exec", false), ("novelty", false)] {
        let chat = Chat::new("codex");
        chat.log(MAIN, [line("session_meta", json!({"originator": originator}))]);
        chat.prompt("1", "Go.");
        assert_eq!(chat.run().start().attended, attended, "{originator}");
    }
}

#[test]
fn exit_codes_come_from_the_transcript_also_for_calls_side_by_side() {
    let chat = Chat::new("codex");
    let calls = ["make good", "make bad"].map(|command| chat.call("Bash", json!({"command": command})));
    for (call, code) in calls.iter().zip([0, 2]) {
        chat.send("PreToolUse", call.clone());
        let item = json!({"type": "CommandExecution", "id": call["tool_use_id"], "exit_code": code});
        chat.log(MAIN, [line("event_msg", json!({"type": "item_completed", "item": item}))]);
    }
    for call in calls {
        chat.send("PostToolUse", merged(call, &json!({"tool_response": "ran"})));
    }
    assert_eq!(chat.run().done().passed.items, ["make good"]);
}

#[test]
fn a_patch_that_fails_again_and_again_is_noted_then_stopped() {
    for in_script in [true, false] {
        let chat = Chat::new("codex");
        let answers = [0, 1, 2, 3, 4, 5].map(|n| {
            let patch = chat.call("apply_patch", json!({"command": "*** Begin Patch\n*** End Patch\n"}));
            let (id, output) = match in_script {
                true => (json!("script"), format!("Script failed\nWall time 0.{n} seconds\nOutput:\nno such line")),
                false => (patch["tool_use_id"].clone(), "no such line".to_owned()),
            };
            let answer = chat.send("PreToolUse", patch);
            let output = json!({"type": "custom_tool_call_output", "call_id": id, "output": output});
            chat.log(MAIN, [line("response_item", output)]);
            answer
        });
        assert!(told(&answers[3], "additionalContext").contains("no such line"));
        assert_eq!(chat.run().status(), Status::Stopped(Reason::Stuck));
    }
}

#[test]
fn subagents_are_nested_and_billed_and_their_prompts_reset_nothing() {
    let chat = Chat::new("codex");
    chat.prompt("1", "Go.");
    chat.log(MAIN, [response("top")]);
    for (id, parent) in [("a", "chat"), ("b", "a")] {
        let started = line("event_msg", json!({"type": "task_started"}));
        chat.log(
            id,
            [line("session_meta", json!({"parent_thread_id": parent})), response("copied"), started, response(id)],
        );
        let child = json!({"agent_id": id, "transcript_path": chat.path(id), "turn_id": id, "prompt": "Review."});
        chat.send("SubagentStart", child.clone());
        chat.send("UserPromptSubmit", child);
    }
    chat.send("Stop", json!({}));
    assert_eq!((chat.run().spent().depth, chat.run().spent().tokens), (2, 3 * 1050));
}

#[test]
fn usage_that_names_no_model_is_priced_as_the_events() {
    let chat = Chat::with_settings("codex", "[prices.mine]\ninput = 10\noutput = 10");
    chat.log(MAIN, [json!({"type": "token_usage_record", "payload": {"usage": {"input_tokens": 1000}}})]);
    chat.send("PreToolUse", merged(chat.fresh_call(), &json!({"model": "mine"})));
    assert_eq!(chat.run().spent().cost, 0.01.into());
}
