//! What a replay found out about one run.

use checkrein_core::trace::Fold;
use checkrein_core::{Amounts, Entry, Overrun, Stop, Tokens};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Curve;

/// One recorded run. Its texts are redacted.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Run {
    /// Its id in its source.
    pub id: String,
    /// The file that it is from.
    pub source: String,
    /// That file's format.
    pub format: &'static str,
    /// What ran the agent, or else the format.
    pub host: String,
    /// The prompt.
    pub task: String,
    /// When it began, if the source says.
    pub started: Option<Timestamp>,
    /// Whether a person was watching.
    pub attended: bool,
    /// How it ended, if the source says.
    pub outcome: Option<Ending>,
    /// Whether a limit of its own ended it, however it was graded.
    pub ended_at_limit: bool,
    /// What it spent.
    #[serde(flatten)]
    pub spent: Amounts,
    /// Its tokens by kind.
    pub usage: Tokens,
    /// How many model responses it had.
    pub model_calls: u64,
    /// How many tool calls it made.
    pub tool_calls: u64,
    /// The first step at which stuck detection would have spoken to the model.
    pub noted_at: Option<u64>,
    /// The step at which stuck detection would have ended it, budgets aside.
    pub stuck_at: Option<u64>,
    /// Why.
    pub stop: Option<Stop>,
    /// What it spent after that step.
    pub after_stop: Amounts,
    /// The steps that led there, folded.
    pub evidence: Vec<Fold>,
    /// Where the policy's budget would have ended it, stuck or not.
    pub over_budget: Option<Overrun>,
    /// How many times it asked again for a send, payment or creation that had succeeded.
    pub repeated_effects: u64,
    /// The first such call.
    pub first_repeated: Option<String>,
    /// Its spending step by step.
    #[serde(skip)]
    pub curve: Curve,
    /// All its steps, folded, under [`Keep::timelines`](crate::Keep::timelines).
    #[serde(skip)]
    pub timeline: Vec<Fold>,
    /// Its events up to the stop, under [`Keep::entries`](crate::Keep::entries).
    #[serde(skip)]
    pub entries: Vec<Entry>,
}

/// How a run ended, by its source's account.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// It was graded, and passed.
    Solved,
    /// It was graded and did not pass, or it ended in an error.
    Failed,
    /// Its agent ended by itself.
    Finished,
    /// A limit ended it.
    Limit,
    /// A person or a guard cut it short.
    Interrupted,
}
