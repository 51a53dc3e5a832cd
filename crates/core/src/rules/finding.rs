//! What a check finds.

use serde::{Deserialize, Serialize};

/// How a call or a run stands with one rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    /// It keeps to the rule.
    Passed,
    /// It does not, in this way.
    Failed(String),
    /// It cannot be told, for this reason.
    NotJudged(String),
}

/// Whether the rule holds, with no word on what is wrong.
impl From<bool> for Finding {
    fn from(holds: bool) -> Self {
        if holds { Self::Passed } else { Self::Failed(String::new()) }
    }
}

impl Finding {
    /// Failed in this way, if there is one.
    pub(super) fn of(fault: Option<String>) -> Self {
        fault.map_or(Self::Passed, Self::Failed)
    }

    pub(super) fn not_judged(why: &str) -> Self {
        Self::NotJudged(why.to_owned())
    }

    pub(super) fn not_recorded() -> Self {
        Self::not_judged("the facts that it needs were not recorded")
    }

    pub(super) fn needs_a_run() -> Self {
        Self::not_judged("it takes a run to tell")
    }
}
