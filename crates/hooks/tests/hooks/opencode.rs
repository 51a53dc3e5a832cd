use checkrein_core::{Reason, Status};
use serde_json::{Value, json};

use crate::chat::{Chat, DEEP, HALF, says};

/// Sends an event of the last session in `path`, each of which is named after its agent.
fn fire(chat: &Chat, path: &[&str], event: &str, payload: &Value) -> Value {
    let lineage: Vec<_> = path.iter().map(|id| json!({"id": id, "agent": id})).collect();
    chat.send("", json!({"event": event, "payload": payload, "lineage": lineage, "model": "own-model"}))
}

fn message(id: &str, part: &Value) -> Value {
    json!({"output": {"message": {"id": id, "agent": "reviewer"}, "parts": [part]}})
}

fn call(chat: &Chat, path: &[&str], tool: &str, args: &Value) -> Value {
    let payload = json!({"input": {"tool": tool, "callID": chat.tick()}, "output": {"args": args}});
    fire(chat, path, "tool.execute.before", &payload)
}

#[test]
fn only_a_persons_new_prompt_begins_a_run() {
    let chat = Chat::with_settings("opencode", "[agents.reviewer]\nsteps = 1");
    let typed = json!({"text": "Review it."});
    fire(&chat, &["chat"], "chat.message", &message("first", &typed));
    assert_eq!(call(&chat, &["chat"], "read", &json!({})), json!({}));
    assert!(says(&call(&chat, &["chat"], "read", &json!({}))["refuse"], "Stopped by checkrein"));

    fire(&chat, &["chat"], "chat.message", &message("first", &typed));
    fire(&chat, &["chat", "child"], "chat.message", &message("task", &typed));
    fire(&chat, &["chat"], "chat.message", &message("auto", &json!({"text": "Continue.", "synthetic": true})));
    assert!(says(&fire(&chat, &["chat", "child"], "chat.params", &json!({}))["stop"], "agent reviewer"));

    fire(&chat, &["chat"], "chat.message", &message("second", &typed));
    assert_eq!(fire(&chat, &["chat"], "chat.params", &json!({})), json!({}));
}

#[test]
fn a_grandchild_spends_its_parents_share() {
    let chat = Chat::with_settings("opencode", "[agents.scout]\nsteps = 1");
    let is_refused = |path| call(&chat, path, "read", &json!({}))["refuse"].is_string();
    let paths: [&[_]; 3] = [&["chat", "scout", "general"], &["chat", "scout"], &["chat"]];
    assert_eq!(paths.map(is_refused), [false, true, false]);
    assert_eq!(chat.run().spent().depth, 2);
}

#[test]
fn a_subagents_same_answer_is_a_repeat_whatever_its_session() {
    let chat = Chat::with_settings("opencode", "");
    for _ in 0..5 {
        let id = format!("ses_{}", chat.tick());
        let content = json!([{"type": "text", "text": format!("<subagent sessionID=\"{id}\">\nNo idea.")}]);
        let result = json!({"content": content, "metadata": {"sessionID": id}});
        let payload = json!({"sessionID": "chat", "id": id, "tool": "subagent", "input": {}, "result": result});
        fire(&chat, &[], "tool.execute.before", &payload);
        fire(&chat, &[], "tool.execute.after", &payload);
    }
    assert_eq!(chat.run().status(), Status::Stopped(Reason::Stuck));
}

#[test]
fn a_sessions_totals_count_once_for_what_they_add() {
    let chat = Chat::with_settings("opencode", "");
    let totals =
        |count: u32| json!({"cost": count, "tokens": {"input": count, "reasoning": count, "cache": {"read": count}}});
    let payload = json!({"id": "event", "data": totals(7), "before": totals(5)});
    for _ in 0..2 {
        fire(&chat, &["chat"], "event:session.usage.updated", &payload);
    }
    assert_eq!((chat.run().spent().tokens, chat.run().spent().cost), (6, 2.0.into()));
}

#[test]
fn a_step_ends_the_run_only_if_it_made_no_call_and_wrote_no_summary() {
    let chat = Chat::with_settings("opencode", "");
    let status_after = |turn: Value| {
        let part = json!({"id": chat.tick(), "type": "step-finish", "reason": "stop", "tokens": {"output": 1}});
        let payload = json!({"input": {"properties": {"sessionID": "chat", "part": part}}});
        chat.send("", json!({"event": "message.part.updated", "payload": payload, "turn": turn}));
        chat.run().status()
    };
    let turns = [json!({"called": true}), json!({"aside": true}), json!({"words": "Done."})];
    assert_eq!(turns.map(status_after), [Status::Open, Status::Open, Status::Finished]);
    assert_eq!(chat.run().spent().tokens, 3);
}

#[test]
fn odd_payloads_are_ordinary_and_broken_settings_hold_nothing_up() {
    let chat = Chat::with_settings("opencode", "[budget]\nstepz = 1");
    assert_eq!(fire(&chat, &["chat"], "novelty", &json!([1])), Value::Null);
    for args in [Value::Null, json!({"text": HALF}), json!({"list": DEEP})] {
        let reply = call(&chat, &["chat"], "novel", &args);
        assert!(says(&reply["warn"], "stepz") && reply.as_object().unwrap().len() == 1, "{reply}");
    }
    assert_eq!(chat.run().spent().steps, 3);
}
