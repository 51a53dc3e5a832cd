//! A run whose requests have different labels. Only those that all have had are its own, and can stop it.

use serde::{Deserialize, Serialize};

use super::RunState;

const MIXED: &str = "Its requests have different labels, and each is charged to its own. \
    `checkrein spend --by label` has their shares.";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Labels {
    own: Vec<String>,
    /// Those of its latest request.
    latest: Vec<String>,
}

impl Labels {
    pub fn new(first: &[String]) -> Self {
        Self { own: first.to_vec(), latest: first.to_vec() }
    }
}

impl RunState {
    /// The labels that it began with, and that all its requests have had.
    pub fn own_labels(&self) -> &[String] {
        &self.labels.own
    }

    /// Whether a request with these `labels` changes anything. In a stopped run, it does if the stop is another's.
    pub fn is_relabelled_by(&self, labels: &[String]) -> bool {
        match self.stop {
            Some(_) => self.period_of_stop().is_some_and(|standing| !standing.is_shared_by(labels)),
            None => self.labels.latest != labels,
        }
    }

    pub(super) fn on_labelled(&mut self, labels: &[String]) {
        if !self.is_relabelled_by(labels) {
            return;
        }
        if self.stop.is_some() {
            self.lift(None);
        }
        self.labels.own.retain(|own| labels.contains(own));
        self.labels.latest = labels.to_vec();
        self.periods.keep_those_of(&self.labels.own);
        if self.labels.own.len() < self.start.labels.len() {
            self.add_caveat(MIXED);
        }
    }
}
