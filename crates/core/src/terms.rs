//! What a run is held to besides its project's policy, and who takes part in it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Budget, Money};

/// What a run began under.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Terms {
    /// The path of its nearest settings file.
    pub settings: Option<String>,
    /// Those of the others, the nearest first.
    pub outer_settings: Vec<String>,
    /// Its rule files, relative to its project if they are in there.
    pub rule_files: Vec<String>,
    /// The limits that it was given.
    pub limits: Limits,
    /// Whether its clock runs only while a model request is in flight, since its client may be away in between.
    pub is_timed_by_requests: bool,
}

/// A part that somebody plays in the run of a command, which hooks, the library and a proxy may all report to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// This host, or the library, reports its own steps.
    ReportsSteps(String),
    /// A proxy reports the usage of this client, or of the command that is this agent.
    Metered(String),
}

/// Limits that take the place of the project's. What is `None` is left as the project has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Limits {
    /// As [`Budget::steps`].
    pub steps: Option<u64>,
    /// As [`Budget::time`].
    pub time: Option<Duration>,
    /// As [`Budget::tokens`].
    pub tokens: Option<u64>,
    /// As [`Budget::cost`].
    pub cost: Option<Money>,
    /// As [`Budget::depth`].
    pub depth: Option<u32>,
    /// As [`Budget::subagents`].
    pub subagents: Option<u32>,
}

impl Limits {
    /// `budget`, with these in place of its own.
    pub fn over(&self, budget: Budget) -> Budget {
        Budget {
            steps: self.steps.unwrap_or(budget.steps),
            time: self.time.unwrap_or(budget.time),
            tokens: self.tokens.unwrap_or(budget.tokens),
            cost: self.cost.unwrap_or(budget.cost),
            depth: self.depth.unwrap_or(budget.depth),
            subagents: self.subagents.unwrap_or(budget.subagents),
        }
    }

    /// The lower of these and `other`, in each kind that either has.
    #[must_use]
    pub fn least(&self, other: &Self) -> Self {
        Self {
            steps: lower(self.steps, other.steps),
            time: lower(self.time, other.time),
            tokens: lower(self.tokens, other.tokens),
            cost: lower(self.cost, other.cost),
            depth: lower(self.depth, other.depth),
            subagents: lower(self.subagents, other.subagents),
        }
    }

    /// These, with those of `other` where they have none.
    #[must_use]
    pub fn or(&self, other: &Self) -> Self {
        Self {
            steps: self.steps.or(other.steps),
            time: self.time.or(other.time),
            tokens: self.tokens.or(other.tokens),
            cost: self.cost.or(other.cost),
            depth: self.depth.or(other.depth),
            subagents: self.subagents.or(other.subagents),
        }
    }

    /// `budget`, with those of these that are lower in place of its own.
    pub fn under(&self, budget: Budget) -> Budget {
        budget.least(&self.over(budget))
    }

    /// These as the flags of a command, each after a space.
    pub fn flags(&self) -> String {
        let time = |time: Duration| match time.as_secs_f64().ceil() as u64 {
            seconds if seconds % 60 == 0 => format!("{}m", seconds / 60),
            seconds => format!("{seconds}s"),
        };
        let values = [
            ("steps", self.steps.map(|steps| steps.to_string())),
            ("time", self.time.map(time)),
            ("tokens", self.tokens.map(|tokens| tokens.to_string())),
            ("cost", self.cost.map(|cost| cost.usd().to_string())),
            ("depth", self.depth.map(|depth| depth.to_string())),
            ("subagents", self.subagents.map(|subagents| subagents.to_string())),
        ];
        values.into_iter().filter_map(|(name, value)| Some(format!(" --{name} {}", value?))).collect()
    }

    /// These, counted from what a run has `spent` already.
    #[must_use]
    pub fn after(&self, spent: &Budget) -> Self {
        Self {
            steps: self.steps.map(|steps| steps.saturating_add(spent.steps)),
            time: self.time.map(|time| time.saturating_add(spent.time)),
            tokens: self.tokens.map(|tokens| tokens.saturating_add(spent.tokens)),
            cost: self.cost.map(|cost| Money(cost.0.saturating_add(spent.cost.0))),
            depth: self.depth,
            subagents: self.subagents.map(|subagents| subagents.saturating_add(spent.subagents)),
        }
    }
}

/// The lower of two limits, of which either may be none.
pub(crate) fn lower<T: Ord>(one: Option<T>, other: Option<T>) -> Option<T> {
    one.into_iter().chain(other).min()
}

impl From<Budget> for Limits {
    fn from(Budget { steps, time, tokens, cost, depth, subagents }: Budget) -> Self {
        Self {
            steps: Some(steps),
            time: Some(time),
            tokens: Some(tokens),
            cost: Some(cost),
            depth: Some(depth),
            subagents: Some(subagents),
        }
    }
}
