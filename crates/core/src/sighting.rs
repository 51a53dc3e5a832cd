//! What stuck detection has found in a run.

use serde::{Deserialize, Serialize};

use crate::Stop;

/// What stuck detection has found in a run, whether or not it was allowed to act.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    /// The first step at which it had something to tell the model.
    pub noted_at: Option<u64>,
    /// Where it would end the run, budgets aside.
    pub stop: Option<Stop>,
    /// How many times a send, payment or creation that had succeeded was asked for again.
    pub repeated_effects: u64,
    /// The first such call.
    pub first_repeated: Option<String>,
}
