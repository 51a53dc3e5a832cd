//! Cursor.

mod hook;
mod results;
mod setup;

use crate::host::Host;

pub(crate) static HOST: Host =
    Host { is_borrowing: |has| has("conversation_id"), ..Host::new(hook::NAME, &setup::SETUP, hook::decode) };
