//! Finds the newest runs of some kind, and reads no more of the others than it must.

use std::cmp::Reverse;

use checkrein_core::{Moment, Start};
use serde::{Deserialize, Serialize};

use crate::{Ledger, Listing, Summary};

/// Where a run comes from. No step changes it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Origin {
    /// What its client calls it.
    pub name: Option<String>,
    /// What runs the agent.
    pub host: String,
    /// The project's folder.
    pub project: String,
    /// Whom its spending is put down to.
    pub labels: Vec<String>,
}

impl Origin {
    /// That of the run which began so.
    pub fn of(start: &Start) -> Self {
        let Start { name, host, project, labels, .. } = start;
        Self { name: name.clone(), host: host.clone(), project: project.clone(), labels: labels.clone() }
    }
}

/// Some of a ledger's runs. One that is ruled out by its origin or its time is not read from the disk.
#[must_use]
pub struct Search<'s> {
    pub(crate) is_from: Box<dyn FnMut(&Origin) -> bool + 's>,
    pub(crate) is_in_time: Box<dyn Fn(Moment) -> bool + 's>,
    pub(crate) is_wanted: Box<dyn Fn(&Summary) -> bool + 's>,
    /// Whether every session is looked into, for records that checkrein did not put there.
    pub(crate) is_thorough: bool,
}

impl Ledger {
    /// The newest runs that `search` takes, and at `most` so many.
    pub fn search(&self, mut search: Search, most: usize) -> Listing {
        let found = self.store().and_then(|store| store.runs(&mut search, most));
        let mut listing = found.unwrap_or_else(|error| Listing { runs: Vec::new(), errors: vec![error] });
        listing.runs.sort_by_cached_key(|run| Reverse((run.start.at, run.start.id.len(), run.start.id.clone())));
        listing.runs.truncate(most);
        listing
    }

    /// How the newest run began whose origin passes this test.
    pub fn newest(&self, is_from: impl FnMut(&Origin) -> bool) -> Option<Start> {
        self.search(Search::of(is_from), 1).runs.pop().map(|run| run.start)
    }
}

impl<'s> Search<'s> {
    /// The runs whose origin passes this test.
    pub fn of(is_from: impl FnMut(&Origin) -> bool + 's) -> Self {
        Self {
            is_from: Box::new(is_from),
            is_in_time: Box::new(|_| true),
            is_wanted: Box::new(|_| true),
            is_thorough: false,
        }
    }

    /// Only those that began at such a time.
    pub fn begun(self, is_in_time: impl Fn(Moment) -> bool + 's) -> Self {
        Self { is_in_time: Box::new(is_in_time), ..self }
    }

    /// Only those that now pass this test.
    pub fn that(self, is_wanted: impl Fn(&Summary) -> bool + 's) -> Self {
        Self { is_wanted: Box::new(is_wanted), ..self }
    }

    /// Also looks for records that were put into a session's folder by hand, which takes longer.
    pub fn thorough(self, is_thorough: bool) -> Self {
        Self { is_thorough, ..self }
    }

    pub(crate) fn takes(&mut self, run: &Summary) -> bool {
        (self.is_from)(&Origin::of(&run.start)) && (self.is_in_time)(run.start.at) && (self.is_wanted)(run)
    }
}
