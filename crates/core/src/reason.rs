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
        }
    }

    pub(crate) fn headline(self) -> &'static str {
        match self {
            Self::Steps => "it is out of steps",
            Self::Time => "it is out of time",
            Self::Tokens => "it is out of tokens",
            Self::Cost => "it reached its cost limit",
            Self::Depth => "its subagents nest too deep",
            Self::Subagents => "it starts too many subagents",
            Self::Stuck => "it is stuck",
            Self::Rule => "it did not keep to the project's rules",
        }
    }
}
