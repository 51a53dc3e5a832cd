//! The snapshot of a whole work tree, with what the agent has made of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use checkrein_core::rules::{Content, Language, Part, is_work, paths};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::snapshot::{Change, Snapshot};
use super::version::{Id, Micros, Version};
use crate::facts::subprojects;

/// How many of a file's earlier versions are remembered.
const MOST_HAD: usize = 8;
const MOST_PARTS: usize = 32;
/// How the names of notes and lock files end.
const INCIDENTAL: [&str; 6] = [".md", ".lock", ".lockb", "-lock.json", "-lock.yaml", "go.sum"];

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Whole {
    pub snapshot: Snapshot,
    /// The files that the agent has changed in the conversation.
    origins: BTreeMap<String, Origin>,
    /// Untracked files that grow between calls, such as the host's own output. They are no part of the work.
    foreign: BTreeSet<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Origin {
    /// The file as the work in hand found it.
    version: Option<Version>,
    /// When the agent last changed it; zero once it has put it back.
    at: Micros,
    /// The versions that it has had, with no rule against them.
    had: Vec<Id>,
    /// Whether an edit tool has written it.
    is_by_name: bool,
}

impl Whole {
    /// Takes in a change of the agent's. Work that ended by `settled` is done. Says whether the file is as it was found.
    pub fn credit(&mut self, change: &Change, is_by_name: bool, now: Micros, settled: Micros) -> bool {
        let origin = self.origins.entry(change.path.clone()).or_default();
        self.foreign.remove(&change.path);
        origin.is_by_name |= is_by_name;
        if origin.at <= settled {
            origin.version = change.before;
            origin.had.extend(change.before.map(|version| version.id).filter(|id| !origin.had.contains(id)));
        }
        let is_undone = origin.version == change.after;
        origin.at = if is_undone { 0 } else { now };
        is_undone
    }

    /// Notes that no rule minds this version of a file that the agent has changed.
    pub fn accept(&mut self, path: &str, version: Option<Version>) {
        if let Some((Origin { had, .. }, version)) = self.origins.get_mut(path).zip(version) {
            had.retain(|id| *id != version.id);
            had.push(version.id);
            had.drain(..had.len().saturating_sub(MOST_HAD));
        }
    }

    /// Whether a change only returns to a version that was accepted, as `git stash pop` does.
    pub fn has_had(&self, change: &Change) -> bool {
        self.origins.get(&change.path).zip(change.after).is_some_and(|(origin, after)| origin.had.contains(&after.id))
    }

    /// Takes in a change that somebody else made. Says whether the file is foreign.
    pub fn notice(&mut self, change: &Change) -> bool {
        let has_grown = change.before.zip(change.after).is_some_and(|(before, after)| after.size > before.size);
        if has_grown && !change.is_tracked && !self.origins.get(&change.path).is_some_and(|origin| origin.is_by_name) {
            self.foreign.insert(change.path.clone());
        }
        self.is_foreign(&change.path)
    }

    pub fn is_foreign(&self, path: &str) -> bool {
        self.foreign.contains(path)
    }

    /// The files that the work since `settled` has changed, latest first, each as it was found.
    pub fn changed(&self, settled: Micros) -> Vec<(&str, Option<&Version>)> {
        let differs = |(path, origin): &(&String, &Origin)| {
            origin.at > settled && origin.version.as_ref() != self.snapshot.version(path) && !self.is_foreign(path)
        };
        let mut changed: Vec<_> = self.origins.iter().filter(differs).collect();
        changed.sort_by_key(|(_, origin)| std::cmp::Reverse(origin.at));
        changed.into_iter().map(|(path, origin)| (path.as_str(), origin.version.as_ref())).collect()
    }

    /// What it holds in `scope`, at `root`. A file that git ignores is here only because a rule protects it.
    pub fn content(
        &self,
        root: &Path,
        scope: &[String],
        settled: Micros,
        is_ignored: &dyn Fn(&str) -> bool,
    ) -> Content {
        let counts = |path: &str| {
            paths::in_scope(scope, path)
                && is_work(path)
                && !self.is_foreign(path)
                && (self.snapshot.is_tracked(path) || !is_ignored(path))
        };
        let mark = |(path, version): (&str, &Version)| {
            xxh3_64_with_seed(path.as_bytes(), xxh3_64(&version.id.0) ^ u64::from(version.is_executable()))
        };
        let digest = |folder: &str| {
            let files = self.snapshot.files().filter(|(path, _)| paths::holds(folder, path) && counts(path));
            checkrein_core::units::for_json(files.map(mark).fold(0, u64::wrapping_add))
        };
        let changed: Vec<_> = self.changed(settled).into_iter().map(|(path, _)| path).filter(|it| counts(it)).collect();
        Content {
            scope: scope.to_vec(),
            digest: digest(""),
            changed: changed.first().map(|&path| path.to_owned()),
            was_changed: self.origins.iter().any(|(path, origin)| origin.at > 0 && counts(path)),
            parts: parts(root, &changed, digest),
            ..Content::default()
        }
    }
}

/// The subprojects that hold these `changed` files. Notes and lock files go along with any other change.
fn parts(root: &Path, changed: &[&str], digest: impl Fn(&str) -> u64) -> Vec<Part> {
    let is_incidental = |path: &str| INCIDENTAL.iter().any(|end| path.ends_with(end));
    let has_more = !changed.iter().all(|path| is_incidental(path));
    let (mut parts, mut seen) = (Vec::<Part>::new(), BTreeSet::new());
    for &path in changed.iter().filter(|path| !(has_more && is_incidental(path))) {
        let parent = path.rsplit_once('/').map_or("", |(parent, _)| parent);
        if !seen.insert((parent, Language::of_file(path))) {
            continue;
        }
        let folder = subprojects::holding(root, parent);
        let language = subprojects::language(root, folder, path);
        if parts.iter().any(|part| part.folder == folder && part.language == language) {
            continue;
        }
        if parts.len() == MOST_PARTS {
            return Vec::new();
        }
        parts.push(Part {
            folder: folder.to_owned(),
            changed: path.to_owned(),
            has_tests: !folder.is_empty() && subprojects::has_tests(&root.join(folder)),
            digest: (!folder.is_empty()).then(|| digest(folder)),
            language,
        });
    }
    parts
}
