//! What is known of one rule in a run.

use serde::{Deserialize, Serialize};

use super::{Breach, Fate, Finding, Offence};

/// How many breaches of one rule the scorecard lists. The record has them all.
const MOST_LISTED: usize = 5;

/// A rule on actions that nothing has run into has none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Tally {
    pub rule: String,
    pub breaches: Vec<Breach>,
    pub count: u64,
    /// For a rule on actions, its worst finding; for a rule on the state, its last.
    pub finding: Option<Finding>,
    /// Whether it has been judged at a change that then went ahead.
    pub is_past: bool,
    /// How the work tree goes against it now.
    pub standing: Option<Offence>,
    /// The places in `breaches` of those that putting the work tree right makes good.
    pub mendable: Vec<usize>,
}

impl Tally {
    /// Counts a breach. One that was seen in the work tree fails the rule only for as long as it stands.
    pub fn add(&mut self, breach: &Breach, is_in_tree: bool) {
        self.count += 1;
        let has_happened = breach.fate == Fate::Happened;
        let is_first_failure = has_happened && !matches!(self.finding, Some(Finding::Failed(_)));
        if is_first_failure && !is_in_tree {
            self.finding = Some(Finding::Failed(breach.what.clone()));
        }
        if self.breaches.len() < MOST_LISTED || (is_first_failure && self.breaches.len() == MOST_LISTED) {
            self.mendable.extend((has_happened && is_in_tree).then_some(self.breaches.len()));
            self.breaches.push(breach.clone());
        }
    }

    pub fn stand(&mut self, standing: Option<&Offence>) {
        self.standing = standing.cloned();
        for at in self.mendable.extract_if(.., |_| standing.is_none()) {
            self.breaches.get_mut(at).into_iter().for_each(|breach| breach.fate = Fate::PutRight);
        }
    }
}
