//! The governor: a ledger, and what its runs are held to.

use std::sync::Arc;

use checkrein_core::{Limits, Policy};
use checkrein_ledger::Ledger;

use crate::Enclosing;
use crate::checks::Functions;
use crate::loaded::Fresh;
use crate::notify::Notifying;

/// Governs runs, and records them in a ledger. Its clones are cheap, and share the sessions that it has open.
#[derive(Clone, Debug)]
pub struct Governor {
    pub(crate) ledger: Ledger,
    pub(crate) policy: Option<Arc<Policy>>,
    pub(crate) limits: Limits,
    /// Limits that only tighten, and bind only through this governor, for a run that another has begun.
    pub(crate) ceiling: Limits,
    pub(crate) functions: Functions,
    pub(crate) fresh: Option<Arc<Fresh>>,
    pub(crate) enclosing: Option<Arc<Enclosing>>,
    pub(crate) is_remote: bool,
    pub(crate) has_one_screen: bool,
    pub(crate) labels: Vec<String>,
    pub(crate) notifying: Notifying,
}

impl Governor {
    /// A governor with the user's ledger: see [`Ledger::of_user`].
    pub fn new() -> Self {
        Self::with_ledger(Ledger::of_user())
    }

    /// A governor with this ledger.
    pub fn with_ledger(ledger: Ledger) -> Self {
        Self {
            ledger,
            policy: None,
            limits: Limits::default(),
            ceiling: Limits::default(),
            functions: Functions::default(),
            fresh: None,
            enclosing: None,
            is_remote: false,
            has_one_screen: false,
            labels: crate::labels_in(&std::env::var(crate::LABELS).unwrap_or_default()).collect(),
            notifying: Notifying::Trusted,
        }
    }

    /// For a process that lives on: looks at a project's settings and rules once a second, not at every update.
    #[must_use]
    pub fn warm(self) -> Self {
        Self { fresh: Some(Arc::default()), ..self }
    }

    /// Gives the runs that it begins these limits. They are stored with each run, and bind whoever joins it.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Gives the runs that it begins these labels, besides those in `$CHECKREIN_LABELS`.
    #[must_use]
    pub fn with_labels(mut self, labels: &[String]) -> Self {
        self.labels.extend(labels.iter().flat_map(|list| crate::labels_in(list)));
        self
    }

    /// Holds a run that another has begun to these limits too, for as long as it goes through this governor.
    #[must_use]
    pub fn with_ceiling(self, ceiling: Limits) -> Self {
        Self { ceiling, ..self }
    }

    /// Runs these `functions` for the rules that name them as their checks.
    #[must_use]
    pub fn with_checks(self, functions: Functions) -> Self {
        Self { functions, ..self }
    }

    /// Decides by `policy`, and reads no project's settings or rules. Its budget is stored as limits are.
    #[must_use]
    pub fn with_policy(self, policy: Policy) -> Self {
        Self { policy: Some(Arc::new(policy)), fresh: self.fresh.as_ref().map(|_| Arc::default()), ..self }
    }

    /// Makes its sessions part of the `enclosing` run, while its ledger has that run under way.
    #[must_use]
    pub fn inside(self, enclosing: Option<Enclosing>) -> Self {
        Self { enclosing: enclosing.map(Arc::new), fresh: self.fresh.as_ref().map(|_| Arc::default()), ..self }
    }

    /// For agents that work on other machines: what changes in this one's files is not their doing.
    #[must_use]
    pub fn remote(self) -> Self {
        Self { is_remote: true, ..self }
    }

    /// For a `checkrein run` that prints its hand-back where its command's output goes too, if that `is_so`.
    #[must_use]
    pub fn on_one_screen(self, is_so: bool) -> Self {
        Self { has_one_screen: is_so, ..self }
    }

    /// For a server whose settings are its operator's own, so that their `[notify]` needs no trust.
    #[must_use]
    pub fn operated(self) -> Self {
        Self { notifying: Notifying::Operator, ..self }
    }

    /// One with the same settings and rules and no runs, which records nothing that lasts.
    #[must_use]
    pub fn stand_in(&self) -> Self {
        let ledger = Ledger::memory().with_home(self.ledger.home());
        Self { ledger, notifying: Notifying::Nobody, ..self.clone() }.inside(None).remote()
    }

    /// Whether it was started inside a `checkrein run`.
    pub fn is_enclosed(&self) -> bool {
        self.enclosing.is_some()
    }

    /// Its ledger.
    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    /// The limits to store with a run that it begins.
    pub(crate) fn limits_for(&self, attended: bool) -> Limits {
        let budget = self.policy.as_ref().map(|policy| if attended { policy.attended } else { policy.budget });
        budget.map_or(self.limits, |budget| self.limits.over(budget).into())
    }
}

impl Default for Governor {
    fn default() -> Self {
        Self::new()
    }
}
