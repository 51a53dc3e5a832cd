//! What a stopped run returns.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::units::grouped;
use crate::{Amounts, Budget, Done, Held, Reason};

const OPENING: &str = "checkrein stopped this run at step ";
const BRIEF_OPENING: &str = "Stopped by checkrein: ";

/// Why and where a run was stopped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stop {
    /// The kind of cause.
    pub reason: Reason,
    /// The cause in a sentence.
    pub why: String,
    /// What shows it, a line each.
    pub evidence: Vec<String>,
    /// The name of the agent that met it.
    pub agent: String,
    /// The run's last step.
    pub step: u64,
    /// The step at which the trouble began, if it had a beginning.
    pub since: Option<u64>,
    /// The step at which the model was warned.
    pub told_at: Option<u64>,
    /// How to go on. Where a command does that, it is the first line.
    pub next: String,
    /// The limits that were in force.
    pub budget: Budget,
}

/// What a stopped run returns: why, where, what was done, what was spent, how to go on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HandBack {
    /// The run's id, for `checkrein show`.
    pub run: String,
    /// Why and where.
    #[serde(flatten)]
    pub stop: Stop,
    /// What was done.
    pub done: Done,
    /// What was spent.
    pub spent: Amounts,
    /// What was set aside beside that.
    #[serde(default, skip_serializing_if = "Held::is_empty")]
    pub held: Held,
    /// What weakened the guard or these figures.
    pub caveats: Vec<String>,
}

impl HandBack {
    /// The first line.
    pub fn headline(&self) -> String {
        format!("{OPENING}{}: {}.", grouped(self.stop.step), self.stop.reason.headline())
    }

    /// What stands in for it where the person is shown it some other way.
    pub fn in_brief(&self) -> String {
        format!("{BRIEF_OPENING}{}. `checkrein show {}` prints the hand-back.", self.stop.reason.headline(), self.run)
    }

    /// Whether these words are a hand-back, whole or in brief, which an agent was given as its model's.
    pub(crate) fn is_in(words: &str) -> bool {
        [OPENING, BRIEF_OPENING].iter().any(|opening| words.trim_start().starts_with(opening))
    }
}

impl fmt::Display for HandBack {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let stop = &self.stop;
        let steps = match stop.since {
            Some(since) => format!("steps {} to {}", grouped(since), grouped(stop.step)),
            None => format!("step {}", grouped(stop.step)),
        };
        let told = stop.told_at.map(|step| format!("; it was warned at step {}", grouped(step))).unwrap_or_default();
        writeln!(f, "{}", self.headline())?;
        section(f, "Why", std::iter::once(&stop.why).chain(&stop.evidence))?;
        section(f, "Where", [format!("agent {}, {steps}{told}", stop.agent)])?;
        section(f, "Done", self.done.lines())?;
        section(f, "Spent", [self.spent.describe(Some(&stop.budget))])?;
        section(f, "Held", self.held.describe())?;
        section(f, "Mind", &self.caveats)?;
        section(f, "Next", stop.next.lines().chain([format!("Every step: checkrein show {}", self.run).as_str()]))
    }
}

impl std::error::Error for HandBack {}

/// Writes `lines`, each after a line break, with `title` in the margin of the first.
pub fn section(out: &mut impl fmt::Write, title: &str, lines: impl IntoIterator<Item: fmt::Display>) -> fmt::Result {
    let margins = std::iter::once(title).chain(std::iter::repeat(""));
    margins.zip(lines).try_for_each(|(margin, line)| write!(out, "\n{margin:<7}{line}"))
}
