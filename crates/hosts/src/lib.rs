//! What is particular to each coding agent: its hook protocol, its settings, its logs and its model requests.
//!
//! A host only translates. Start at [`Host`], which each module named after one fills in, and at [`Item`], which is
//! what its payloads and logs are decoded into.

pub mod claude;
mod cline;
mod codex;
mod copilot;
mod cursor;
mod driver;
mod droid;
pub mod gemini;
mod host;
mod item;
mod json;
mod kilo;
mod launch;
pub mod log;
mod meter;
pub mod opencode;
mod parent;
mod pi;
pub mod plugin;
mod prompts;
mod protocol;
mod qwen;
mod results;
mod resume;
pub mod schema;
pub mod setup;
mod shared_log;
mod transcript;
mod turns;

use std::sync::LazyLock;

pub use driver::{Decision, Driver, HookEvent, Reply, Verdict};
pub use host::{Client, Host};
pub use item::{Item, Mark, ModelUsage, ToolCall};
pub use results::ToolResult;
pub use resume::Resume;

/// Every host that checkrein knows, in the order that a person is shown them.
pub static HOSTS: &[&Host] = &[
    &claude::HOST,
    &opencode::HOST,
    &codex::HOST,
    &gemini::HOST,
    &cursor::HOST,
    &copilot::HOST,
    &pi::HOST,
    &cline::HOST,
    &qwen::HOST,
    &kilo::HOST,
    &droid::HOST,
];

/// The same by name, which decides between two that could claim one request, folder or log.
pub static BY_NAME: LazyLock<Vec<&Host>> = LazyLock::new(|| {
    let mut hosts = HOSTS.to_vec();
    hosts.sort_by_key(|host| host.name);
    hosts
});

/// The host of this name.
pub fn named(name: &str) -> Option<&'static Host> {
    HOSTS.iter().copied().find(|host| host.name.eq_ignore_ascii_case(name))
}

/// The patterns of all the files through which an agent could turn a host's hooks off.
pub fn guarded_files() -> Vec<String> {
    BY_NAME.iter().flat_map(|host| host.guarded_files()).collect()
}
