use checkrein_core::{Reason, Status};
use serde_json::{Value, json};

use crate::chat::{Chat, MAIN, merged, says, told};

fn response(id: &str, output: u64) -> Value {
    let (usage, content) =
        (json!({"input_tokens": 100, "output_tokens": output}), json!([{"type": "text", "text": id}]));
    json!({"type": "assistant", "message": {"id": id, "model": "claude-sonnet-5", "usage": usage, "content": content}})
}

fn typed(text: &str) -> Value {
    json!({"type": "user", "message": {"role": "user", "content": text}})
}

fn child(id: &str) -> Value {
    json!({"agent_id": id, "agent_type": "reviewer"})
}

#[test]
fn a_repeat_is_noted_then_stopped_however_it_is_described() {
    let chat = Chat::new("claude");
    let answers: Vec<_> = (0..4)
        .map(|n| {
            let call = chat.call("Bash", json!({"command": "git show", "description": format!("Try {n}")}));
            assert_eq!(chat.send("PreToolUse", call.clone()), Value::Null);
            let after = chat.send("PostToolUse", merged(call.clone(), &json!({"tool_response": {"stdout": "x"}})));
            chat.send("PostToolBatch", json!({"tool_calls": [merged(call, &json!({"tool_response": "x"}))]}));
            after
        })
        .collect();
    assert!(told(&answers[2], "additionalContext").contains("git show"));
    assert_eq!(answers[3]["continue"], false);
    assert_eq!(chat.run().spent().steps, 4);
    let next = chat.send("PreToolUse", chat.fresh_call());
    assert_eq!((told(&next, "permissionDecision"), &next["continue"]), ("deny", &json!(false)));
}

#[test]
fn an_edit_that_fires_no_hook_of_its_own_still_counts() {
    let chat = Chat::new("claude");
    for _ in 0..5 {
        let edit = chat.call("Edit", json!({"file_path": "a.txt", "old_string": "absent"}));
        chat.send("PostToolBatch", json!({"tool_calls": [merged(edit, &json!({"tool_response": "not found"}))]}));
    }
    assert_eq!(chat.run().status(), Status::Stopped(Reason::Stuck));
    assert!(chat.run().done().files.items.is_empty());
}

#[test]
fn only_a_persons_new_prompt_begins_a_run() {
    let chat = Chat::with_limit("claude", "steps = 1");
    chat.prompt("1", "Fix it.");
    chat.send("PreToolUse", chat.call("CronCreate", json!({"prompt": "Check the build."})));
    chat.send("PreToolUse", chat.fresh_call());
    assert_eq!(chat.send("SessionStart", json!({"source": "resume"})), Value::Null);
    for (id, text) in [("1", "Fix it."), ("2", "<task-notification>\ndone"), ("3", "Check the build.")] {
        assert_eq!(chat.prompt(id, text)["continue"], false, "{text}");
    }
    assert_eq!(chat.prompt("4", "Fix it."), Value::Null);
    assert_eq!(chat.send("PreToolUse", chat.fresh_call()), Value::Null);
}

#[test]
fn a_run_is_billed_once_for_each_of_its_own_responses() {
    let chat = Chat::new("claude");
    chat.log(MAIN, [typed("Before."), response("old", 7)]);
    chat.prompt("1", "Go.");
    chat.log(MAIN, [typed("Go."), response("a", 1)]);
    chat.send("PreToolUse", chat.fresh_call());
    chat.log(MAIN, [response("a", 20), response("b", 30)]);
    chat.send("SubagentStop", child("c"));
    chat.log("chat/subagents/agent-c.jsonl", [typed("Review."), response("late", 40)]);
    chat.send("SessionEnd", json!({}));
    assert_eq!(chat.run().spent().tokens, 120 + 130 + 140);
    assert_eq!(chat.run().done().last_words, "b");
    chat.prompt("2", "More.");
    chat.log(MAIN, [typed("More."), response("next", 5)]);
    chat.send("Stop", json!({}));
    assert_eq!(chat.run().spent().tokens, 105);
}

#[test]
fn history_before_the_last_prompt_belongs_to_no_run() {
    for hears_prompt in [true, false] {
        let chat = Chat::new("claude");
        if hears_prompt {
            chat.prompt("1", "Go on in a fork.");
            chat.log(MAIN, [json!({"type": "queue-operation"})]);
            chat.send("PreToolUse", chat.fresh_call());
        }
        chat.log(MAIN, [typed("Before."), response("old", 7), typed("Go on in a fork."), response("a", 1)]);
        chat.log(MAIN, [typed("<task-notification>"), response("b", 2)]);
        chat.send("PreToolUse", chat.fresh_call());
        assert_eq!(chat.run().spent().tokens, 101 + 102);
    }
}

#[test]
fn a_backlog_costs_what_its_responses_do_and_is_not_counted_again_in_a_rewritten_file() {
    let (one, many) = (Chat::new("claude"), Chat::new("claude"));
    let backlog = |count| (0..count).map(|n| response(&format!("r{n}"), 9_900));
    for (chat, count) in [(&one, 1), (&many, 300)] {
        chat.log(MAIN, backlog(count));
        chat.send("PreToolUse", chat.fresh_call());
    }
    assert_eq!(many.run().spent().cost.0, 300 * one.run().spent().cost.0);
    many.write(MAIN, "{}\n");
    many.log(MAIN, backlog(301));
    many.send("PreToolUse", many.fresh_call());
    assert_eq!(many.run().spent().tokens, 301 * 10_000);
}

#[test]
fn the_bill_is_whole_after_many_subagents() {
    let chat = Chat::new("claude");
    for id in (0..30).map(|n| format!("c{n}")) {
        chat.send("SubagentStop", child(&id));
        chat.log(&format!("chat/subagents/agent-{id}.jsonl"), [response(&id, 0)]);
    }
    chat.send("Stop", json!({}));
    assert_eq!(chat.run().spent().tokens, 3000);
}

#[test]
fn a_nested_subagent_is_placed_under_its_parent() {
    let chat = Chat::new("claude");
    chat.log(MAIN, [typed("Go.")]);
    for (id, meta) in [("a", "{}"), ("b", r#"{"parentAgentId": "a"}"#)] {
        chat.send("SubagentStart", child(id));
        chat.write(&format!("chat/subagents/agent-{id}.meta.json"), meta);
        chat.send("PreToolUse", merged(chat.fresh_call(), &child(id)));
    }
    assert_eq!(chat.run().spent().depth, 2);
}

#[test]
fn a_subagent_that_ends_without_its_finishing_call_is_sent_back() {
    let chat = Chat::new("claude");
    chat.write("checkrein.toml", "[agents.reviewer]\nwrap_up_after = 1\nfinish_with = [\"post_review\"]\n");
    let answers = [0, 1].map(|_| chat.send("PreToolUse", merged(chat.fresh_call(), &child("a"))));
    assert_eq!(answers.each_ref().map(|answer| told(answer, "permissionDecision")), ["", "deny"]);
    let answer = chat.send("SubagentStop", child("a"));
    assert_eq!(answer["decision"], "block");
    assert!(answer["reason"].as_str().unwrap().contains("post_review"));
}

#[test]
fn the_hosts_own_answer_tool_runs_once_past_the_limit() {
    let chat = Chat::with_limit("claude", "steps = 1");
    chat.send("PreToolUse", chat.fresh_call());
    assert_eq!(chat.send("PreToolUse", chat.call("StructuredOutput", json!({"ok": false}))), Value::Null);
    assert_eq!(chat.send("PreToolUse", chat.call("StructuredOutput", json!({"ok": true})))["continue"], false);
}

#[test]
fn an_agent_that_another_hook_keeps_talking_is_stopped() {
    let chat = Chat::new("claude");
    for n in 0..7 {
        chat.send("Stop", json!({"last_assistant_message": "Nothing is left to do.", "stop_hook_active": n > 0}));
    }
    assert_eq!(chat.run().status(), Status::Stopped(Reason::Stuck));
}

#[test]
fn odd_payloads_are_ordinary() {
    let chat = Chat::new("claude");
    let call = |args: &str| chat.payload("PreToolUse", &chat.call("New", json!("ARGS"))).replace("\"ARGS\"", args);
    let deep = "[".repeat(5000) + &"]".repeat(5000);
    let bare = chat.payload("PreToolUse", &json!({"transcript_path": null, "novelty": [1]}));
    for payload in [call(r#"{"text": "cut \ud83d"}"#), call(&deep), bare, chat.payload("Novelty", &json!({}))] {
        assert_eq!(chat.pipe("claude", &payload), Default::default());
    }
    assert_eq!(chat.run().spent().steps, 3);
}

#[test]
fn faults_are_shown_and_block_nothing() {
    let chat = Chat::new("claude");
    chat.write("checkrein.toml", "[budget]\nstepz = 3\n");
    chat.write("chat.jsonl/not-a-transcript", "");
    assert!(chat.prompt("1", "Go.")["systemMessage"].as_str().unwrap().contains("stepz"));
    let answer = chat.send("PreToolUse", chat.fresh_call());
    assert_eq!(answer.as_object().unwrap().len(), 1);
    assert!(answer["systemMessage"].as_str().unwrap().contains("tokens and cost are not counted"));
}

#[test]
fn a_hand_back_says_when_there_was_no_usage_to_count() {
    let chat = Chat::with_limit("claude", "steps = 1");
    chat.send("PreToolUse", chat.fresh_call());
    assert!(chat.send("PreToolUse", chat.fresh_call())["stopReason"].as_str().unwrap().contains("showed no usage"));
}

#[test]
fn a_new_shape_of_a_minor_field_leaves_the_call_guarded() {
    let chat = Chat::new("claude");
    let odd = json!({"model": {"id": "claude-sonnet-5"}, "source": [], "session_crons": 0});
    assert_eq!(chat.send("PreToolUse", merged(chat.fresh_call(), &odd)), Value::Null);
    assert_eq!(chat.run().spent().steps, 1);
}

#[test]
fn a_run_keeps_its_limits_when_its_settings_are_removed() {
    let chat = Chat::with_limit("claude", "steps = 1");
    chat.send("PreToolUse", chat.fresh_call());
    std::fs::remove_file(chat.path("checkrein.toml")).unwrap();
    let answer = chat.send("PreToolUse", chat.fresh_call());
    assert!(answer["continue"] == false && says(&answer["systemMessage"], "last good"), "{answer}");
    assert_eq!(chat.prompt("2", "Go on."), Value::Null);
    assert!((0..3).all(|_| chat.send("PreToolUse", chat.fresh_call()).is_null()));
}

#[test]
fn a_run_that_is_wholly_lost_is_reported_and_not_stopped() {
    for damage in ["\0\0", "\0\n\0\n"] {
        let chat = Chat::new("claude");
        chat.send("PreToolUse", chat.fresh_call());
        chat.stored().iter().for_each(|file| std::fs::write(file, damage).unwrap());
        assert!(says(&chat.send("PreToolUse", chat.fresh_call())["systemMessage"], "counts from zero"));
        assert_eq!(chat.send("PreToolUse", chat.fresh_call()), Value::Null);
    }
}
