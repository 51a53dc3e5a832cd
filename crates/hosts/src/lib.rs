//! The hook protocols, settings and transcripts of coding agents.
//!
//! Start at [`Host`], which each module named after a host implements, and [`hook`], which answers one event.

mod claude;
mod codex;
mod cursor;
mod gemini;
mod hook;
pub mod install;
mod json;
pub mod log;
mod meter;
mod opencode;
mod parent;
mod prompts;
mod protocol;
mod results;
mod transcript;

use checkrein_session::Governor;

pub use hook::{Reply, Stdin, hook};

/// Every host that checkrein knows.
pub static HOSTS: &[&dyn Host] =
    &[&claude::Claude, &opencode::Opencode, &codex::Codex, &gemini::Gemini, &cursor::Cursor];

/// A coding agent that calls hooks.
pub trait Host: Sync {
    /// Its name on the command line.
    fn name(&self) -> &'static str;

    /// Where its hooks go, and what they need.
    fn setup(&self) -> &'static install::Setup;

    /// How it logs its conversations, if checkrein can read that.
    fn log(&self) -> Option<&'static log::Log> {
        None
    }

    /// Answers one event in the host's protocol.
    fn answer(&self, governor: &Governor, payload: &str) -> Result<Reply, serde_json::Error>;

    /// A reply that shows the person `warning` and holds nothing up.
    fn warn(&self, warning: &str) -> Reply;
}

/// The host of this name.
pub fn named(name: &str) -> Option<&'static dyn Host> {
    HOSTS.iter().copied().find(|host| host.name().eq_ignore_ascii_case(name))
}
