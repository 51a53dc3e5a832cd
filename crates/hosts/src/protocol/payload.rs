//! What the host sends.

use std::path::{Path, PathBuf};

use checkrein_core::{CallKey, MAIN};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::driver::Driver;
use crate::json;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(crate) enum Event {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    PermissionRequest,
    PostToolUse,
    PostToolUseFailure,
    PostToolBatch,
    SubagentStart,
    SubagentStop,
    PreCompact,
    Stop,
    SessionEnd,
    #[serde(other)]
    Other,
}

/// One event. Any field but its name may be missing, and what may be large stays JSON until it is needed.
#[derive(Deserialize)]
pub(crate) struct Payload<'a> {
    hook_event_name: Event,
    pub session_id: Option<String>,
    cwd: Option<PathBuf>,
    #[serde(default, deserialize_with = "json::if_fits")]
    pub model: Option<String>,
    transcript_path: Option<PathBuf>,
    agent_transcript_path: Option<PathBuf>,
    agent_id: Option<String>,
    agent_type: Option<String>,
    prompt: Option<String>,
    prompt_id: Option<String>,
    turn_id: Option<String>,
    #[serde(default, deserialize_with = "json::if_fits")]
    pub source: Option<String>,
    #[serde(default, deserialize_with = "json::if_fits")]
    pub permission_mode: Option<String>,
    #[serde(default, deserialize_with = "json::if_fits")]
    trigger: Option<String>,
    tool_name: Option<String>,
    tool_use_id: Option<String>,
    /// The model's id for the call, where the other is the host's own.
    tool_call_id: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    tool_response: Option<&'a RawValue>,
    /// Copilot's name for the response.
    tool_result: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
    tool_calls: Option<Vec<ToolUse<'a>>>,
    #[serde(default, deserialize_with = "json::if_fits")]
    pub last_assistant_message: Option<String>,
    stop_hook_active: Option<bool>,
    #[serde(default, deserialize_with = "json::if_fits")]
    pub session_crons: Option<Vec<Cron>>,
}

/// A call, with its result once it has one.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ToolUse<'a> {
    pub tool_name: String,
    pub tool_use_id: Option<String>,
    #[serde(borrow)]
    pub tool_input: Option<&'a RawValue>,
    pub tool_response: Option<&'a RawValue>,
}

/// A prompt that the host is going to send by itself.
#[derive(Deserialize)]
pub(crate) struct Cron {
    pub prompt: Option<String>,
}

impl<'a> Payload<'a> {
    pub fn event(&self) -> Event {
        // A compaction that a person asks for is theirs to have.
        if self.trigger.as_deref() == Some("manual") { Event::Other } else { self.hook_event_name }
    }

    pub fn conversation(&self) -> (&str, Option<&Path>) {
        (self.session_id.as_deref().unwrap_or_default(), self.cwd.as_deref())
    }

    /// The id of the agent that the event is about.
    pub fn agent(&self) -> &str {
        self.agent_id.as_deref().filter(|id| !id.is_empty()).unwrap_or(MAIN)
    }

    pub fn agent_name(&self) -> Option<&str> {
        self.agent_type.as_deref().filter(|name| !name.is_empty())
    }

    /// The top agent's own name, if the event is its own.
    pub fn top_agent(&self) -> Option<&str> {
        self.agent_name().filter(|_| self.agent() == MAIN)
    }

    pub fn prompt(&self) -> &str {
        self.prompt.as_deref().unwrap_or_default()
    }

    pub fn prompt_id(&self) -> Option<&str> {
        self.prompt_id.as_deref().or(self.turn_id.as_deref())
    }

    pub fn transcript(&self) -> Option<PathBuf> {
        self.transcript_path.clone().filter(|path| !path.as_os_str().is_empty())
    }

    /// The id of the turn that ends, unless a hook's send-back has it end more than once.
    pub fn ending_turn(&self) -> Option<&str> {
        self.turn_id.as_deref().or(self.prompt_id.as_deref()).filter(|_| self.stop_hook_active != Some(true))
    }

    /// The transcript of a subagent that has ended.
    pub fn agent_transcript(&self) -> Option<PathBuf> {
        self.agent_transcript_path.clone()
    }

    /// The call of an event that is about one.
    pub fn call(&self) -> ToolUse<'a> {
        ToolUse {
            tool_name: self.tool_name.clone().unwrap_or_default(),
            tool_use_id: self.tool_call_id.clone().or(self.tool_use_id.clone()).filter(|id| !id.is_empty()),
            tool_input: self.tool_input,
            tool_response: self.error.or(self.tool_response).or(self.tool_result),
        }
    }

    /// The calls of a batch that had no event of their own, and so never ran: they were invalid, or were denied.
    pub fn unheard(&self, driver: &dyn Driver) -> Vec<&ToolUse<'a>> {
        let is_unheard = |call: &&ToolUse| match (&call.tool_use_id, driver.run()) {
            (Some(id), Some(run)) => !run.has_answered(CallKey::of_id(id)),
            _ => false,
        };
        self.tool_calls.iter().flatten().filter(is_unheard).collect()
    }
}
