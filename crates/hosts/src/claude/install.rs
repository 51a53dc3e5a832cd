//! Where Claude Code keeps its hooks, and what it needs before it runs them.

use serde_json::json;

use crate::install::settings::{Layout, command_hook, lookup};
use crate::install::{Error, Form, Installed, Probe, Scope, Setup, variable};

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

pub static SETUP: Setup = Setup {
    title: "Claude Code",
    programs: &["claude"],
    folder: ".claude",
    signs: &["CLAUDE.md"],
    user_folder: |home| variable("CLAUDE_CONFIG_DIR").unwrap_or_else(|| home.join(".claude")),
    file: "settings.json",
    form: Form::Settings(Layout {
        events: EVENTS,
        grouped: true,
        hook: |_, command| command_hook(command, 30),
        fails_aloud: Some("SessionEnd"),
        version: None,
        reads_comments: false,
        reads_bom: true,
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

fn obstacles(Installed { site, .. }: &Installed) -> Result<Vec<String>, Error> {
    let (project, user) = (site.file(&SETUP, Scope::Project), site.file(&SETUP, Scope::User));
    let strongest_first = [project.with_file_name("settings.local.json"), project, user];
    let switch = lookup(&strongest_first, "/disableAllHooks")?.into_iter().take(1).filter(|(_, value)| value == true);
    Ok(switch
        .map(|(path, _)| format!("`disableAllHooks` in {} turns hooks off; take it out", path.display()))
        .collect())
}
