//! What a host says about itself, so that checkrein can be installed in it. Start at [`Setup`].

mod description;
mod error;
pub mod file;
mod layout;
pub(crate) mod obstacles;

pub use description::{Form, Hook, Installed, Probe, Scope, Setup, variable};
pub use error::Error;
pub use layout::{BOM, Layout, USUAL_TIMEOUT, command_hook, jsonc, lookup, not_json};
