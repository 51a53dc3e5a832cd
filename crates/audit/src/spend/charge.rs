//! One report of what a model response used.

use std::sync::Arc;

use checkrein_core::Moment;
use checkrein_hosts::ModelUsage;

/// Who reported a response. Each may have seen what those before it saw too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Witness {
    /// A host's own log.
    Log,
    /// A host's hooks, or a library.
    Agent,
    /// `checkrein run`.
    Command,
    /// A shared proxy.
    Proxy,
}

/// The work that a response was for.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Origin {
    pub host: String,
    /// A folder of its project; empty if that is not known.
    pub folder: String,
    pub labels: Vec<String>,
}

/// One report.
#[derive(Debug)]
pub(super) struct Charge {
    pub usage: ModelUsage,
    /// When it was reported.
    pub at: Moment,
    /// The earliest that the response can have come.
    pub since: Moment,
    /// Who reported it. Of several, the last.
    pub witness: Witness,
    /// Whether its cost is what a run was charged, and so needs no price.
    pub is_priced: bool,
    /// Whether it is the most that a request can have used, for which no usage came.
    pub is_estimate: bool,
    pub origin: Arc<Origin>,
}

impl Charge {
    /// Takes in a copy. A response counts at its highest figures, and belongs where it was first seen.
    pub fn merge(&mut self, copy: Self) {
        let size = |usage: &ModelUsage| (usage.tokens.total(), usage.cost);
        if size(&copy.usage) > size(&self.usage) {
            self.usage = copy.usage;
        }
        if copy.at.0 > 0 && (copy.at < self.at || self.at.0 == 0) {
            (self.at, self.since, self.origin) = (copy.at, copy.since, copy.origin);
        }
    }

    /// Whether it is a log's one report of a whole conversation, which ran from `since` to `at`.
    pub fn is_total(&self) -> bool {
        self.witness == Witness::Log && self.usage.id.as_ref().is_some_and(|id| id.starts_with(ModelUsage::TOTAL))
    }

    /// Whether nothing was used, as by a request that was rejected.
    pub fn is_empty(&self) -> bool {
        self.usage.tokens.total() == 0 && self.usage.cost.is_none_or(|cost| cost.0 == 0)
    }
}
