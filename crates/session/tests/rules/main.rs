//! Written rules, from the file on disk to the verdict.

#![expect(clippy::unwrap_used, clippy::panic, reason = "tests")]

mod actions;
mod file;
mod reference;
mod site;
mod state;
