//! Codex.

mod goal;
mod hook;
mod log;
mod plan;
mod process;
mod schema;
mod setup;
mod tools;
mod transcript;

use crate::host::{Client, Host};
use crate::protocol::Output;
use crate::resume::Resume;

static RESUME: Resume = Resume {
    program: "codex",
    arguments: "exec {options} resume {id} continue",
    switches: "--dangerously-bypass-hook-trust --dangerously-bypass-approvals-and-sandbox --yolo --approve-for-me \
        --skip-git-repo-check --oss --ignore-user-config --ignore-rules",
    valued: "-m --model -s --sandbox -p --profile -c --config -C --cd --add-dir --enable --disable --local-provider",
    lists: "",
    forgetful: "--ephemeral",
};

pub(crate) static HOST: Host = Host {
    warn: Output::warning,
    guarded: Some(&[".codex/hooks.json", ".codex/config.toml", "~/.codex/hooks.json", "~/.codex/config.toml"]),
    log: Some(&log::LOG),
    files: Some(&schema::FILES),
    resume: Some(&RESUME),
    client: Client {
        is_sender: |header| header("originator").is_some_and(|program| program.starts_with("codex")),
        session_headers: &["session-id", "session_id"],
        survives_unknown_tools: true,
        plan_in_headers: plan::in_headers,
        ..Client::UNKNOWN
    },
    ..Host::new("codex", &setup::SETUP, hook::decode)
};
