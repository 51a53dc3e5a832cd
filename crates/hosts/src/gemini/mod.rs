//! Gemini CLI.

mod briefing;
mod hook;
mod launch;
mod log;
mod memory;
mod payload;
pub mod schema;
mod setup;

use crate::host::{Client, Host};

pub(crate) static HOST: Host = Host {
    warn: hook::warn,
    log: Some(&log::LOG),
    files: Some(&schema::FILES),
    client: Client {
        is_sender: |header| header("user-agent").is_some_and(|program| program.contains("GeminiCLI")),
        ..Client::UNKNOWN
    },
    ..Host::new("gemini", &setup::SETUP, hook::decode)
};
