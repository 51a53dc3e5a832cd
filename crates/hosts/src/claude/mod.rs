//! Claude Code.

mod hook;
mod log;
mod plan;
pub mod schema;
mod setup;
mod tools;
mod transcript;

use crate::host::{Client, Host};
use crate::protocol::Output;
use crate::resume::Resume;

const SESSION_HEADER: &str = "x-claude-code-session-id";

static RESUME: Resume = Resume {
    program: "claude",
    arguments: "--resume {id} -p continue {options}",
    switches: "--dangerously-skip-permissions --restricted --safe-mode --strict-mcp-config",
    valued: "--model --agent --agents --effort --permission-mode --permission-prompts \
        --settings --setting-sources --plugin-dir --max-turns --max-budget-usd",
    lists: "--allowedTools --allowed-tools --disallowedTools --disallowed-tools --tools --add-dir --mcp-config",
    forgetful: "--no-session-persistence",
};

pub(crate) static HOST: Host = Host {
    warn: Output::warning,
    guarded: Some(&[".claude/settings.json", ".claude/settings.local.json", "~/.claude/settings.json"]),
    log: Some(&log::LOG),
    files: Some(&schema::FILES),
    resume: Some(&RESUME),
    plan_in_status: plan::in_status,
    client: Client {
        is_sender: |header| header(SESSION_HEADER).is_some(),
        session_headers: &[SESSION_HEADER],
        agent_headers: Some(("x-claude-code-agent-id", "x-claude-code-parent-agent-id")),
        survives_unknown_tools: true,
        plan_in_headers: plan::in_headers,
    },
    ..Host::new("claude", &setup::SETUP, hook::decode)
};
