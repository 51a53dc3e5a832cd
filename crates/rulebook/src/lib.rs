//! The upkeep and scoring of a project's rules. Nothing here is on a hook's path.
//!
//! One module a command.

mod age;
mod book;
pub mod check;
pub mod commit_hook;
pub mod examples;
pub mod import;
pub mod lock;
pub mod packs;
pub mod review;

pub use book::{Error, Rulebook};
