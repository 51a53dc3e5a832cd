//! Runaways that make no call, each with its healthy twin.

use checkrein_core::{Reason, Status};
use serde_json::{Value, json};

use crate::chat::{Chat, MAIN, merged, says};

const STUCK: Status = Status::Stopped(Reason::Stuck);

fn prompted(chat: Chat) -> Chat {
    chat.prompt("first", "Finish the migration.");
    chat
}

fn ends_turn(chat: &Chat, turn: &str, words: &str) -> Value {
    chat.send("Stop", json!({"turn_id": turn, "status": "completed", "last_assistant_message": words}))
}

fn runs(chat: &Chat, command: &str, output: &str) {
    let call = chat.call("Bash", json!({"command": command}));
    chat.send("PreToolUse", call.clone());
    chat.send("PostToolUse", merged(call, &json!({"tool_response": output})));
}

fn compacts(chat: &Chat, trigger: &str) -> Value {
    chat.send("PreCompact", json!({"trigger": trigger}))
}

#[test]
fn turns_that_the_host_starts_are_steps_and_one_sentence_for_ever_is_stuck() {
    for host in ["claude", "codex", "cursor"] {
        let chat = prompted(Chat::new(host));
        (0..30).for_each(|_| drop(ends_turn(&chat, &chat.tick(), "The pause still holds.")));
        assert_eq!(chat.run().status(), STUCK, "{host}");
    }
}

#[test]
fn such_turns_meet_the_budget_and_one_that_comes_through_two_hooks_counts_once() {
    let chat = prompted(Chat::with_limit("codex", "steps = 5"));
    let plans = ["Read the schema.", "Weigh the indexes.", "Draft a rollback.", "Ask about locks.", "Time it.", "Go."];
    for (steps, plan) in (1..).zip(plans) {
        (0..2).for_each(|_| drop(ends_turn(&chat, plan, plan)));
        assert_eq!(chat.run().spent().steps, steps);
    }
    assert_eq!(chat.run().status(), Status::Stopped(Reason::Steps));
}

#[test]
fn a_loop_of_one_call_a_turn_is_seen_across_the_turns() {
    let chat = prompted(Chat::new("codex"));
    for _ in 0..30 {
        runs(&chat, "cat plan.md", "Blocked on the vendor.");
        ends_turn(&chat, &chat.tick(), "Still blocked.");
    }
    assert_eq!(chat.run().status(), STUCK);
}

#[test]
fn the_same_answer_to_news_or_to_a_schedule_is_no_loop() {
    let notice: fn(&str) -> String = |task| format!("<task-notification>Task {task} is done.");
    for message in [notice, |_| "<scheduled-task>Say that you are there.".to_owned()] {
        let chat = prompted(Chat::new("claude"));
        for turn in (0..30).map(|_| chat.tick()) {
            ends_turn(&chat, &turn, "Waiting for the others.");
            chat.prompt(&turn, &message(&turn));
        }
        assert_eq!((chat.run().status(), chat.run().spent().steps), (Status::Finished, 30));
    }
}

#[test]
fn a_goal_that_a_person_sets_is_a_run_of_its_own() {
    let text = "<codex_internal_context source=\"user_goal\">\nUser set the goal: \"Ship it.\"\nUser set goal status: \"active\".";
    let set = json!({"type": "response_item", "payload": {"type": "message", "id": "m1", "role": "user", "content": [{"text": text}]}});
    let started =
        json!({"type": "event_msg", "payload": {"type": "task_started", "turn_attribution": {"turn_trigger": "goal"}}});
    for (chat, id) in [(Chat::new("codex"), "-1"), (prompted(Chat::new("codex")), "-2")] {
        chat.log(MAIN, [set.clone(), started.clone()]);
        ends_turn(&chat, "goal", "Begun.");
        let run = chat.run();
        assert_eq!((&*run.start().task, run.start().id.ends_with(id), run.spent().steps), ("Ship it.", true, 1));
    }
}

#[test]
fn a_spiral_of_compactions_is_ended_and_the_next_prompt_may_still_compact() {
    for host in ["claude", "codex"] {
        let chat = prompted(Chat::with_settings(host, "[budget]\nfinish_with = [\"post\"]"));
        let stop = (0..30).map(|_| compacts(&chat, "auto")).find(|answer| answer["continue"] == false).unwrap();
        assert!(says(&stop["stopReason"], "it is stuck"), "{stop}");
        assert_eq!(compacts(&chat, "auto"), Value::Null);
    }
}

#[test]
fn reading_the_same_files_after_each_compaction_is_no_work() {
    let chat = prompted(Chat::with_settings("claude", "[stuck]\nsensitivity = \"low\""));
    for _ in 0..12 {
        runs(&chat, "cat big.log", "the same megabyte");
        compacts(&chat, "auto");
    }
    assert_eq!(chat.run().status(), STUCK);
}

#[test]
fn compactions_between_new_work_or_waits_or_by_hand_end_nothing() {
    let rounds: [fn(&Chat) -> &str; 3] = [
        |chat| (runs(chat, &format!("cat part{}", chat.tick()), &format!("part {}", chat.tick())), "auto").1,
        |chat| (runs(chat, "sleep 600; ./status", "rolling out"), "auto").1,
        |_| "manual",
    ];
    for round in rounds {
        let chat = prompted(Chat::with_settings("claude", "[stuck]\nmode = \"observe\""));
        (0..30).for_each(|_| drop(compacts(&chat, round(&chat))));
        assert!(!chat.run().caveats().concat().contains("compacted"));
    }
}
