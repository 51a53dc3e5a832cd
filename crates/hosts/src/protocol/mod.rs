//! Claude Code's hook protocol, which other hosts also speak: what they have in common.

mod conversation;
mod dialect;
mod output;
mod payload;
mod probe;
mod twice;

pub(crate) use conversation::{Conversation, is_between_runs, report_prompt};
pub(crate) use dialect::{Dialect, Setting, for_person, is_first_to_show};
pub(crate) use output::Output;
pub(crate) use payload::{Event, Payload, ToolUse};
pub(crate) use probe::PROBE;
pub(crate) use twice::Hearing;
