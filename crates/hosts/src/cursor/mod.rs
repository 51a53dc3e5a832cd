//! Cursor.

mod hook;
mod setup;

use crate::host::Host;

pub(crate) static HOST: Host = Host::new(hook::NAME, &setup::SETUP, hook::decode);
