//! Gemini CLI's transcripts, read after the fact. A message is written anew whenever it changes.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use checkrein_core::Tokens;
use checkrein_models::text_of;
use serde::Deserialize;
use serde_json::Value;

use super::payload::{self, COMPLETE, DROPPED_REPEAT};
use crate::item::{Item, Mark, ModelUsage, ToolCall};
use crate::log::{self, Form, LineReader, Log, Subagent, Timeline, Transcript};
use crate::results::ToolResult;
use crate::{json, prompts};

pub(super) static LOG: Log = Log {
    places: |_, settings| {
        let projects = settings.join("tmp").read_dir().into_iter().flatten().flatten();
        projects.map(|project| project.path().join("chats")).collect()
    },
    is_companion: |path| path.ends_with(PROJECT_ROOT),
    recognise,
    call: |id, tool, args| ToolCall::new(Some(id), tool, args, payload::effect(tool)),
    result: |tool, text| result(tool, &text.into()),
};

/// The file beside a project's `chats` that holds the project's path.
const PROJECT_ROOT: &str = ".project_root";

/// How the messages begin that Gemini CLI writes in the user's name.
const OWN_OPENINGS: [&str; 3] = ["<session_context>", "<state_snapshot>", "System: "];

/// How the response begins that Gemini CLI writes in place of one that it ended.
const CUT_SHORT: &str = "[The previous response was interrupted";

/// A line, or in older versions the whole file.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    session_id: String,
    start_time: Option<String>,
    kind: Option<String>,
    messages: Vec<Record>,
    #[serde(rename = "$set")]
    update: Option<Box<Record>>,
    id: String,
    timestamp: Option<String>,
    r#type: String,
    content: Value,
    model: Option<String>,
    tokens: Option<Usage>,
    tool_calls: Vec<Call>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    /// Includes the cache.
    input: u64,
    cached: u64,
    tool: u64,
    output: u64,
    thoughts: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Call {
    id: String,
    name: String,
    #[serde(deserialize_with = "json::any")]
    args: Value,
    timestamp: Option<String>,
    result: Value,
}

fn recognise(path: &Path, head: &str) -> Option<Transcript> {
    let opening = head.split_at(head.floor_char_boundary(300)).0;
    let has_header = opening.contains("\"sessionId\"") && opening.contains("\"projectHash\"");
    if !has_header
        && !log::opening_lines::<Record>(head, "\"gemini\"").any(|line| line.r#type == "gemini" && !line.id.is_empty())
    {
        return None;
    }
    let reader = Box::new(Messages { path: path.to_owned(), ..Messages::default() });
    let first = json::line::<Record>(log::first_line(head));
    let form = if first.is_some() || !has_header { Form::Lines(reader) } else { Form::Document(reader) };
    let (first, folder) = (first.unwrap_or_default(), path.parent()?);
    let family = folder.join(Path::new(&first.session_id).file_name().or(path.file_stem())?);
    let subagent = (first.kind.as_deref() == Some("subagent")).then(|| Subagent {
        belongs_to: log::key_of(folder),
        id: first.session_id,
        name: "subagent".to_owned(),
        parent: None,
        started: first.start_time.as_deref().and_then(log::moment).unwrap_or_default(),
    });
    Some(Transcript { keys: vec![log::key_of(&family)], family, subagent, form })
}

#[derive(Default)]
struct Messages {
    path: PathBuf,
    /// The project's folder, until it has been told.
    project: Option<String>,
    /// The parts of each message or call that have been read.
    seen: HashSet<(&'static str, String)>,
}

impl LineReader for Messages {
    fn read(&mut self, line: &str, timeline: &mut Timeline) -> serde_json::Result<()> {
        self.project.take().into_iter().for_each(|project| timeline.push(Mark::Entered(project)));
        self.record(serde_json::from_str(line)?, timeline);
        Ok(())
    }

    fn keep_to_usage(&mut self) -> &'static [&'static str] {
        let chats = self.path.ancestors().find(|folder| folder.ends_with("chats"));
        let root = chats.map(|chats| chats.with_file_name(PROJECT_ROOT)).filter(|file| file.is_file());
        self.project = root.and_then(|file| fs::read_to_string(file).ok()).map(|root| root.trim().to_owned());
        &["\"tokens\""]
    }
}

impl Messages {
    fn is_new(&mut self, part: &'static str, id: &str) -> bool {
        self.seen.insert((part, id.to_owned()))
    }

    fn record(&mut self, mut record: Record, timeline: &mut Timeline) {
        let inner = std::mem::take(&mut record.messages).into_iter().chain(record.update.take().map(|update| *update));
        inner.for_each(|inner| self.record(inner, timeline));
        match record.r#type.as_str() {
            "user" if self.is_new("prompt", &record.id) => prompt(record, timeline),
            "gemini" => self.response(record, timeline),
            "error" if self.is_new("error", &record.id) => timeline.push(Mark::Failed),
            _ => {}
        }
    }

    fn response(&mut self, record: Record, timeline: &mut Timeline) {
        if self.is_new("words", &record.id) {
            timeline.advance_to(record.timestamp.as_deref());
            let words = words(&record.content);
            timeline.push(if words.starts_with(CUT_SHORT) { Mark::Interrupted.into() } else { Item::Words(words) });
        }
        if let Some(usage) = record.tokens.filter(|_| self.is_new("usage", &record.id)) {
            let tokens = Tokens {
                input: usage.input.saturating_sub(usage.cached).saturating_add(usage.tool),
                cache_read: usage.cached,
                output: usage.output.saturating_add(usage.thoughts),
                ..Tokens::default()
            };
            timeline.push(Item::Used(ModelUsage::new(Some(&record.id), record.model.as_deref(), tokens)));
        }
        for call in record.tool_calls {
            let id = format!("{}/{}", record.id, call.id);
            let response = call.result.pointer("/0/functionResponse/response");
            let result = response.map(|response| result(&call.name, response));
            if self.is_new("call", &id) {
                if call.name == COMPLETE {
                    timeline.push(Item::Words(text_of(call.args.get("result").unwrap_or(&call.args)).into_owned()));
                    timeline.push(Mark::Idle);
                } else {
                    timeline.push(Item::Call((LOG.call)(&id, &call.name, call.args)));
                }
            }
            if let Some(result) = result.filter(|_| self.is_new("result", &id)) {
                timeline.advance_to(call.timestamp.as_deref());
                timeline.push(Item::outcome(&id, result));
            }
        }
    }
}

fn prompt(record: Record, timeline: &mut Timeline) {
    let text = words(&record.content);
    if text.contains(DROPPED_REPEAT) {
        timeline.push(Item::Withheld);
    }
    let is_own = prompts::is_machine_made(&text) || OWN_OPENINGS.iter().any(|opening| text.starts_with(opening));
    if !is_own && !text.is_empty() && record.content.pointer("/0/functionResponse").is_none() {
        timeline.push(Mark::Idle);
        timeline.advance_to(record.timestamp.as_deref());
        timeline.push(Item::Prompt { id: Some(record.id), text, agent: None, attended: false });
    }
}

fn words(content: &Value) -> String {
    let parts = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
    parts.iter().filter_map(|part| part.get("text").unwrap_or(part).as_str()).collect()
}

fn result(tool: &str, response: &Value) -> ToolResult {
    let error = response.get("error");
    let text = text_of(error.or(response.get("output")).unwrap_or(response));
    // What a hook added for the model.
    let own = text.split_once("\n\n<hook_context>").map_or(&*text, |(own, _)| own);
    payload::clean(tool, own, error.is_some())
}
