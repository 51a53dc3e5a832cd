//! Factory's Droid.

mod hook;
mod log;

use std::path::Path;
use std::{env, fs};

use crate::host::Host;
use crate::protocol::{Output, PROBE};
use crate::resume::Resume;
use crate::setup::obstacles::switched_off;
use crate::setup::{Form, Layout, Scope, Setup, variable};

const NAME: &str = "droid";

const EVENTS: &[&str] =
    &["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PreCompact", "Stop", "SessionEnd"];

static SETUP: Setup = Setup {
    title: "Droid",
    programs: &[NAME],
    folder: ".factory",
    signs: &[],
    user_folder: |home| variable("FACTORY_HOME_OVERRIDE").as_deref().unwrap_or(home).join(".factory"),
    file: "settings.json",
    looks_up: true,
    form: Form::Settings(Layout::new(EVENTS)),
    obstacles: |installed| {
        let [project, user] = [Scope::Project, Scope::User].map(|scope| installed.file(&SETUP, scope, SETUP.file));
        switched_off(&[project.with_file_name("settings.local.json"), project, user], "hooksDisabled")
    },
    limits: &[
        "a call that fails fires no hook, so a loop of failures is stopped with no note first",
        "a subagent is a conversation of its own, and so a run of its own",
    ],
    probe: PROBE,
};

/// Whether both the project and the user have checkrein's hooks. Droid then runs both.
fn has_two_hooks() -> bool {
    let (Some(root), Some(home)) = (variable("FACTORY_PROJECT_DIR"), env::home_dir()) else { return false };
    let has_hook =
        |folder: &Path| fs::read_to_string(folder.join(SETUP.file)).is_ok_and(|it| it.contains("hook droid"));
    let user = SETUP.folder_for(Scope::User, &root, &home);
    let mut projects = root.ancestors().map(|root| root.join(SETUP.folder)).filter(|folder| *folder != user);
    has_hook(&user) && projects.any(|folder| has_hook(&folder))
}

static RESUME: Resume = Resume {
    program: NAME,
    arguments: "exec --session-id {id} {options} continue",
    switches: "--skip-permissions-unsafe",
    valued: "-m --model -r --reasoning-effort --auto --only-tools --add-tools --remove-tools",
    lists: "",
    forgetful: "",
};

pub(crate) static HOST: Host = Host {
    warn: Output::warning,
    guarded: Some(&[
        ".factory/settings*.json",
        ".factory/hooks.json",
        "~/.factory/settings*.json",
        "~/.factory/hooks.json",
    ]),
    log: Some(&log::LOG),
    resume: Some(&RESUME),
    ..Host::new(NAME, &SETUP, hook::decode)
};
