//! What the rules want watched.

use std::path::Path;

use checkrein_core::rules::{Need, Rule, paths};
use serde::{Deserialize, Serialize};

/// How closely the files that no rule protects are followed, least first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Depth {
    /// Only a hand-back lists them.
    #[default]
    Names,
    /// A rule asks what they hold at a check, or at the end.
    Content,
    /// A change to any of them may break a rule.
    Changes,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    /// The patterns of each rule that protects files.
    protected: Vec<Vec<String>>,
    pub depth: Depth,
}

impl Depth {
    /// Up to this many files and folders, the whole tree is compared around every program. In a larger one that waits
    /// for a check or the end, and a file's time says whose change it is.
    pub fn quick_up_to(self) -> usize {
        if self == Self::Changes { 50_000 } else { 200 }
    }
}

impl Selection {
    pub fn of(rules: &[Rule]) -> Self {
        let is_own = |pattern: &&str| !pattern.starts_with('~');
        let patterns = |rule: &Rule| rule.protected().into_iter().filter(is_own).map(str::to_owned).collect::<Vec<_>>();
        let protected: Vec<_> = rules.iter().map(patterns).filter(|patterns| !patterns.is_empty()).collect();
        let judges_all = |rule: &Rule| rule.check.needs(Need::Changes) && rule.holds_by_any_route();
        let depth = if rules.iter().any(judges_all) || named(&protected).any(is_scattered) {
            Depth::Changes
        } else if rules.iter().any(Rule::asks_for_content) {
            Depth::Content
        } else {
            Depth::Names
        };
        Self { protected, depth }
    }

    /// Whether all the files that `rule` protects lie in the project. Other programs write outside it at any moment.
    pub fn covers(rule: &Rule) -> bool {
        let is_outside = |pattern: &&str| {
            let top = pattern.split('/').nth(1).filter(|_| pattern.starts_with('/'));
            pattern.starts_with('~') || top.is_some_and(|top| Path::new("/").join(top).is_dir())
        };
        rule.holds_by_any_route() && (rule.is_guard() || !rule.protected().iter().any(is_outside))
    }

    /// Whether a file is protected, or all that is in a folder.
    pub fn protects(&self, path: &str, is_folder: bool) -> bool {
        self.protected.iter().any(|patterns| paths::cover(patterns.iter().map(String::as_str), path, is_folder))
    }

    /// The files and folders in which to look for protected files. A look at the whole tree finds the rest.
    pub fn stems(&self) -> impl Iterator<Item = &str> {
        let stems = named(&self.protected).filter(|pattern| !is_scattered(pattern)).map(paths::stem);
        stems.map(|stem| stem.trim_start_matches('/')).map(|stem| if stem == "." { "" } else { stem })
    }

    /// Whether a pattern spells out this name of a file or folder.
    pub fn spells_out(&self, name: &str) -> bool {
        let mut parts = named(&self.protected).flat_map(|pattern| pattern.split('/'));
        parts.any(|part| !matches!(part, "*" | "**") && fast_glob::glob_match(part, name))
    }
}

fn named(protected: &[Vec<String>]) -> impl Iterator<Item = &str> {
    protected.iter().flatten().map(String::as_str).filter(|pattern| !pattern.starts_with('!'))
}

/// Whether the files of a pattern may lie in any number of folders.
fn is_scattered(pattern: &str) -> bool {
    let folders = pattern.trim_end_matches('/').rsplit_once('/').map(|(folders, _)| folders);
    paths::goes_deep(pattern) || folders.is_some_and(|folders| folders.contains(['*', '?', '[', '{']))
}
