//! What the engine is told.

use serde::{Deserialize, Serialize};

/// The id, and the default name, of a run's top agent.
pub const MAIN: &str = "main";

/// What a call does to the world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// Looks, and changes nothing.
    Read,
    /// Changes the agent's own workspace.
    Write,
    /// Acts outside the workspace, for good: a send, a payment, a creation.
    External,
    /// Lets time pass.
    Wait,
    /// Starts a subagent.
    Spawn,
    /// May do any of these: a program, a click.
    #[default]
    Unknown,
}
