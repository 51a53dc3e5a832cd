//! Where Claude Code keeps its hooks, and what it needs before it runs them.

use crate::install::Setup;

const EVENTS: &[&str] = &[
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PostToolBatch",
    "SubagentStart",
    "SubagentStop",
    "Stop",
    "SessionEnd",
];

pub static SETUP: Setup = Setup { events: EVENTS };
