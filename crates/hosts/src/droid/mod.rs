//! Factory's Droid.

mod hook;
mod log;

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
