//! Written rules, from the file on disk to the verdict.

#![expect(clippy::unwrap_used, clippy::panic, reason = "tests")]

mod actions;
mod commands;
mod file;
mod git;
mod platforms;
mod reference;
mod site;
mod state;
