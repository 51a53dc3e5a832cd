//! Claude Code's transcripts, read after the fact.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::Path;

use checkrein_core::MAIN;
use serde::Deserialize;
use serde::de::IgnoredAny;
use xxhash_rust::xxh3::xxh3_64;

use super::tools;
use super::transcript::{self, Block, Line, Message, Meta, SYNTHETIC};
use crate::json;
use crate::log::{self, Form, Item, LineReader, Log, LoggedCall, Subagent, Told, Transcript};
use crate::results::ToolResult;

pub(super) static LOG: Log = Log {
    places: |home, settings| vec![settings.join("projects"), home.join(".config/claude/projects")],
    is_companion,
    recognise,
};

/// How the lines begin that hold what a command printed, with no model involved.
const LOCAL_OUTPUT: [&str; 3] = ["<local-command-", "<bash-stdout>", "<bash-stderr>"];

fn is_companion(path: &Path) -> bool {
    let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
    let is_kept_in = |folder: &Path| folder.ends_with("tool-results") || folder.ends_with("memory");
    let is_in_projects = path.ancestors().any(|folder| folder.ends_with("projects"));
    name.ends_with(".meta.json")
        || name == "sessions-index.json"
        || (is_in_projects && !name.contains(".jsonl") && path.ancestors().any(is_kept_in))
}

fn recognise(path: &Path, head: &str) -> Option<Transcript> {
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct First {
        r#type: String,
        session_id: Option<String>,
        agent_id: Option<String>,
        timestamp: Option<String>,
        #[serde(alias = "leafUuid", alias = "snapshot")]
        about: Option<IgnoredAny>,
        message: Option<IgnoredAny>,
    }
    let first: First = json::line(log::first_line(head))?;
    let is_message = matches!(first.r#type.as_str(), "user" | "assistant") && first.message.is_some();
    let is_aside = first.session_id.is_some() || first.about.is_some();
    let folder = path.ancestors().find(|folder| folder.ends_with("subagents")).and_then(Path::parent);
    let is_side_calls = folder.is_some_and(|folder| transcript::of_side_calls(folder) == path);
    if !(is_side_calls || is_message || (is_aside && first.r#type.starts_with(char::is_lowercase))) {
        return None;
    }
    let named = path.file_stem().and_then(OsStr::to_str).and_then(|stem| stem.strip_prefix("agent-"));
    // Older versions keep a subagent's transcript beside its conversation's.
    let beside = || first.session_id.as_ref().filter(|_| named.is_some()).map(|session| path.with_file_name(session));
    let subagent = folder.map(Path::to_owned).or_else(beside).map(|conversation| {
        let Meta { agent_type, parent_agent_id } = Meta::of(path).unwrap_or_default();
        let id = first.agent_id.as_deref().or(named).map_or_else(|| log::key_of(path), str::to_owned);
        Subagent {
            belongs_to: log::key_of(&conversation),
            id: if is_side_calls { MAIN.to_owned() } else { id },
            name: agent_type.unwrap_or_else(|| "subagent".to_owned()),
            parent: parent_agent_id,
            started: first.timestamp.as_deref().and_then(log::moment).unwrap_or_default(),
        }
    });
    let family = path.with_extension("");
    let form = Form::Lines(Box::new(Lines { is_side_calls, ..Lines::default() }));
    Some(Transcript { key: log::key_of(&family), family, subagent, form })
}

#[derive(Default)]
struct Lines {
    is_side_calls: bool,
    /// The lines so far, which a resumed conversation may write again.
    seen: HashSet<u64>,
    cwd: String,
    side_model: Option<String>,
}

impl LineReader for Lines {
    fn read(&mut self, text: &str, told: &mut Told) -> serde_json::Result<()> {
        let line: Line = serde_json::from_str(text).or_else(|error| unless_message(text, error))?;
        if line.uuid.is_some_and(|uuid| !self.seen.insert(xxh3_64(uuid.as_bytes()))) {
            return Ok(());
        }
        match (line.r#type, &line.message, &line.attachment) {
            ("assistant", Some(message), _) if !self.is_side_calls => {
                self.arrive(&line, told);
                response(&line, message, told);
            }
            ("user", Some(message), _) if message.has_results() => {
                self.arrive(&line, told);
                results(&line, message, told);
            }
            ("user", Some(message), _) if !self.is_side_calls => self.address(&line, message.text(), told),
            (_, _, Some(attachment)) => {
                match attachment.r#type {
                    "max_turns_reached" => told.tell(Item::Limit),
                    "hook_stopped_continuation" => told.tell(Item::Interrupted),
                    _ => {}
                }
                if let Some(sent) = &attachment.sent {
                    self.side_model = sent.model.map(str::to_owned);
                }
                let model = self.side_model.as_deref().unwrap_or("unknown");
                if let Some(spent) = attachment.came.as_ref().and_then(|came| came.spent(model)) {
                    told.advance_to(line.timestamp);
                    told.tell(spent.into());
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl Lines {
    fn arrive(&mut self, line: &Line, told: &mut Told) {
        told.advance_to(line.timestamp);
        if let Some(cwd) = line.cwd.as_deref().filter(|cwd| *cwd != self.cwd) {
            cwd.clone_into(&mut self.cwd);
            told.tell(Item::Entered(cwd.to_owned()));
        }
    }

    /// Something is said to the agent.
    fn address(&mut self, line: &Line, text: String, told: &mut Told) {
        if text.starts_with("[Request interrupted by user") {
            return told.tell(Item::Interrupted);
        }
        told.tell(Item::Idle);
        self.arrive(line, told);
        if text.starts_with("Stop hook feedback:") {
            told.tell(Item::SentBack);
        } else if line.is_prompt() && !LOCAL_OUTPUT.iter().any(|opening| text.starts_with(opening)) {
            let attended =
                line.entrypoint.is_some_and(|entry| ["cli", "claude-vscode", "claude-desktop"].contains(&entry));
            told.tell(Item::Prompt { id: line.uuid.map(str::to_owned), text, attended });
        }
    }
}

/// A line that is no message may have any shape.
fn unless_message(text: &str, error: serde_json::Error) -> serde_json::Result<Line<'_>> {
    #[derive(Deserialize)]
    struct Typed {
        r#type: Option<String>,
    }
    match serde_json::from_str::<Typed>(text)?.r#type.as_deref() {
        Some("user" | "assistant") => Err(error),
        _ => Ok(Line::default()),
    }
}

fn response(line: &Line, message: &Message, told: &mut Told) {
    if message.model == Some(SYNTHETIC) {
        return told.tell(if line.is_api_error_message { Item::Failed } else { Item::Idle });
    }
    if let Some(mut spent) = message.spent(message.model.unwrap_or("unknown")) {
        spent.id = spent.id.map(|id| id + line.request_id.unwrap_or_default());
        told.tell(spent.into());
    }
    for block in &message.content {
        match block {
            Block { r#type: "text", text, .. } => told.tell(Item::Words(text.to_string())),
            Block { r#type: "tool_use", id, name, input, .. } => {
                let (args, effect) = (tools::arguments(name, *input), tools::effect(name));
                told.tell(Item::Call(LoggedCall { id: id.to_string(), tool: name.to_string(), args, effect }));
            }
            _ => {}
        }
    }
}

fn results(line: &Line, message: &Message, told: &mut Told) {
    for block in message.content.iter().filter(|block| block.r#type == "tool_result") {
        let failed = block.is_error == Some(true);
        // This is what a hook is given for a call that succeeds.
        let detail = line.tool_use_result.filter(|_| !failed && message.content.len() == 1);
        told.tell(Item::outcome(&block.tool_use_id, ToolResult::read(detail.or(block.content)).failed_if(failed)));
    }
}
