//! Claude Code.

mod hook;
mod install;
mod log;
mod tools;
mod transcript;

use checkrein_session::Governor;

use crate::cursor::Cursor;
use crate::install::Setup;
use crate::log::Log;
use crate::protocol::{Answer, Payload};
use crate::{Host, Reply};

pub struct Claude;

impl Host for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn setup(&self) -> &'static Setup {
        &install::SETUP
    }

    fn log(&self) -> Option<&'static Log> {
        Some(&log::LOG)
    }

    fn answer(&self, governor: &Governor, payload: &str) -> Result<Reply, serde_json::Error> {
        let parsed: Payload = serde_json::from_str(payload)?;
        if parsed.conversation_id.is_some() {
            return Cursor.answer(governor, payload);
        }
        Ok(hook::answer(governor, self.name(), &parsed))
    }

    fn warn(&self, warning: &str) -> Reply {
        Answer::warning(warning)
    }
}
