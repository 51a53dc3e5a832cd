//! Where Claude Code keeps its hooks, and what it needs before it runs them.

use crate::protocol::PROBE;
use crate::setup::obstacles::switched_off;
use crate::setup::{Error, Form, Installed, Layout, Scope, Setup, variable};

const EVENTS: &[&str] = &[
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "PostToolUseFailure",
    "PostToolBatch",
    "SubagentStart",
    "SubagentStop",
    "PreCompact",
    "Stop",
    "SessionEnd",
];

pub(super) static SETUP: Setup = Setup {
    title: "Claude Code",
    programs: &["claude"],
    folder: ".claude",
    signs: &["CLAUDE.md"],
    user_folder: |home| variable("CLAUDE_CONFIG_DIR").unwrap_or_else(|| home.join(".claude")),
    file: "settings.json",
    looks_up: false,
    form: Form::Settings(Layout {
        optional: &["PermissionRequest"],
        waits_at: &[
            "UserPromptSubmit",
            "PreToolUse",
            "PostToolUse",
            "PostToolUseFailure",
            "PostToolBatch",
            "SubagentStop",
            "PreCompact",
            "Stop",
        ],
        fails_aloud: Some("SessionEnd"),
        reads_bom: true,
        has_status_line: true,
        ..Layout::new(EVENTS)
    }),
    obstacles,
    limits: &[],
    probe: PROBE,
};

fn obstacles(installed: &Installed) -> Result<Vec<String>, Error> {
    let [project, user] = [Scope::Project, Scope::User].map(|scope| installed.file(&SETUP, scope, SETUP.file));
    switched_off(&[project.with_file_name("settings.local.json"), project, user], "disableAllHooks")
}
