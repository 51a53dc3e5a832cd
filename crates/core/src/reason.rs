//! Why a run was stopped.

use serde::{Deserialize, Serialize};

/// Why a run was stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// It used up its steps.
    Steps,
    /// It used up its time.
    Time,
    /// It used up its tokens.
    Tokens,
    /// It used up its money.
    Cost,
    /// It nested subagents too deep.
    Depth,
    /// It started too many subagents.
    Subagents,
    /// It repeated itself without learning or changing anything.
    Stuck,
    /// It would not keep to a written rule.
    Rule,
    /// A person stopped it.
    Person,
    /// A budget for the day is spent.
    Day,
    /// One for the week is.
    Week,
    /// One for the month is.
    Month,
    /// It would use more of a subscription than it may.
    Plan,
}

impl Reason {
    /// The word for it in JSON, and for a limit its key in `checkrein.toml`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Steps => "steps",
            Self::Time => "time",
            Self::Tokens => "tokens",
            Self::Cost => "cost",
            Self::Depth => "depth",
            Self::Subagents => "subagents",
            Self::Stuck => "stuck",
            Self::Rule => "rule",
            Self::Person => "person",
            Self::Day => "day",
            Self::Week => "week",
            Self::Month => "month",
            Self::Plan => "plan",
        }
    }

    pub(crate) fn headline(self) -> &'static str {
        match self {
            Self::Steps => "it is out of steps",
            Self::Time => "it is out of time",
            Self::Tokens => "it is out of tokens",
            Self::Cost => "it reached its cost limit",
            Self::Depth => "its subagents nest too deep",
            Self::Subagents => "it started too many subagents",
            Self::Stuck => "it is stuck",
            Self::Rule => "it did not keep to the project's rules",
            Self::Person => "a person asked it to stop",
            Self::Day => "the day's budget is spent",
            Self::Week => "the week's budget is spent",
            Self::Month => "the month's budget is spent",
            Self::Plan => "its share of the subscription is spent",
        }
    }
}
