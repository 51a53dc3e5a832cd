use checkrein_audit::{Audit, Ending};
use checkrein_core::Policy;
use serde_json::{Value, json};

use crate::{Shelf, at, audit_of};

/// A transcript. Each line takes a second, and ids follow from the time.
#[derive(Clone, Default)]
struct Log {
    lines: Vec<Value>,
    second: u64,
}

impl Log {
    fn from(second: u64) -> Self {
        Self { second, ..Self::default() }
    }

    fn line(mut self, kind: &str, message: Value) -> Self {
        self.second += 1;
        let (uuid, timestamp) = (format!("u{}", self.second), at(self.second));
        self.lines
            .push(json!({"type": kind, "message": message, "uuid": uuid, "timestamp": timestamp, "sessionId": "s"}));
        self
    }

    fn with(mut self, field: &str, value: impl Into<Value> + Copy) -> Self {
        self.lines.iter_mut().for_each(|line| line[field] = value.into());
        self
    }

    fn hears(self, text: &str) -> Self {
        self.line("user", json!({"content": text}))
    }

    /// A response of 100 tokens, streamed in two lines.
    fn responds(self, block: Value) -> Self {
        let id = format!("m{}", self.second);
        let part = |block, output| json!({"id": id, "model": "claude-sonnet-5", "content": [block], "usage": {"input_tokens": 70, "output_tokens": output}});
        self.line("assistant", part(json!({"type": "thinking"}), 1)).line("assistant", part(block, 30))
    }

    fn runs(self, command: &str) -> Self {
        let id = format!("t{}", self.second);
        self.responds(
            json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command, "description": id}}),
        )
        .line("user", json!({"content": [{"type": "tool_result", "tool_use_id": id, "content": command}]}))
    }

    fn says(self, text: &str) -> Self {
        self.responds(json!({"type": "text", "text": text}))
    }
}

fn tasks_and_tokens(audit: &Audit) -> Vec<(&str, u64)> {
    audit.runs.iter().map(|run| (run.task.as_str(), run.usage.total())).collect()
}

#[test]
fn only_a_persons_prompt_begins_a_run() {
    let log = Log::default().hears("one").runs("ls").says("Done.").hears("<task-notification>").says("Noted.");
    let log = log.hears("<command-name>/cost</command-name>").hears("<local-command-stdout>$1");
    let log = log.hears("two").runs("pwd").says("Next I").hears("[Request interrupted by user]");
    let shelf = Shelf::new();
    shelf.lines("s.jsonl", &log.lines);
    let audit = shelf.audit();
    assert_eq!(tasks_and_tokens(&audit), [("one", 300), ("two", 200)]);
    assert_eq!([0, 1].map(|run| audit.runs[run].outcome.unwrap()), [Ending::Finished, Ending::Interrupted]);
    assert_eq!((audit.summary.model_calls, audit.summary.tool_calls, audit.summary.spent.tokens), (5, 2, 500));
}

#[test]
fn a_subagent_belongs_to_the_run_that_it_worked_in() {
    let mut main = Log::default().hears("one").says("Done.").hears("two").runs("ls");
    main.second = 200;
    let looping = (0..12).fold(Log::from(20).hears("look"), |log, _| log.runs("cat a"));
    let shelf = Shelf::new();
    let path = shelf.lines("s.jsonl", &main.says("Done.").lines);
    shelf.lines("s/subagents/agent-a.jsonl", &looping.lines);
    shelf.write("s/subagents/agent-a.meta.json", r#"{"agentType": "scout"}"#);
    shelf.lines("s/subagents/agent-b.jsonl", &Log::from(100).hears("deeper").says("Found.").lines);
    shelf.write("s/subagents/agent-b.meta.json", r#"{"parentAgentId": "a"}"#);
    for audit in [shelf.audit(), audit_of(path, &Policy::default())] {
        assert_eq!(tasks_and_tokens(&audit), [("one", 100), ("two", 1500)]);
        assert_eq!((audit.runs[1].stop.as_ref().unwrap().agent.as_str(), audit.runs[1].spent.depth), ("scout", 2));
        assert_eq!((audit.files, audit.skipped), (3, vec![]));
    }
}

#[test]
fn a_subagent_counts_in_the_older_layout_and_without_its_conversation() {
    let shelf = Shelf::new();
    shelf.lines("p/s.jsonl", &Log::default().hears("one").runs("ls").lines);
    shelf.lines("p/agent-a.jsonl", &Log::from(20).hears("beside").says("Found.").lines);
    let orphan = Log::from(40).hears("orphan").says("Found.").with("sessionId", "lost");
    shelf.lines("p/lost/subagents/agent-b.jsonl", &orphan.lines);
    assert_eq!(tasks_and_tokens(&shelf.audit()), [("one", 200), ("orphan", 100)]);
}

#[test]
fn a_transcript_and_its_subagent_are_known_wherever_they_are_kept() {
    let main = Log::default().hears("one").runs("ls").with("isSidechain", false);
    let subagent = Log::from(20).hears("look").says("Found.").with("isSidechain", true);
    for name in ["full.jsonl", "agent-7.jsonl", "subagents/log.txt", "projects/shop/memory/monday"] {
        let shelf = Shelf::new();
        shelf.lines(name, &main.lines);
        shelf.lines("tasks/1/helper.log", &subagent.lines);
        assert_eq!(tasks_and_tokens(&shelf.audit()), [("one", 200)], "{name}");
    }
}

#[test]
fn a_transcript_is_known_though_its_first_line_is_torn_or_new() {
    for first in [r#"d":"u0"}"#, r#"{"type":"something-new"}"#] {
        let shelf = Shelf::new();
        let lines: String =
            Log::default().hears("one").runs("ls").lines.iter().map(|line| format!("\n{line}")).collect();
        shelf.write("tail", format!("{first}{lines}"));
        assert_eq!(tasks_and_tokens(&shelf.audit()), [("one", 100)], "{first}");
    }
}

#[test]
fn history_that_is_copied_counts_once() {
    let begun = Log::default().hears("one").runs("ls");
    let whole = begun.clone().runs("pwd").says("Done.");
    let shelf = Shelf::new();
    shelf.lines("a-fork.jsonl", &Log { second: 100, ..begun.clone() }.hears("two").says("Done.").lines);
    shelf.lines("b-first.jsonl", &[whole.lines.clone(), whole.lines].concat());
    shelf.lines("c-went-on.jsonl", &Log { second: 200, ..begun }.runs("date").lines);
    let audit = shelf.audit();
    assert_eq!(tasks_and_tokens(&audit), [("two", 100), ("one", 300), ("one", 100)]);
    assert_eq!((audit.summary.model_calls, audit.summary.tool_calls, audit.summary.spent.tokens), (5, 3, 500));
}

#[test]
fn half_a_character_or_an_unknown_kind_of_line_is_no_damage() {
    let lines = Log::default().hears("cut HALF").line("notice", json!("plain text")).says("Done.").lines;
    let shelf = Shelf::new();
    shelf.write("s.jsonl", lines.iter().map(|line| format!("{line}\n").replace("HALF", r"\ud83d")).collect::<String>());
    let audit = shelf.audit();
    assert_eq!((tasks_and_tokens(&audit), audit.damaged.len()), (vec![("cut \u{fffd}", 100)], 0));
}
