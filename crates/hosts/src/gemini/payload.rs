//! What Gemini CLI sends a hook.

use std::borrow::Cow;
use std::path::PathBuf;

use checkrein_core::{CallKey, Effect, Tokens};
use checkrein_models::gemini::Usage;
use checkrein_models::text_of;
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::item::ToolCall;
use crate::results::ToolResult;

/// The tool that a subagent ends with.
pub(super) const COMPLETE: &str = "complete_task";
/// What Gemini CLI tells the model when it drops a call as a repeat.
pub(super) const DROPPED_REPEAT: &str = "System: Potential loop detected. Details: Repeated tool call";

/// What Gemini CLI's own tools do, where their names mislead.
pub(super) fn effect(tool: &str) -> Option<Effect> {
    match tool {
        "write_todos" | "update_topic" | "activate_skill" => Some(Effect::Read),
        "ask_user" => Some(Effect::Wait),
        _ => None,
    }
}

#[derive(Deserialize)]
pub(super) struct Payload {
    pub hook_event_name: String,
    #[serde(default)]
    pub session_id: String,
    pub cwd: Option<PathBuf>,
    pub timestamp: Option<String>,
    pub prompt: Option<String>,
    pub prompt_response: Option<String>,
    pub tool_name: Option<String>,
    #[serde(default, deserialize_with = "crate::json::any")]
    pub tool_input: Value,
    pub tool_response: Option<ToolResponse>,
    pub notification_type: Option<String>,
    /// Of a notification.
    #[serde(default, deserialize_with = "crate::json::any")]
    pub details: Value,
    pub llm_request: Option<ModelRequest>,
    pub llm_response: Option<Chunk>,
}

impl Payload {
    /// The tool that a tool event is about.
    pub fn tool(&self) -> &str {
        self.tool_name.as_deref().unwrap_or("unknown")
    }

    pub fn call(&self) -> ToolCall {
        ToolCall::new(None, self.tool(), self.tool_input.clone(), effect(self.tool()))
    }

    pub fn call_key(&self) -> CallKey {
        CallKey::of_request(self.tool(), &(&self.tool_input).into())
    }

    /// One of its call's arguments, as text.
    pub fn argument(&self, name: &str) -> Option<Cow<'_, str>> {
        self.tool_input.get(name).map(text_of)
    }

    /// The text that the asking agent's history starts with. For a subagent it is the task.
    pub fn opening(&self) -> &str {
        self.llm_request.as_ref().map_or("", |request| &request.messages.first)
    }

    /// What tells apart the summaries that have replaced the asking agent's history, if one has.
    pub fn summary(&self) -> Option<CallKey> {
        self.llm_request.as_ref()?.messages.summary
    }

    /// Whether the request tells the model that Gemini CLI dropped its last call as a repeat.
    pub fn follows_dropped_repeat(&self) -> bool {
        let last = self.llm_request.as_ref().map_or("", |request| &request.messages.last);
        last.contains(DROPPED_REPEAT)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ToolResponse {
    #[serde(default, deserialize_with = "crate::json::any")]
    llm_content: Value,
    error: Option<IgnoredAny>,
}

impl ToolResponse {
    /// What the model gets, less what differs on every call, and whether the call failed.
    pub fn read(&self, tool: &str) -> ToolResult {
        clean(tool, &text_of(&self.llm_content), self.error.is_some())
    }
}

/// A tool's result less what differs on every call, and whether the call failed.
pub(super) fn clean(tool: &str, text: &str, mut failed: bool) -> ToolResult {
    let wrapped = text.strip_prefix("<untrusted_context").and_then(|rest| rest.split_once(">\n"));
    let mut text = wrapped.and_then(|(_, rest)| rest.strip_suffix("\n</untrusted_context>")).unwrap_or(text);
    if tool == "run_shell_command" {
        // These lines follow the output, in the opposite order.
        for noise in ["Process Group PGID: ", "Background PIDs: "] {
            text = text.rsplit_once('\n').filter(|(_, last)| last.starts_with(noise)).map_or(text, |(rest, _)| rest);
        }
        let last = text.lines().next_back().unwrap_or_default();
        failed |= (last.starts_with("Exit Code: ") && last != "Exit Code: 0") || last.starts_with("Signal: ");
        failed |= text.starts_with("Command was ");
        text = text.strip_prefix("Output: ").unwrap_or(text);
    }
    ToolResult { text: text.to_owned(), failed }
}

#[derive(Deserialize)]
pub(super) struct ModelRequest {
    pub model: Option<String>,
    #[serde(default, deserialize_with = "ends")]
    messages: Ends,
}

/// The text of the first message and of the last.
#[derive(Default)]
struct Ends {
    first: String,
    last: String,
    summary: Option<CallKey>,
}

/// What lies between the ends, which is the whole history, is not copied.
fn ends<'de, D: Deserializer<'de>>(messages: D) -> Result<Ends, D::Error> {
    let messages: Vec<&RawValue> = Option::deserialize(messages)?.unwrap_or_default();
    let text = |message: Option<&&RawValue>| {
        let message: Value = serde_json::from_str(message?.get()).ok()?;
        Some(text_of(message.get("content")?).into_owned())
    };
    let summary = messages.iter().take(3).map(|message| message.get()).find(|text| text.contains("<state_snapshot>"));
    let (first, last) = (text(messages.first()).unwrap_or_default(), text(messages.last()).unwrap_or_default());
    Ok(Ends { first, last, summary: summary.map(CallKey::of_id) })
}

/// A piece of a streamed response. Its usage is that of the response so far.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Chunk {
    pub text: Option<String>,
    #[serde(default)]
    candidates: Value,
    #[serde(default)]
    usage_metadata: Value,
}

impl Chunk {
    pub fn is_last(&self) -> bool {
        self.candidates.pointer("/0/finishReason").is_some_and(Value::is_string)
    }

    pub fn tokens(&self) -> Option<Tokens> {
        let mut tokens = Usage::deserialize(&self.usage_metadata).ok()?.tokens();
        // Older versions pass thoughts on only as part of the total.
        let total = self.usage_metadata.get("totalTokenCount").and_then(Value::as_u64).unwrap_or_default();
        tokens.output = tokens.output.saturating_add(total.saturating_sub(tokens.total()));
        (tokens.total() > 0).then_some(tokens)
    }
}
