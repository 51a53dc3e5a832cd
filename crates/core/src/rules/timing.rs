//! Which calls and which work a rule on the run's state applies to.

use super::checks::calls;
use super::history::History;
use super::{Need, Rule, paths};
use crate::Call;

impl Rule {
    /// Whether it takes knowing what the agent did to say that it holds.
    pub(super) fn rests_on_actions(&self) -> bool {
        !self.check.spec().is_some_and(|spec| spec.needs(Need::Age) || spec.needs(Need::Pointers))
    }

    /// The files that the agent must not change before it holds; none for any.
    fn before_changing(&self) -> Vec<String> {
        let named = self.check.built_in().into_iter().flat_map(|check| check.arguments.values("before_changing"));
        named.map(str::to_owned).collect()
    }

    /// Whether a change has to wait for it. The call that it asks for does not.
    pub(super) fn is_owed_by(&self, call: &Call) -> bool {
        let (scope, mut writes) = (self.before_changing(), call.facts.iter().flat_map(|facts| &facts.writes));
        let is_the_call = self.wanted_call().is_some_and(|wanted| calls::fits(wanted, call));
        !is_the_call && (scope.is_empty() || writes.any(|file| paths::in_scope(&scope, &file.path)))
    }

    /// Whether this work owes it. A run that changed nothing owes no call of a tool.
    pub(super) fn is_owed_after(&self, history: &History) -> bool {
        let scope = self.before_changing();
        (scope.is_empty() && self.wanted_call().is_none()) || history.changed_in(&scope).is_some()
    }

    /// Whether a call changes only the files that this rule names, as when it brings a stale state file up to date.
    pub(super) fn is_mended_by(&self, call: &Call) -> bool {
        let writes = call.facts.as_ref().map_or(&[][..], |facts| &facts.writes);
        !writes.is_empty() && writes.iter().all(|file| file.is_among(self.check.paths()))
    }
}
