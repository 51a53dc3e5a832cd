//! Agents that act in text: what is read of them, and what they are given.
#![expect(clippy::unwrap_used, reason = "tests")]

mod actions;
mod agent;
mod endings;
mod histories;
mod streams;
