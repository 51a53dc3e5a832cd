//! Codex.

mod hook;
mod install;
mod log;
mod process;
mod tools;
mod transcript;

use checkrein_session::Governor;

use crate::install::Setup;
use crate::log::Log;
use crate::protocol::Answer;
use crate::{Host, Reply};

pub struct Codex;

impl Host for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn setup(&self) -> &'static Setup {
        &install::SETUP
    }

    fn log(&self) -> Option<&'static Log> {
        Some(&log::LOG)
    }

    fn answer(&self, governor: &Governor, payload: &str) -> Result<Reply, serde_json::Error> {
        Ok(hook::answer(governor, self.name(), &serde_json::from_str(payload)?))
    }

    fn warn(&self, warning: &str) -> Reply {
        Answer::warning(warning)
    }
}
