//! What git knows of a work tree: which files it holds already, and which changes only came from a commit.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::snapshot::Change;
use super::store::Store;
use super::version::{Id, Version, stamp_at};
use crate::Checkout;
use crate::git::ask;

/// One of these is there while a merge of some kind waits for its commit.
const MERGING: [&str; 4] = ["MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "SQUASH_MSG"];
/// git writes one of these when it moves to another commit, and when it chooses other files to check out.
const MOVING: [&str; 3] = ["logs/HEAD", "AUTO_MERGE", "reftable/tables.list"];
const THINNING: [&str; 2] = ["info/sparse-checkout", "config.worktree"];
pub const EMPTY_TREE: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
/// How the reflog's entries begin for a commit with new content.
const AUTHORING: [&str; 5] = ["commit:", "commit (amend)", "commit (initial)", "revert", "am:"];

/// The files that git tracks, each with its id if it is as git has it.
#[derive(Debug, Default)]
pub struct Tracked(BTreeMap<String, Option<Id>>);

impl Tracked {
    /// None, where `root` is in no repository.
    pub fn at(root: &Path) -> Self {
        let (listed, differing) = std::thread::scope(|scope| {
            let differing = scope.spawn(|| ask(root, &["diff-files", "-z", "--name-only", "--relative"]));
            (ask(root, &["ls-files", "-z", "--stage", "-v"]).unwrap_or_default(), differing.join().ok().flatten())
        });
        let entry = |line: &str| {
            let (about, path) = line.split_once('\t')?;
            // Any other tag marks a file that git does not look at, or one in conflict.
            let id = about.strip_prefix("H ").filter(|_| differing.is_some()).and_then(|about| about.split(' ').nth(1));
            Some((path.to_owned(), id.and_then(Id::parse)))
        };
        let mut files: BTreeMap<_, _> = listed.split('\0').filter_map(entry).collect();
        for path in differing.iter().flat_map(|paths| paths.split('\0')) {
            files.get_mut(path).into_iter().for_each(|id| *id = None);
        }
        Self(files)
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn has(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    pub fn has_under(&self, folder: &str) -> bool {
        let start = format!("{folder}/");
        let mut later = self.0.range::<str, _>((Bound::Included(start.as_str()), Bound::Unbounded));
        later.next().is_some_and(|(path, _)| path.starts_with(&start))
    }

    pub fn clean(&self, path: &str) -> Option<Id> {
        *self.0.get(path)?
    }
}

/// Where a work tree stood in its repository's history at the last look.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Head {
    stamp: u64,
    /// The newest line of its reflog.
    last_entry: String,
    /// The commit, or the outcome of a merge, that git last put in the work tree.
    base: String,
    /// Changes with the choice of files that are checked out.
    sparse: u64,
}

/// The files that git has replaced with committed content, each with its blob before and after.
#[derive(Debug, Default)]
pub struct Brought {
    files: BTreeMap<String, [Option<Id>; 2]>,
    /// Those that differ from that content now.
    differing: BTreeSet<String>,
    /// Whether git may have left out files that it has.
    is_sparse: bool,
}

impl Head {
    /// Whether git may have moved it. This runs no program.
    pub fn has_moved(&self, checkout: &Checkout) -> bool {
        (self.stamp, self.sparse) != (stamp(checkout, &MOVING), stamp(checkout, &THINNING))
    }

    /// Catches up with git. Returns what it brought, as far as that explains any of these `changed` files.
    pub fn follow(&mut self, root: &Path, checkout: &Checkout, changed: &BTreeSet<&str>) -> Brought {
        let log = ask(root, &["reflog", "show", "-n", "500", "--date=unix", "--format=%H %gd %gs", "HEAD", "--"]);
        let log: Vec<_> = log.iter().flat_map(|log| log.lines()).collect();
        let merged = is_merging(checkout).then(|| ask(root, &["rev-parse", "--verify", "AUTO_MERGE"])).flatten();
        let last_entry = log.first().copied().unwrap_or_default().to_owned();
        let base = merged.as_deref().unwrap_or(&last_entry).split_whitespace().next().unwrap_or_default().to_owned();
        let (stamp, sparse) = (stamp(checkout, &MOVING), stamp(checkout, &THINNING));
        let then = std::mem::replace(self, Self { stamp, last_entry, base, sparse });
        let is_sparse = then.sparse != sparse;
        if changed.is_empty() || then.base.is_empty() || (then.base == self.base && !is_sparse) {
            return Brought::default();
        }
        let all = if is_sparse { blobs_between(root, &[EMPTY_TREE, &self.base]) } else { BTreeMap::new() };
        let mut files: BTreeMap<_, _> = all.into_iter().map(|(path, [_, id])| (path, [id, id])).collect();
        files.extend(blobs_between(root, &[&then.base, &self.base]));
        files.retain(|path, _| changed.contains(path.as_str()));
        for (entry, before) in log.iter().zip(log.iter().skip(1)).take_while(|(entry, _)| **entry != then.last_entry) {
            if let [commit, _, what] = entry.splitn(3, ' ').collect::<Vec<_>>()[..]
                && AUTHORING.iter().any(|start| what.starts_with(start))
                && !files.is_empty()
            {
                let authored = blobs_between(root, &[before.split(' ').next().unwrap_or_default(), commit]);
                files.retain(|path, _| !authored.contains_key(path));
            }
        }
        let differing =
            (!files.is_empty()).then(|| ask(root, &["diff", "-z", "--name-only", "--relative", &self.base, "--"]));
        let differing = differing.flatten().iter().flat_map(|paths| paths.split('\0')).map(str::to_owned).collect();
        Brought { files, differing, is_sparse }
    }
}

impl Brought {
    /// Whether git's move is all that there is to `change`. If something else came on top, `change` is cut down to that.
    pub fn explains(&self, change: &mut Change, root: &Path, store: &Store) -> bool {
        let Some(&[old, new]) = self.files.get(&change.path) else { return false };
        let is_clean =
            !self.differing.contains(&change.path) && (self.is_sparse || new.is_some() == change.after.is_some());
        match ((self.is_sparse && change.before.is_none()) || was_clean(change, old, root, store), is_clean) {
            (true, false) => {
                change.before = new.map(|id| Version::in_git(id, change.before.or(change.after)));
                false
            }
            // Uncommitted work is gone.
            (false, true) => false,
            // Either nothing was uncommitted, or git has merged that with what it brought.
            (true, true) | (false, false) => true,
        }
    }
}

/// Whether `AUTO_MERGE` is the outcome of a merge that waits. git leaves some marks behind, and `git stash pop` writes
/// an `AUTO_MERGE` of the agent's own work. A merge writes its mark last.
fn is_merging(checkout: &Checkout) -> bool {
    let time = |name: &str| checkout.git_dir.join(name).metadata().and_then(|found| found.modified()).ok();
    let is_live = |mark: &str| mark != "REBASE_HEAD" || time("rebase-merge").or(time("rebase-apply")).is_some();
    MERGING.iter().any(|mark| time(mark).is_some_and(|at| Some(at) >= time("AUTO_MERGE")) && is_live(mark))
}

/// Whether the file was as this `committed` blob before, by git's own reading of its line ends and filters.
fn was_clean(change: &Change, committed: Option<Id>, root: &Path, store: &Store) -> bool {
    let Some((before, committed)) = change.before.zip(committed) else {
        return change.before.is_none() && committed.is_none();
    };
    let copy = store.copy_of(before.id);
    let as_in_git = || ask(root, &["hash-object", &format!("--path={}", change.path), "--", copy.to_str()?]);
    before.id == committed
        || !copy.exists()
        || as_in_git().and_then(|id| Id::parse(id.trim())).is_none_or(|id| id == committed)
}

/// The files of a work tree that differ from the commit that it was made with, each with its blob there.
pub fn since_creation(root: &Path) -> BTreeMap<String, Option<Id>> {
    let log = ask(root, &["reflog", "show", "--format=%H", "HEAD", "--"]).unwrap_or_default();
    let changed = blobs_between(root, &[log.lines().last().unwrap_or("HEAD")]);
    let new = ask(root, &["ls-files", "-z", "--others", "--exclude-standard"]).unwrap_or_default();
    let new = new.split_terminator('\0').map(|path| (path.to_owned(), None));
    new.chain(changed.into_iter().map(|(path, [old, _])| (path, old))).collect()
}

/// The files that differ between two `commits`, or between one and the work tree.
pub fn blobs_between(root: &Path, commits: &[&str]) -> BTreeMap<String, [Option<Id>; 2]> {
    let diff = ["diff", "--raw", "-z", "--relative", "--no-renames", "--no-abbrev"];
    let listed = ask(root, &[&diff, commits, &["--"]].concat()).unwrap_or_default();
    let fields: Vec<_> = listed.split('\0').collect();
    let entry = |[about, path]: &[&str; 2]| {
        let blob = |at| about.split(' ').nth(at).filter(|id| id.bytes().any(|digit| digit != b'0'));
        let id = |at| blob(at).map(|id| Id::parse(id).unwrap_or(Id([0; 20])));
        ((*path).to_owned(), [id(2), id(3)])
    };
    fields.as_chunks().0.iter().map(entry).collect()
}

fn stamp(checkout: &Checkout, files: &[&str]) -> u64 {
    files.iter().fold(0, |all, file| all ^ stamp_at(&checkout.git_dir.join(file)))
}
