//! How a run stands with a rule.

use serde::{Deserialize, Serialize};

use super::{Category, Finding, Severity};

/// One time that a run went against a rule, or tried to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Breach {
    /// The rule's id.
    pub rule: String,
    /// The run's step.
    pub step: u64,
    /// What was wrong.
    pub what: String,
    /// What came of it.
    pub fate: Fate,
}

/// What came of a breach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// The call did not run, or the agent was sent back.
    Refused,
    /// A person was asked, and the call has not come back.
    Asked,
    /// A person was asked, and the call ran.
    Approved,
    /// A person had set the rule aside.
    Waived,
    /// Nothing prevented it. Only this fails a rule.
    Happened,
    /// It happened, and the files have been put right since.
    PutRight,
}

/// One line of a run's scorecard.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Score {
    /// The rule's id.
    pub rule: String,
    /// Its category.
    pub category: Category,
    /// Its severity.
    pub severity: Severity,
    /// Whether the run kept to it. An attempt that was refused, approved or waived does not fail it.
    pub finding: Finding,
    /// The first few breaches.
    pub breaches: Vec<Breach>,
    /// How many there were in all.
    pub count: u64,
}
