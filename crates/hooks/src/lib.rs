//! Answers a coding agent's hooks, installs them, and proves that they work. Nothing here knows one host from another.
//!
//! Start at [`hook`], which answers one event.

mod hook;
pub mod install;
mod timeout;

pub use hook::{Stdin, hook, hook_within};
