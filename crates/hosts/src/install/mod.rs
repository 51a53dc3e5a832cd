//! Puts a host's hooks in, proves that they work, and takes them out.
//!
//! Start at [`Site`]. The machinery here knows no host: each describes itself in a [`Setup`].

mod command;
mod doctor;
mod edit;
mod error;
pub(crate) mod file;
mod lasting;
mod plugin;
mod probe;
pub(crate) mod settings;
mod setup;
mod site;
mod starter;
mod undo;

pub use doctor::{Check, Grade, doctor};
pub use edit::{Action, Change};
pub use error::Error;
pub use setup::Setup;
pub(crate) use setup::{Form, Hook, Installed, Probe, variable};
pub use site::{Scope, Site};
