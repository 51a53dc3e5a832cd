//! Claude Code.

mod hook;
mod log;
pub mod schema;
mod setup;
mod tools;
mod transcript;

use crate::host::{Client, Host};
use crate::protocol::Output;

const SESSION_HEADER: &str = "x-claude-code-session-id";

pub(crate) static HOST: Host = Host {
    warn: Output::warning,
    guarded: Some(&[".claude/settings.json", ".claude/settings.local.json", "~/.claude/settings.json"]),
    log: Some(&log::LOG),
    files: Some(&schema::FILES),
    client: Client {
        is_sender: |header| header(SESSION_HEADER).is_some(),
        session_headers: &[SESSION_HEADER],
        agent_headers: Some(("x-claude-code-agent-id", "x-claude-code-parent-agent-id")),
        survives_unknown_tools: true,
    },
    ..Host::new("claude", &setup::SETUP, hook::decode)
};
