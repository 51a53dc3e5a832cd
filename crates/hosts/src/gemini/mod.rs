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
use crate::resume::Resume;

static RESUME: Resume = Resume {
    program: "gemini",
    arguments: "--resume {id} -p continue {options}",
    switches: "-y --yolo -s --sandbox --skip-trust",
    valued: "-m --model --approval-mode",
    lists: "--allowed-tools --allowed-mcp-server-names --policy --admin-policy --include-directories -e --extensions",
    forgetful: "",
};

pub(crate) static HOST: Host = Host {
    warn: hook::warn,
    log: Some(&log::LOG),
    files: Some(&schema::FILES),
    resume: Some(&RESUME),
    client: Client {
        is_sender: |header| header("user-agent").is_some_and(|program| program.contains("GeminiCLI")),
        ..Client::UNKNOWN
    },
    ..Host::new("gemini", &setup::SETUP, hook::decode)
};
