//! Gemini CLI.

mod install;

use checkrein::Governor;

use crate::install::Setup;
use crate::{Host, Reply};

pub struct Gemini;

impl Host for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn setup(&self) -> &'static Setup {
        &install::SETUP
    }

    fn answer(&self, _: &Governor, _: &str) -> Result<Reply, serde_json::Error> {
        Ok(Reply::default())
    }

    fn warn(&self, warning: &str) -> Reply {
        Reply { stdout: serde_json::json!({"systemMessage": warning}).to_string(), ..Reply::default() }
    }
}
