//! Where Codex keeps its hooks, and what it needs before it runs them.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::setup::{Error, Form, Hook, Installed, Layout, Probe, Scope, Setup, command_hook, file, variable};

const EVENTS: &[&str] = &[
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "SubagentStart",
    "SubagentStop",
    "PreCompact",
    "Stop",
    "SessionEnd",
];

pub(super) static SETUP: Setup = Setup {
    title: "Codex",
    programs: &["codex"],
    folder: ".codex",
    signs: &[],
    user_folder: |home| variable("CODEX_HOME").unwrap_or_else(|| home.join(".codex")),
    file: "hooks.json",
    looks_up: true,
    form: Form::Settings(Layout {
        // Codex warns at every start if SessionEnd asks for more than 3 seconds.
        hook: |event, command| command_hook(command, if event == "SessionEnd" { 3 } else { 30 }),
        optional: &["PermissionRequest"],
        waits_at: &["UserPromptSubmit", "PreToolUse", "PostToolUse", "SubagentStop", "PreCompact", "Stop"],
        fails_aloud: Some("UserPromptSubmit"),
        ..Layout::new(EVENTS)
    }),
    obstacles,
    limits: &["a run in the interactive UI cannot be ended: checkrein refuses every call and tells you to press Esc"],
    probe: Probe {
        call: |cwd, n| {
            json!({
                "hook_event_name": "PreToolUse", "session_id": "doctor", "turn_id": "doctor", "cwd": cwd.to_str(),
                "tool_name": "Bash", "tool_input": {"command": format!("echo {n}")}, "tool_use_id": format!("call-{n}"),
            })
        },
        is_stop: |reply| reply.pointer("/hookSpecificOutput/permissionDecision") == Some(&json!("deny")),
    },
};

/// The part of a `config.toml` that decides whether hooks run.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    features: Features,
    projects: BTreeMap<String, Trust>,
    hooks: Hooks,
}

#[derive(Default, Deserialize)]
struct Features {
    hooks: Option<bool>,
    codex_hooks: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Hooks {
    state: BTreeMap<String, Trust>,
}

/// What the user has said of a project or a hook.
#[derive(Deserialize)]
struct Trust {
    trust_level: Option<String>,
    trusted_hash: Option<String>,
    enabled: Option<bool>,
}

impl Config {
    fn read(path: &Path) -> Result<Self, Error> {
        let text = file::read(path)?.unwrap_or_default();
        toml::from_str(&text).map_err(|error| {
            let offset = error.span().unwrap_or_default().start;
            Error::new(path, error.message(), "mend that, then run this again").at(&text, offset)
        })
    }

    /// Whether the project is trusted, by itself or else as part of its repository.
    fn trusts(&self, root: &Path) -> bool {
        let repository = root.ancestors().find(|folder| folder.join(".git").exists());
        let mut said = [root].into_iter().chain(repository).filter_map(|folder| self.projects.get(folder.to_str()?));
        said.find_map(|trust| trust.trust_level.as_deref()) == Some("trusted")
    }

    /// Whether Codex would run this hook. It keeps a hash of each that the user approved, in a format of its own.
    fn runs(&self, file: &Path, Hook { event, place: (group, index), command, fields, .. }: &Hook) -> bool {
        let event = snake_case(event);
        let hook = json!({"async": false, "command": command, "timeout": fields.get("timeout"), "type": "command"});
        let digest = Sha256::digest(json!({"event_name": event, "hooks": [hook]}).to_string());
        let hash: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
        let trust = self.hooks.state.get(&format!("{}:{event}:{group}:{index}", file.display()));
        trust.is_some_and(|trust| trust.enabled != Some(false) && trust.trusted_hash == Some(format!("sha256:{hash}")))
    }
}

fn obstacles(installed @ Installed { root, scope, path, hooks, .. }: &Installed) -> Result<Vec<String>, Error> {
    let [ours, users] = [Scope::Project, Scope::User].map(|scope| installed.file(&SETUP, scope, "config.toml"));
    let (project, user) = (Config::read(&ours)?, Config::read(&users)?);
    let mut steps = Vec::new();
    let switches = [(&project.features, &ours), (&user.features, &users)];
    if let Some((false, file)) = switches.iter().find_map(|(set, file)| Some((set.hooks.or(set.codex_hooks)?, file))) {
        steps.push(format!("`[features]` in {} turns hooks off; set `hooks = true` there", file.display()));
    }
    if *scope == Scope::Project && !user.trusts(root) {
        steps.push(format!("trust is owed: start `codex` in {} and choose to trust the project", root.display()));
    }
    let skipped = hooks.iter().filter(|hook| !user.runs(path, hook)).count();
    if skipped > 0 {
        steps.push(format!(
            "trust is owed: type `/hooks` in `codex`, and trust and enable checkrein's hooks ({skipped} left). \
             Until then `codex exec` skips them in silence, unless it is given --dangerously-bypass-hook-trust"
        ));
    }
    Ok(steps)
}

fn snake_case(event: &str) -> String {
    let words: String = event.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain([c])).collect();
    words.trim_start_matches('_').to_lowercase()
}
