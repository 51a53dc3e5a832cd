//! Claude Code's hook protocol, which Codex also speaks: what the two have in common.

mod conversation;
mod output;
mod payload;

pub(crate) use conversation::{Conversation, is_between_runs, report_prompt};
pub(crate) use output::Output;
pub(crate) use payload::{Event, Payload, ToolUse};
