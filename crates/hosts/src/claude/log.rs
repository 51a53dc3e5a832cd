//! Claude Code's transcripts into items, after the fact or while they are written.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::Path;

use checkrein_core::MAIN;
use serde::Deserialize;
use serde::de::IgnoredAny;
use xxhash_rust::xxh3::xxh3_64;

use super::tools;
use super::transcript::{self, Block, Message, Meta, Progress, Record, SYNTHETIC};
use crate::driver::Driver;
use crate::item::{Item, Mark};
use crate::json;
use crate::log::{self, Form, LineReader, Log, Subagent, Timeline, Transcript};
use crate::meter::Follower;
use crate::results::ToolResult;

pub(super) static LOG: Log = Log {
    places: |home, settings| vec![settings.join("projects"), home.join(".config/claude/projects")],
    is_companion,
    recognise,
    call: |id, tool, args| tools::call_with(Some(id), tool, args),
    result: |_, text| ToolResult::passed(text.to_owned()),
};

const SIDE_MODEL: &str = "side model";
/// How the lines begin that hold what a command printed, with no model involved.
const LOCAL_OUTPUT: [&str; 3] = ["<local-command-", "<bash-stdout>", "<bash-stderr>"];

fn is_companion(path: &Path) -> bool {
    let name = name_of(path);
    // A project's folder is named after its path, with a dash for each separator.
    let is_project = |folder: &Path| {
        let name = name_of(folder);
        (name.starts_with('-') || name.get(1..3) == Some("--"))
            && folder.parent().is_some_and(|it| it.ends_with("projects"))
    };
    let is_kept_in = |folder: &Path| folder.ends_with("tool-results") || folder.ends_with("memory");
    name.ends_with(".meta.json")
        || name == "sessions-index.json"
        || (!name.contains(".jsonl") && path.ancestors().skip_while(|it| !is_kept_in(it)).any(is_project))
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(OsStr::to_str).unwrap_or_default()
}

/// What a line says of the transcript that it is in.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Opening {
    r#type: String,
    session_id: Option<String>,
    agent_id: Option<String>,
    is_sidechain: Option<bool>,
    timestamp: Option<String>,
    #[serde(alias = "leafUuid", alias = "snapshot")]
    about: Option<IgnoredAny>,
    message: Option<IgnoredAny>,
}

impl Opening {
    fn is_message(&self) -> bool {
        matches!(self.r#type.as_str(), "user" | "assistant") && self.message.is_some()
    }

    fn is_aside(&self) -> bool {
        (self.session_id.is_some() || self.about.is_some()) && self.r#type.starts_with(char::is_lowercase)
    }
}

fn recognise(path: &Path, head: &str) -> Option<Transcript> {
    let folder = path.ancestors().find(|folder| folder.ends_with("subagents")).and_then(Path::parent);
    let is_side_calls = folder.is_some_and(|folder| transcript::of_side_calls(folder) == path);
    let first_aside = || json::line::<Opening>(log::first_line(head)).filter(|line| is_side_calls || line.is_aside());
    let line = log::opening_lines(head, "\"type\"").find(Opening::is_message).or_else(first_aside)?;
    let stem = name_of(path).split(".jsonl").next().unwrap_or_default();
    let named = stem.strip_prefix("agent-");
    let by_session = line.session_id.as_ref().map(|session| path.with_file_name(session));
    // Older versions keep a subagent's transcript beside its conversation's.
    let conversation = folder.map(Path::to_owned).or(by_session.clone().filter(|_| named.is_some()));
    let is_subagent = is_side_calls || line.is_sidechain.unwrap_or(conversation.is_some());
    let subagent = is_subagent.then(|| {
        let Meta { agent_type, parent_agent_id } = Meta::of(path).unwrap_or_default();
        let id = line.agent_id.as_deref().or(named).map_or_else(|| log::key_of(path), str::to_owned);
        // Once either file is moved or renamed, only the session's id ties them.
        let in_place = conversation.filter(|it| it.with_added_extension("jsonl").exists() || line.session_id.is_none());
        Subagent {
            belongs_to: in_place.map(|it| log::key_of(&it)).or(line.session_id.clone()).unwrap_or_default(),
            id: if is_side_calls { MAIN.to_owned() } else { id },
            name: agent_type.unwrap_or_else(|| "subagent".to_owned()),
            parent: parent_agent_id,
            started: line.timestamp.as_deref().and_then(log::moment).unwrap_or_default(),
        }
    });
    let by_name = path.with_file_name(stem);
    let keys = [log::key_of(&by_name)].into_iter().chain(line.session_id.filter(|_| !is_subagent)).collect();
    let family = by_session.filter(|folder| !by_name.is_dir() && folder.is_dir()).unwrap_or(by_name);
    let form = Form::Lines(Box::new(Reader { is_side_calls, ..Reader::default() }));
    Some(Transcript { keys, family, subagent, form })
}

#[derive(Default)]
struct Reader {
    is_side_calls: bool,
    /// The lines so far, which a resumed conversation may write again.
    seen: HashSet<u64>,
    cwd: String,
    side_model: Option<String>,
    /// The model to assume where a line names none.
    model: Option<String>,
    /// Whether hooks report the calls, and no other conversation's responses are counted with these.
    is_live: bool,
    is_for_usage: bool,
}

/// Follows a transcript for a hook whose event names this model.
pub(super) struct Live<'a>(pub Option<&'a str>);

impl Follower for Live<'_> {
    fn is_prompt(line: &str) -> bool {
        let may_be = line.contains("\"user\"") && !line.contains("\"tool_result\"");
        may_be && serde_json::from_str::<Record>(&json::mend(line)).is_ok_and(|line| line.is_prompt())
    }

    fn read(&mut self, line: &str, _: &str, driver: &mut dyn Driver) -> Vec<Item> {
        if !line.contains("\"assistant\"") && !line.contains("\"model_call\"") {
            return Vec::new();
        }
        let side_model = driver.recall(SIDE_MODEL);
        let mut reader = Reader { side_model, model: self.0.map(str::to_owned), is_live: true, ..Reader::default() };
        let items = Timeline::of_line(&mut reader, line).collect();
        if reader.side_model != driver.recall(SIDE_MODEL) {
            driver.remember(SIDE_MODEL, &reader.side_model);
        }
        items
    }
}

impl LineReader for Reader {
    fn read(&mut self, text: &str, timeline: &mut Timeline) -> serde_json::Result<()> {
        let line: Record = serde_json::from_str(text).or_else(|error| unless_message(text, error))?;
        if !self.is_for_usage && line.uuid.is_some_and(|uuid| !self.seen.insert(xxh3_64(uuid.as_bytes()))) {
            return Ok(());
        }
        match (line.r#type, &line.message, &line.attachment) {
            ("assistant", Some(message), _) if !self.is_side_calls => {
                self.arrive(&line, timeline);
                self.response(&line, message, timeline);
            }
            ("user", Some(message), _) if message.has_results() => {
                self.arrive(&line, timeline);
                results(&line, message, timeline);
            }
            ("user", Some(message), _) if !self.is_side_calls => self.address(&line, message.text(), timeline),
            // The subagent's own transcript may be gone.
            ("progress", ..) if self.is_for_usage => {
                let copy = line.data.and_then(|data| serde_json::from_str::<Progress>(data.get()).ok());
                if let Some(Progress { message: copy @ Record { message: Some(message), .. } }) = &copy {
                    self.arrive(&line, timeline);
                    self.response(copy, message, timeline);
                }
            }
            (_, _, Some(attachment)) => {
                match attachment.r#type {
                    "max_turns_reached" => timeline.push(Mark::Limit),
                    "hook_stopped_continuation" => timeline.push(Mark::Interrupted),
                    _ => {}
                }
                if let Some(sent) = &attachment.sent {
                    self.side_model = sent.model.map(str::to_owned);
                }
                let model = self.side_model.as_deref().or(self.model.as_deref());
                if let Some(usage) = attachment.came.as_ref().and_then(|came| came.usage(model)) {
                    timeline.advance_to(line.timestamp);
                    timeline.push(Item::Used(usage));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn keep_to_usage(&mut self) -> &'static [&'static str] {
        self.is_for_usage = true;
        &["\"usage\"", "\"model_call\""]
    }
}

impl Reader {
    fn arrive(&mut self, line: &Record, timeline: &mut Timeline) {
        timeline.advance_to(line.timestamp);
        if let Some(cwd) = line.cwd.as_deref().filter(|cwd| *cwd != self.cwd) {
            cwd.clone_into(&mut self.cwd);
            timeline.push(Mark::Entered(cwd.to_owned()));
        }
    }

    fn response(&self, line: &Record, message: &Message, timeline: &mut Timeline) {
        if message.model == Some(SYNTHETIC) {
            return timeline.push(if line.is_api_error_message { Mark::Failed } else { Mark::Idle });
        }
        if let Some(mut usage) = message.usage(message.model.or(self.model.as_deref())) {
            usage.id = usage.id.map(|id| id + line.request_id.filter(|_| !self.is_live).unwrap_or_default());
            timeline.push(Item::Used(usage));
        }
        for block in message.content.iter().filter(|_| !self.is_for_usage) {
            match block {
                Block { r#type: "text", text, .. } => timeline.push(Item::Words(text.to_string())),
                Block { r#type: "tool_use", id, name, input, .. } if !self.is_live => {
                    timeline.push(Item::Call(tools::tool_call(Some(id), name, *input)));
                }
                _ => {}
            }
        }
    }

    /// Something is said to the agent.
    fn address(&mut self, line: &Record, text: String, timeline: &mut Timeline) {
        if text.starts_with("[Request interrupted by user") {
            return timeline.push(Mark::Interrupted);
        }
        timeline.push(Mark::Idle);
        self.arrive(line, timeline);
        if line.is_compact_summary {
            timeline.push(Item::Compacting);
        } else if !line.is_prompt() {
            // A send-back is no news.
            if !text.starts_with("Stop hook feedback:") {
                timeline.push(Item::message(&text));
            }
        } else if !LOCAL_OUTPUT.iter().any(|opening| text.starts_with(opening)) {
            let attended =
                line.entrypoint.is_some_and(|entry| ["cli", "claude-vscode", "claude-desktop"].contains(&entry));
            timeline.push(Item::prompt(line.uuid, &text, None, attended));
        }
    }
}

/// A line that is no message may have any shape.
fn unless_message(text: &str, error: serde_json::Error) -> serde_json::Result<Record<'_>> {
    #[derive(Deserialize)]
    struct Typed {
        r#type: Option<String>,
    }
    match serde_json::from_str::<Typed>(text)?.r#type.as_deref() {
        Some("user" | "assistant") => Err(error),
        _ => Ok(Record::default()),
    }
}

fn results(line: &Record, message: &Message, timeline: &mut Timeline) {
    for block in message.content.iter().filter(|block| block.r#type == "tool_result") {
        let failed = block.is_error == Some(true);
        // This is what a hook is given for a call that succeeds.
        let detail = line.tool_use_result.filter(|_| !failed && message.content.len() == 1);
        timeline.push(Item::outcome(&block.tool_use_id, ToolResult::read(detail.or(block.content)).failed_if(failed)));
    }
}
