//! The engine, tested as small stories in simulated time.
#![expect(clippy::panic, clippy::unwrap_used, reason = "tests")]

mod budgets;
mod hand_back;
mod plan;
mod refrains;
mod replay;
mod story;
mod stuck;
mod wrap_up;
