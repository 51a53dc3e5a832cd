//! The upkeep and scoring of a project's rules. Nothing here is on a hook's path.
//!
//! One module a command.

pub mod check;
