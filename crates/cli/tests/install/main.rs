//! `init`, `doctor` and `uninstall`, run as a user would run them.
#![cfg(unix)]
#![expect(clippy::unwrap_used, reason = "tests")]

mod command;
mod doctor;
mod init;
mod sandbox;
mod uninstall;
