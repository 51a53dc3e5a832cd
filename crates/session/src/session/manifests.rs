//! Looks at a manifest before and after a shell line that writes it, as the line itself may not tell what it adds.

use checkrein_core::rules::Given;
use checkrein_core::{Call, CallKey, Happening, Verdict};

use super::Session;
use crate::facts::dependencies::{listed_in, new_among};

/// Remembers the last such line, and what its manifests listed.
const WATCHED: &str = "manifests";

type Watched = (CallKey, Vec<(String, Vec<String>)>);

impl Session<'_> {
    /// Notes what the manifests that this call writes list now, unless it is known to add a dependency.
    pub(super) fn watch_manifests(&mut self, call: &Call) {
        let Some(facts) = call.facts.as_ref().filter(|_| call.command.is_some()) else { return };
        // What git puts back was there before.
        let restores = || call.runs.iter().any(|command| command.starts_with("git "));
        if facts.dependencies.as_ref().is_none_or(|added| !added.is_empty()) || restores() {
            return;
        }
        let listed = |name: &String| Some((name.clone(), self.listed_in(name)?));
        let watched: Watched = (call.key(), facts.writes.iter().filter_map(|file| listed(&file.path)).collect());
        if !watched.1.is_empty() {
            self.remember(WATCHED, &watched);
        }
    }

    /// Puts to the rules the dependencies that a call turns out to have added.
    pub(super) fn review_manifests(&mut self, agent: &str, call: CallKey) -> Verdict {
        let watched = self.recall::<Option<Watched>>(WATCHED);
        let Some((_, manifests)) = watched.filter(|(key, _)| *key == call) else { return Verdict::Proceed };
        self.forget(WATCHED);
        let added = |(name, before): (String, _)| Some(new_among(self.listed_in(&name)?, before));
        let dependencies: Vec<_> = manifests.into_iter().filter_map(added).flatten().collect();
        if dependencies.is_empty() {
            return Verdict::Proceed;
        }
        let what = Happening::Given(Given { dependencies, ..Given::default() });
        self.use_overrides(agent, &what, None);
        self.decide(agent, what)
    }

    /// A dependency may be a URL with a password in it.
    fn listed_in(&self, manifest: &str) -> Option<Vec<String>> {
        let listed = listed_in(manifest, &self.project.root)?;
        Some(listed.iter().map(|name| checkrein_core::redacted(name)).collect())
    }
}
