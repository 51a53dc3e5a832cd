//! One override: which rule a person sets aside, for what, and until when.

use checkrein_core::rules::{Finding, Rule, Waiver, paths};
use checkrein_core::{Call, Excerpt};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// A person's leave to go against one rule. Their signature covers its JSON, with the fields in this order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Override {
    /// The rule's id.
    pub rule: String,
    /// Why.
    pub reason: String,
    /// What it is limited to.
    pub scope: Scope,
    /// When it was given.
    pub signed_at: Timestamp,
    /// When it lapses.
    pub expires_at: Timestamp,
    /// The hash of the row before it; empty for the first.
    pub previous: String,
}

/// What an override is limited to. Each part that is given must fit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scope {
    /// Patterns for the files that it frees.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// The exact shell line that it frees.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// The full id of the commit that the work is on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
}

/// The breach that an override is wanted for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Occasion<'a> {
    /// The call, for a rule on actions.
    pub call: Option<&'a Call>,
    /// With no call, all the files that the work has changed.
    pub changed: &'a [String],
    /// The full ids of the commits that the work counts as being on.
    pub commits: &'a [String],
}

impl Override {
    /// Whether it is for this rule, and its scope takes in the whole breach. It is written down in `package`.
    pub fn covers(&self, rule: &Rule, occasion: Occasion, package: &str) -> bool {
        let Scope { paths, command, commit } = &self.scope;
        let line = occasion.call.and_then(|call| call.command.as_deref()).map(str::trim);
        self.rule == rule.id
            && paths::holds(package, &rule.package)
            && commit.as_ref().is_none_or(|commit| occasion.commits.contains(commit))
            && command.as_deref().is_none_or(|command| line == Some(&Excerpt::from(command.trim())))
            && (paths.is_empty() || self.frees_the_files(rule, occasion, package))
    }

    /// It as the engine takes it.
    pub fn waiver(&self, signer: &str) -> Waiver {
        let note = format!("overridden by {signer} until {}: {}", self.expires_at, self.reason);
        Waiver { rule: self.rule.clone(), note: checkrein_core::one_line(&note, 300) }
    }

    /// The text that is signed, and that the next row holds the hash of.
    pub(super) fn message(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    fn frees_the_files(&self, rule: &Rule, Occasion { call, changed, .. }: Occasion, package: &str) -> bool {
        // A plain name frees one file, not its namesakes in other folders.
        let is_plain = |pattern: &str| !pattern.trim_end_matches('/').contains(['/', '*', '?', '[', '{', '!', '~']);
        let rooted = |pattern: &String| if is_plain(pattern) { format!("./{pattern}") } else { pattern.clone() };
        let patterns: Vec<_> = self.scope.paths.iter().map(|pattern| paths::moved(package, &rooted(pattern))).collect();
        let is_free = |path: &String| paths::cover(patterns.iter().map(String::as_str), path, false);
        let Some(call) = call else { return !changed.is_empty() && changed.iter().all(is_free) };
        let mut rest = call.clone();
        let Some(facts) = &mut rest.facts else { return false };
        let is_edit = call.command.is_none() && !facts.writes.is_empty();
        facts.writes.retain(|file| !is_free(&file.path));
        facts.reads.iter_mut().for_each(|reads| reads.retain(|path| !is_free(path)));
        facts.added.iter_mut().for_each(|added| added.retain(|added| !is_free(&added.path)));
        // An edit of freed files alone is freed. Any other call must keep to the rule with them left out.
        (is_edit && facts.writes.is_empty()) || (rest != *call && rule.judge(&rest) == Finding::Passed)
    }
}
