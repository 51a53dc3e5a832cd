//! opencode, 1.x and 2.x. It has no command hooks: `plugin.js` forwards its events and carries out the replies.

mod event;
pub(crate) mod hook;
#[cfg(feature = "sqlite")]
pub(crate) mod log;
pub mod schema;
pub(crate) mod setup;
mod v1;
mod v2;

use crate::host::{Client, Host};
use crate::plugin;
use crate::resume::Resume;

pub(crate) const RESUME: Resume = Resume {
    program: "opencode",
    arguments: "run --session {id} {options} continue",
    switches: "--auto",
    valued: "-m --model --variant --agent --dir",
    lists: "",
    forgetful: "",
};

pub(crate) static HOST: Host = Host {
    warn: plugin::warn,
    guarded: Some(&[".opencode/plugin*/checkrein*", "~/.config/opencode/plugin*/checkrein*"]),
    #[cfg(feature = "sqlite")]
    log: Some(&log::LOG),
    files: Some(&schema::FILES),
    resume: Some(&RESUME),
    client: Client {
        is_sender: |header| header("user-agent").is_some_and(|program| program.contains("opencode")),
        session_headers: &["x-opencode-session", "x-session-affinity", "x-session-id"],
        ..Client::UNKNOWN
    },
    ..Host::new("opencode", &setup::SETUP, hook::decode)
};
