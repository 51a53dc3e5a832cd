//! Where Gemini CLI keeps its hooks, and what it needs before it runs them.

use crate::install::Setup;

const EVENTS: &[&str] = &[
    "SessionStart",
    "BeforeAgent",
    "BeforeModel",
    "AfterModel",
    "BeforeTool",
    "AfterTool",
    "AfterAgent",
    "SessionEnd",
];

pub static SETUP: Setup = Setup { events: EVENTS };
