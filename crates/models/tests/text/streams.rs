use checkrein_models::anthropic::API as ANTHROPIC;
use checkrein_models::wire::{Request, StreamGate};
use serde_json::{Value, json};

use crate::agent::*;

fn chunk(words: &str) -> String {
    format!("data: {}\n\n", json!({"id": "c", "choices": [{"index": 0, "delta": {"content": words}}]}))
}

fn feed(gate: &mut StreamGate, bytes: &str) -> String {
    String::from_utf8(gate.feed(bytes.as_bytes()).unwrap()).unwrap()
}

#[test]
fn a_thought_goes_on_and_an_action_waits_however_it_is_cut() {
    for (prompt, thought, action) in [
        (REACT, "I will act on it.\n", "Action: shell\nAction Input: ls"),
        (SHELL, "Use `ls` now.\n", "```my_bash_command\nls\n```"),
        (TAGS, "Is 1 < 2?\n", "<execute_command><command>ls</command></execute_command>"),
    ] {
        let agent = Agent::taught(prompt);
        let mut gate = StreamGate::new(&agent.request());
        let letters = |text: &str| text.chars().map(|c| chunk(&c.to_string())).collect::<String>();
        assert_eq!(feed(&mut gate, &letters(thought)), letters(thought));
        assert_eq!(feed(&mut gate, &letters(action)), "");
        assert_eq!(gate.unsent_words(), "");
        assert_eq!(gate.release(), letters(action).as_bytes());
    }
}

#[test]
fn a_chat_waits_for_nothing() {
    let (agent, block) = (Agent::taught("Be brief."), chunk("```bash\nAction: `"));
    assert_eq!(feed(&mut StreamGate::new(&agent.request()), &block), block);
}

#[test]
fn a_second_answer_goes_on_in_a_block_of_its_own() {
    let events = |all: &[Value]| {
        all.iter()
            .map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()))
            .collect::<String>()
    };
    let begin =
        |index| json!({"type": "content_block_start", "index": index, "content_block": {"type": "text", "text": ""}});
    let say = |index, text| json!({"type": "content_block_delta", "index": index, "delta": {"type": "text_delta", "text": text}});
    let (open, end) =
        (json!({"type": "message_start", "message": {}}), json!({"type": "content_block_stop", "index": 0}));
    let agent = Agent::sending(json!({"system": REACT, "messages": [{"role": "user", "content": "Go."}]}));
    let mut gate = StreamGate::new(&Request::read(ANTHROPIC, "/messages", &agent.0, &[]).unwrap());
    let first = [open.clone(), begin(0), say(0, "Now"), say(0, ".\nAction: rm"), end.clone()];
    assert_eq!(feed(&mut gate, &events(&first)), events(&first[..3]));
    assert!(gate.can_go_on());
    gate.go_on();
    assert_eq!(feed(&mut gate, &events(&[open, begin(0), say(0, "No.")])), events(&[end, begin(1), say(1, "\n\nNo.")]));
}
