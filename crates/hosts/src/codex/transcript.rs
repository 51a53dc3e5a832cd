//! Codex's transcripts, one for each agent.

use std::path::Path;

use checkrein::Tokens;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::meter::Spent;
use crate::results::ToolResult;
use crate::{json, transcript};

/// One line of a transcript.
#[derive(Deserialize)]
pub(crate) struct Line<P> {
    pub r#type: String,
    pub payload: P,
}

/// What the first line says of its agent.
#[derive(Deserialize)]
pub(crate) struct Thread {
    /// The front end that began the conversation.
    pub originator: Option<String>,
    pub parent_thread_id: Option<String>,
}

impl Thread {
    pub fn of(path: &Path) -> Option<Self> {
        Some(json::line::<Line<Self>>(&transcript::first_line(path).ok()?)?.payload)
    }

    pub fn is_interactive(&self) -> bool {
        matches!(self.originator.as_deref(), Some("codex-tui" | "codex_vscode"))
    }
}

/// The fields of all the payloads that matter here.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    r#type: String,
    response_id: Option<String>,
    model: Option<String>,
    usage: Option<Usage>,
    item: Option<Item>,
    call_id: Option<String>,
    output: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    /// Includes the cache.
    input_tokens: u64,
    cached_input_tokens: u64,
    cache_write_input_tokens: u64,
    output_tokens: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    r#type: String,
    id: String,
    status: Option<String>,
    exit_code: Option<i64>,
    content: Option<Box<RawValue>>,
}

/// What a line tells of a run.
pub(crate) enum Entry {
    Used(Spent),
    Said(String),
    /// A call ran, and failed.
    Failed {
        call: String,
    },
    /// What the model got for a call, or for a script of calls.
    Output {
        call: String,
        result: ToolResult,
    },
}

impl Entry {
    /// `model` is assumed where the line names none.
    pub fn of(line: &str, model: Option<&str>) -> Option<Self> {
        ["\"token_usage_record\"", "\"item_completed\"", "_call_output\""].iter().find(|mark| line.contains(*mark))?;
        let Line::<Fields> { r#type, payload } = json::line(line)?;
        match (r#type.as_str(), payload.r#type.as_str()) {
            ("token_usage_record", _) => {
                let model = payload.model.as_deref().or(model).unwrap_or("unknown").to_owned();
                Some(Self::Used(Spent { id: payload.response_id, model, tokens: payload.usage?.tokens() }))
            }
            ("event_msg", "item_completed") => payload.item?.entry(),
            ("response_item", "function_call_output" | "custom_tool_call_output") => {
                Some(Self::Output { call: payload.call_id?, result: ToolResult::read(payload.output.as_deref()) })
            }
            _ => None,
        }
    }
}

impl Usage {
    fn tokens(&self) -> Tokens {
        let (cache_read, cache_write) = (self.cached_input_tokens, self.cache_write_input_tokens);
        let input = self.input_tokens.saturating_sub(cache_read).saturating_sub(cache_write);
        Tokens { input, cache_read, cache_write, cache_write_long: 0, output: self.output_tokens }
    }
}

impl Item {
    fn entry(self) -> Option<Entry> {
        if self.r#type == "AgentMessage" {
            return Some(Entry::Said(ToolResult::read(self.content.as_deref()).text));
        }
        let has_failed = self.exit_code.is_some_and(|code| code != 0) || self.status.as_deref() == Some("failed");
        has_failed.then_some(Entry::Failed { call: self.id })
    }
}

/// Whether the agent is set to work here.
pub(crate) fn is_turn_start(line: &str) -> bool {
    line.contains("\"task_started\"")
        && json::line::<Line<Fields>>(line).is_some_and(|line| line.payload.r#type == "task_started")
}
