//! One conversation in a scratch project.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use checkrein_core::RunState;
use checkrein_hooks::hook;
use checkrein_hosts::{Reply, named};
use checkrein_ledger::Ledger;
use checkrein_session::Governor;
use serde_json::{Value, json};
use tempfile::TempDir;

pub const MAIN: &str = "chat.jsonl";
/// In what is sent, these stand for half a surrogate pair and for a very deep list.
pub const HALF: &str = "<half>";
pub const DEEP: &str = "<deep>";

pub struct Chat {
    host: &'static str,
    folder: TempDir,
    governor: Governor,
    calls: Cell<u32>,
}

impl Chat {
    pub fn new(host: &'static str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let governor = Governor::with_ledger(Ledger::at(folder.path().join("state")));
        Self { host, folder, governor, calls: Cell::new(0) }
    }

    /// With this limit whether or not the tests' own environment looks attended.
    pub fn with_limit(host: &'static str, limit: &str) -> Self {
        let chat = Self::new(host);
        chat.write("checkrein.toml", &format!("[budget]\n{limit}\n[budget.attended]\n{limit}\n"));
        chat
    }

    pub fn with_settings(host: &'static str, settings: &str) -> Self {
        let chat = Self::new(host);
        chat.write("checkrein.toml", settings);
        chat
    }

    /// A text that differs from all before it.
    pub fn tick(&self) -> String {
        self.calls.replace(self.calls.get() + 1).to_string()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn log(&self, name: &str, lines: impl IntoIterator<Item = Value>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        let text: String = lines.into_iter().map(|line| format!("{line}\n")).collect();
        File::options().create(true).append(true).open(self.path(name)).unwrap().write_all(text.as_bytes()).unwrap();
    }

    pub fn payload(&self, event: &str, fields: &Value) -> String {
        let id = if self.host == "cursor" { "conversation_id" } else { "session_id" };
        let common =
            json!({"hook_event_name": event, id: "chat", "cwd": self.path(""), "transcript_path": self.path(MAIN)});
        merged(common, fields).to_string()
    }

    pub fn pipe(&self, hook_of: &str, payload: &str) -> Reply {
        hook(named(hook_of).unwrap(), &self.governor, payload.as_bytes())
    }

    /// The answer, which is null if nothing was printed.
    pub fn send(&self, event: &str, fields: Value) -> Value {
        let deep = "[".repeat(500) + &"]".repeat(500);
        let payload = self.payload(event, &fields).replace(HALF, r"\ud83d").replace(&json!(DEEP).to_string(), &deep);
        let Reply { stdout, .. } = self.pipe(self.host, &payload);
        assert!(!stdout.contains("\"allow\""));
        if stdout.is_empty() { Value::Null } else { serde_json::from_str(&stdout).unwrap() }
    }

    pub fn prompt(&self, id: &str, text: &str) -> Value {
        self.send("UserPromptSubmit", json!({"prompt_id": id, "generation_id": id, "prompt": text}))
    }

    /// A call with an id of its own.
    pub fn call(&self, tool: &str, args: Value) -> Value {
        self.calls.set(self.calls.get() + 1);
        json!({"tool_name": tool, "tool_input": args, "tool_use_id": format!("call-{}", self.calls.get())})
    }

    /// A command that differs from all before it.
    pub fn fresh_call(&self) -> Value {
        self.call("Bash", json!({"command": format!("echo {}", self.calls.get())}))
    }

    /// The conversation's files in the ledger.
    pub fn stored(&self) -> Vec<PathBuf> {
        let inside = |folder: PathBuf| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        inside(self.path("state/sessions")).flat_map(inside).collect()
    }

    /// Begins a run that a person is watching.
    pub fn attend(&self) {
        let mut session = self.governor.session(self.host, "chat", self.folder.path());
        session.begin(checkrein_session::Prompt { attended: true, ..Default::default() });
        assert!(session.commit().is_empty());
    }

    pub fn run(&self) -> RunState {
        self.governor.session(self.host, "chat", self.folder.path()).run().unwrap().clone()
    }
}

pub fn merged(mut fields: Value, more: &Value) -> Value {
    fields.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    fields
}

/// What an answer tells the model under `field`.
pub fn told<'a>(answer: &'a Value, field: &str) -> &'a str {
    answer["hookSpecificOutput"][field].as_str().unwrap_or_default()
}

pub fn says(text: &Value, words: &str) -> bool {
    text.as_str().is_some_and(|text| text.contains(words))
}
