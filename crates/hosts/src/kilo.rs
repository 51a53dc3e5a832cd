//! Kilo, which is built on opencode 1.x and has folders of its own.

use crate::host::{Client, Host};
use crate::resume::Resume;
use crate::setup::{Setup, variable};
use crate::{opencode, plugin};

static SETUP: Setup = Setup {
    title: "Kilo",
    programs: &["kilo", "kilocode"],
    folder: ".kilo",
    signs: &["kilo.json", "kilo.jsonc", ".kilocode"],
    user_folder: |home| variable("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")).join("kilo"),
    limits: &["its request for a title is not counted"],
    ..opencode::setup::SETUP
};

#[cfg(feature = "sqlite")]
static LOG: crate::log::Log = crate::log::Log {
    places: |home, _| opencode::log::databases(home, "kilo"),
    recognise: |path, head| {
        let is_own = path.iter().rev().take(2).any(|name| name.to_string_lossy().starts_with("kilo"));
        (opencode::log::LOG.recognise)(path, head).filter(|_| is_own)
    },
    ..opencode::log::LOG
};

pub(crate) static HOST: Host = Host {
    warn: plugin::warn,
    guarded: Some(&[".kilo/plugin*/checkrein*", "~/.config/kilo/plugin*/checkrein*"]),
    #[cfg(feature = "sqlite")]
    log: Some(&LOG),
    resume: Some(&Resume { program: "kilo", ..opencode::RESUME }),
    client: Client {
        is_sender: |header| header("user-agent").is_some_and(|program| program.starts_with("Kilo-Code/")),
        session_headers: &["x-session-affinity", "x-session-id"],
        ..Client::UNKNOWN
    },
    ..Host::new("kilo", &SETUP, opencode::hook::decode)
};
