//! Where Copilot keeps its hooks, and what it needs before it runs them.

use std::env;
use std::path::{Path, PathBuf};

use crate::protocol::PROBE;
use crate::setup::obstacles::{holds, switched_off, trust_owed};
use crate::setup::{Error, Form, Installed, Layout, Scope, Setup, lookup, variable};

#[rustfmt::skip]
const EVENTS: &[&str] = &[
    "SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure",
    "SubagentStart", "SubagentStop", "PreCompact", "Stop", "SessionEnd",
];

pub(super) static SETUP: Setup = Setup {
    title: "GitHub Copilot",
    programs: &[super::NAME],
    folder: ".github/hooks",
    signs: &[".github/copilot-instructions.md", ".github/copilot"],
    user_folder: |home| own_folder(home).join("hooks"),
    file: "checkrein.json",
    looks_up: true,
    form: Form::Settings(Layout { grouped: false, version: Some(1), ..Layout::new(EVENTS) }),
    obstacles,
    limits: &[
        "its interactive CLI can be ended only at a shell call: checkrein refuses any other",
        "support for VS Code follows its documented protocol and was not run; it reports no usage there",
    ],
    probe: PROBE,
};

pub(super) fn own_folder(home: &Path) -> PathBuf {
    variable("COPILOT_HOME").unwrap_or_else(|| home.join(".copilot"))
}

fn obstacles(Installed { root, home, scope, path, .. }: &Installed) -> Result<Vec<String>, Error> {
    let (project, own) = (root.join(".github/copilot/settings.json"), own_folder(home));
    let settings = [project.with_file_name("settings.local.json"), project, own.join("settings.json")];
    let mut steps = switched_off(std::slice::from_ref(path), "disableAllHooks")?;
    steps.extend(switched_off(&settings, "disableAllHooks")?);
    let lists = lookup(&[own.join("config.json")], "/trustedFolders")?;
    let mut trusted = lists.iter().filter_map(|(_, list)| list.as_array()).flatten().filter_map(|it| it.as_str());
    // VS Code asks for trust in its own way.
    let has_cli = own.exists()
        || env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|it| it.join(super::NAME).exists());
    if *scope == Scope::Project && has_cli && !trusted.any(|folder| holds(folder.as_ref(), root)) {
        steps.push(trust_owed(super::NAME, root));
    }
    Ok(steps)
}
