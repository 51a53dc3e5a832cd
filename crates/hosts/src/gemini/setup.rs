//! Where Gemini CLI keeps its hooks, and what it needs before it runs them.

use serde_json::{Value, json};

use crate::setup::obstacles::{nearest_trust, trust_owed};
use crate::setup::{Error, Form, Installed, Layout, Probe, Scope, Setup, lookup, variable};

const EVENTS: &[&str] =
    &["BeforeAgent", "BeforeModel", "AfterModel", "BeforeTool", "Notification", "AfterTool", "AfterAgent"];

/// What Gemini CLI calls the hook, on screen and in `hooksConfig.disabled`.
const NAME: &str = "checkrein";

pub(super) static SETUP: Setup = Setup {
    title: "Gemini CLI",
    programs: &["gemini"],
    folder: ".gemini",
    signs: &["GEMINI.md"],
    user_folder: |home| variable("GEMINI_CLI_HOME").as_deref().unwrap_or(home).join(".gemini"),
    file: "settings.json",
    looks_up: false,
    form: Form::Settings(Layout {
        // Its timeouts are in milliseconds.
        hook: |_, command| jsonc_parser::json!({"name": NAME, "type": "command", "command": command, "timeout": 30_000}),
        ticks_per_second: 1000,
        optional: &["Notification"],
        waits_at: &["BeforeAgent", "BeforeModel", "BeforeTool", "AfterTool", "AfterAgent"],
        reads_comments: true,
        ..Layout::new(EVENTS)
    }),
    obstacles,
    limits: &[
        "its own requests, to compress the history or choose a model, are not counted",
        "a stopped headless run still exits with 0; `checkrein runs --format json` tells it from a finished one",
    ],
    probe: Probe {
        call: |cwd, n| {
            json!({
                "hook_event_name": "BeforeTool", "session_id": "doctor", "cwd": cwd.to_str(),
                "tool_name": "run_shell_command", "tool_input": {"command": format!("echo {n}")},
            })
        },
        is_stop: |reply| reply.get("continue") == Some(&json!(false)),
    },
};

fn obstacles(installed: &Installed) -> Result<Vec<String>, Error> {
    let strongest_first = [Scope::Project, Scope::User].map(|scope| installed.file(&SETUP, scope, SETUP.file));
    let mut steps = Vec::new();
    if let Some((path, Value::Bool(false))) = lookup(&strongest_first, "/hooksConfig/enabled")?.first() {
        steps.push(format!("`hooksConfig.enabled` in {} turns hooks off; set it to true", path.display()));
    }
    for (path, names) in lookup(&strongest_first, "/hooksConfig/disabled")? {
        if names.as_array().is_some_and(|names| names.contains(&json!(NAME))) {
            steps.push(format!("`hooksConfig.disabled` in {} lists {NAME}; take it off the list", path.display()));
        }
    }
    if !is_trusted(installed)? {
        steps.push(trust_owed("gemini", installed.root));
    }
    Ok(steps)
}

fn is_trusted(installed: &Installed) -> Result<bool, Error> {
    let (settings, root) = (installed.file(&SETUP, Scope::User, SETUP.file), installed.root);
    if let Some(forced) = std::env::var("GEMINI_CLI_TRUST_WORKSPACE").ok().and_then(|value| value.parse().ok()) {
        return Ok(forced);
    }
    if lookup(&[&settings], "/security/folderTrust/enabled")?.iter().any(|(_, enabled)| enabled == false) {
        return Ok(true);
    }
    let list = variable("GEMINI_CLI_TRUSTED_FOLDERS_PATH").unwrap_or(settings.with_file_name("trustedFolders.json"));
    Ok(nearest_trust(list, root)? == Some(true))
}
