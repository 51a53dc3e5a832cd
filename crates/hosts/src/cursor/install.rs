//! Where Cursor keeps its hooks, and what it needs before it runs them.

use crate::install::Setup;

const EVENTS: &[&str] = &[
    "beforeSubmitPrompt",
    "preToolUse",
    "postToolUse",
    "postToolUseFailure",
    "subagentStart",
    "subagentStop",
    "afterAgentResponse",
    "stop",
    "sessionEnd",
];

pub static SETUP: Setup = Setup { events: EVENTS };
