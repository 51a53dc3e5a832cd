//! Codex's transcripts, one for each agent.

use std::path::Path;

use checkrein_core::Tokens;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::meter::Spent;
use crate::results::ToolResult;
use crate::{json, transcript};

/// One line of a transcript.
#[derive(Deserialize)]
pub(crate) struct Line<P> {
    pub r#type: String,
    pub timestamp: Option<String>,
    pub ordinal: Option<u64>,
    pub payload: P,
}

/// What the first line says of its agent.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Thread {
    pub id: String,
    pub cwd: Option<String>,
    pub agent_role: Option<String>,
    pub subagent_history_start_ordinal: Option<u64>,
    source: Value,
    /// The front end that began the conversation.
    pub originator: Option<String>,
    pub parent_thread_id: Option<String>,
}

impl Thread {
    pub fn of(path: &Path) -> Option<Self> {
        Some(json::line::<Line<Self>>(&transcript::first_line(path).ok()?)?.payload)
    }

    /// The id of the agent that started it. Older versions have that only in `source`.
    pub fn parent(&self) -> Option<&str> {
        self.parent_thread_id
            .as_deref()
            .or_else(|| self.source.pointer("/subagent/thread_spawn/parent_thread_id")?.as_str())
    }

    pub fn is_interactive(&self) -> bool {
        matches!(self.originator.as_deref(), Some("codex-tui" | "codex_cli_rs" | "codex_vscode"))
    }
}

/// The fields of all the payloads that matter here.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    pub r#type: String,
    pub response_id: Option<String>,
    pub turn_id: Option<String>,
    pub model: Option<String>,
    pub cwd: Option<String>,
    pub usage: Option<Usage>,
    pub info: Option<Totals>,
    pub item: Option<Item>,
    pub message: Option<Box<RawValue>>,
    #[serde(deserialize_with = "json::if_fits")]
    pub reason: Option<String>,
    pub call_id: Option<String>,
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub arguments: Option<Box<RawValue>>,
    pub input: Option<Box<RawValue>>,
    pub action: Option<Box<RawValue>>,
    pub output: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Totals {
    pub total_token_usage: Usage,
    pub last_token_usage: Usage,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Usage {
    /// Includes the cache.
    input_tokens: u64,
    cached_input_tokens: u64,
    cache_write_input_tokens: u64,
    output_tokens: u64,
}

/// A message or a call that is complete.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Item {
    pub r#type: String,
    pub id: String,
    status: Option<String>,
    exit_code: Option<i64>,
    pub content: Option<Box<RawValue>>,
    pub command: Option<Box<RawValue>>,
    pub aggregated_output: Option<Box<RawValue>>,
    pub changes: Option<Box<RawValue>>,
    pub stdout: Option<Box<RawValue>>,
    pub server: Option<Box<RawValue>>,
    pub tool: Option<Box<RawValue>>,
    pub arguments: Option<Box<RawValue>>,
    pub result: Option<Box<RawValue>>,
    pub error: Option<Box<RawValue>>,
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
        let Line::<Fields> { r#type, payload, .. } = json::line(line)?;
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
    pub fn tokens(&self) -> Tokens {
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
        self.has_failed().then_some(Entry::Failed { call: self.id })
    }

    pub fn has_failed(&self) -> bool {
        self.exit_code.is_some_and(|code| code != 0) || self.status.as_deref() == Some("failed")
    }
}

/// Whether the agent is set to work here.
pub(crate) fn is_turn_start(line: &str) -> bool {
    line.contains("\"task_started\"")
        && json::line::<Line<Fields>>(line).is_some_and(|line| line.payload.r#type == "task_started")
}
