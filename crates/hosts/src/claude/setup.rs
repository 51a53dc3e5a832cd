//! Where Claude Code keeps its hooks, and what it needs before it runs them.

use serde_json::json;

use crate::setup::{Error, Form, Installed, Layout, Probe, Scope, Setup, lookup, variable};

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
    probe: Probe {
        call: |cwd, n| {
            json!({
                "hook_event_name": "PreToolUse", "session_id": "doctor", "prompt_id": "doctor", "cwd": cwd.to_str(),
                "tool_name": "Bash", "tool_input": {"command": format!("echo {n}")}, "tool_use_id": format!("call-{n}"),
            })
        },
        is_stop: |reply| reply.get("continue") == Some(&json!(false)),
    },
};

fn obstacles(installed: &Installed) -> Result<Vec<String>, Error> {
    let [project, user] = [Scope::Project, Scope::User].map(|scope| installed.file(&SETUP, scope, SETUP.file));
    let strongest_first = [project.with_file_name("settings.local.json"), project, user];
    let switch = lookup(&strongest_first, "/disableAllHooks")?.into_iter().take(1).filter(|(_, value)| value == true);
    Ok(switch
        .map(|(path, _)| format!("`disableAllHooks` in {} turns hooks off; take it out", path.display()))
        .collect())
}
