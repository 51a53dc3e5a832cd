//! Cursor.

mod hook;
mod install;

use checkrein_session::Governor;

use crate::install::Setup;
use crate::{Host, Reply};

pub struct Cursor;

impl Host for Cursor {
    fn name(&self) -> &'static str {
        "cursor"
    }

    fn setup(&self) -> &'static Setup {
        &install::SETUP
    }

    fn answer(&self, governor: &Governor, payload: &str) -> Result<Reply, serde_json::Error> {
        Ok(hook::answer(governor, self.name(), &serde_json::from_str(payload)?))
    }

    fn warn(&self, warning: &str) -> Reply {
        // An answer that does not fit its event could block the call.
        Reply { stderr: warning.to_owned(), ..Reply::default() }
    }
}
