//! Codex's transcripts, one for each agent.

use std::path::Path;

use checkrein_core::{Effect, Tokens};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::item::ToolCall;
use crate::{json, transcript};

/// One line of a transcript.
#[derive(Deserialize)]
pub(crate) struct RolloutRecord<P> {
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
        Some(json::line::<RolloutRecord<Self>>(&transcript::first_line(path).ok()?)?.payload)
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
    pub item: Option<Work>,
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
pub(super) struct Work {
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

impl Usage {
    pub fn tokens(&self) -> Tokens {
        let (cache_read, cache_write) = (self.cached_input_tokens, self.cache_write_input_tokens);
        Tokens::with_cache_included(self.input_tokens, cache_read, cache_write, self.output_tokens)
    }
}

impl Work {
    pub fn has_failed(&self) -> bool {
        self.exit_code.is_some_and(|code| code != 0) || self.status.as_deref() == Some("failed")
    }
}

/// Whether the agent is set to work here.
pub(crate) fn is_turn_start(line: &str) -> bool {
    line.contains("\"task_started\"")
        && json::line::<RolloutRecord<Fields>>(line).is_some_and(|line| line.payload.r#type == "task_started")
}

/// A call, with what Codex's own tools do where their names mislead.
pub(super) fn tool_call(id: Option<&str>, tool: &str, args: Value) -> ToolCall {
    ToolCall::new(id, tool, args, effect(tool))
}

fn effect(tool: &str) -> Option<Effect> {
    // Codex joins a tool's namespace to its name with nothing between.
    let bare = ["collaboration", "multi_agent_v1", "clock"].iter().find_map(|space| tool.strip_prefix(space));
    match bare.unwrap_or(tool) {
        "spawn_agent" => Some(Effect::Spawn),
        "wait_agent" | "sleep" => Some(Effect::Wait),
        "update_plan" | "list_agents" | "create_goal" | "update_goal" => Some(Effect::Read),
        "send_input" | "send_message" | "send_message_to_user_async" | "close_agent" => Some(Effect::Unknown),
        _ => None,
    }
}
