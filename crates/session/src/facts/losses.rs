//! The uncommitted changes that a line would undo.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use checkrein_core::rules::{Need, Rule, Touched, paths};
use checkrein_shell::{Changes, GitAction, GitStep, Reading};
use walkdir::WalkDir;

use super::disk::{Disk, is_generated};
use super::repository::{Dirty, Kind, Repository};
use crate::Checkout;

/// How many times one line may have git asked for the state of its files.
const MOST_ASKED: usize = 32;
/// How many entries of the folders that it deletes are searched for other work trees.
const MOST_SEARCHED: usize = 100_000;

#[derive(Default)]
pub(super) struct Losses {
    /// The files that git would put back or remove.
    pub undone: BTreeSet<PathBuf>,
    /// The files and folders that `git clean` would remove, where it goes beyond the untracked files.
    pub swept: BTreeSet<PathBuf>,
    /// Those of them, and of others, whose changes would then be nowhere.
    pub lost: BTreeSet<PathBuf>,
    /// Whether a stash would be dropped that holds such changes.
    pub loses_stash: bool,
    /// Whether there may be more.
    pub is_partial: bool,
    /// The files that the line has added to the index, committed or stashed so far.
    staged: BTreeSet<PathBuf>,
    committed: BTreeSet<PathBuf>,
    stashed: BTreeSet<PathBuf>,
    has_committed: bool,
    has_applied_stash: bool,
    /// Those of the undone files that git does not track.
    untracked: BTreeSet<PathBuf>,
    asked: usize,
    searched: usize,
}

impl Losses {
    /// Follows the line's steps, since one may save what the next would discard. Stashes and deleted folders are
    /// looked into only if the loss `is_asked` about.
    pub fn of(reading: &Reading, disk: &Disk, repository: Repository, is_asked: bool) -> Self {
        let mut losses = Self::default();
        let discards = |GitStep { folder, action }: &GitStep| match action {
            GitAction::Discard(Changes { may_be_revision: true, paths, .. }) if let [name] = paths.as_slice() => {
                match folder {
                    Some(folder) => !repository.is_revision(&disk.absolute(Path::new(folder)), name),
                    None => !Repository::Supposed.is_revision(Path::new(""), name),
                }
            }
            GitAction::DropStash(_) | GitAction::RemoveWorktree(_) => is_asked,
            GitAction::Stash(changes) => !changes.paths.is_empty(),
            action => matches!(action, GitAction::Discard(_) | GitAction::Sweep(_)),
        };
        let folders = if is_asked { removed_folders(reading, disk) } else { Vec::new() };
        let last = reading.git.iter().rposition(discards).map_or(0, |last| last + 1);
        for step in reading.git.iter().take(if folders.is_empty() { last } else { usize::MAX }) {
            match &step.folder {
                Some(folder) => losses.take(&step.action, &disk.absolute(Path::new(folder)), repository),
                None => losses.is_partial |= discards(step) && !matches!(step.action, GitAction::Stash(_)),
            }
        }
        folders.iter().for_each(|folder| losses.remove(folder, false));
        let swept: Vec<_> = losses.swept.iter().filter(|path| is_asked && path.is_dir()).cloned().collect();
        for folder in folders.iter().chain(&swept) {
            losses.work_trees_in(folder).iter().for_each(|top| losses.remove(top, true));
        }
        losses
    }

    /// Whether git would throw away the changes to this very file.
    pub fn discards(&self, file: &Path) -> bool {
        self.undone.contains(file) && !self.stashed.contains(file)
    }

    /// The files that git would change: the protected ones, and the rest of the undone ones if it `is_given` paths.
    pub fn touched(&self, rules: &[Rule], disk: &Disk, is_given: bool, remade_by: Option<&[String]>) -> Vec<Touched> {
        let protecting = || rules.iter().filter(|rule| rule.check.needs(Need::NamedFiles));
        let touched = |path: &PathBuf| {
            let is_cleared = self.swept.contains(path) || self.untracked.contains(path);
            let remade_by = match is_cleared {
                _ if self.stashed.contains(path) => {
                    Some(rules.iter().flat_map(Rule::generators).map(str::to_owned).collect())
                }
                true => remade_by.map(<[_]>::to_vec),
                false => None,
            };
            let file = Touched { tree: path.is_dir(), remade_by, ..Touched::file(disk.name_of_entry(path)) };
            let is_protected = || protecting().any(|rule| paths::cover(rule.check.paths(), &file.path, file.tree));
            ((is_given && self.undone.contains(path)) || is_protected()).then_some(file)
        };
        self.undone.union(&self.swept).filter_map(touched).collect()
    }

    /// The tops of the work trees at or under `folder`. In the folders that tools fill, only linked ones are sought.
    fn work_trees_in(&mut self, folder: &Path) -> BTreeSet<PathBuf> {
        let mut tops: BTreeSet<_> = Checkout::holding(folder).iter().flat_map(Checkout::linked_trees).collect();
        tops.retain(|top| top.starts_with(folder) && top.is_dir());
        let walk = WalkDir::new(folder).follow_root_links(false).into_iter();
        for entry in walk.filter_entry(|entry| !is_generated(entry.file_name())).flatten() {
            self.searched += 1;
            if self.searched > MOST_SEARCHED {
                self.is_partial = true;
                break;
            }
            if entry.file_type().is_dir() && Checkout::at(entry.path()).is_some_and(|it| it.git_dir.is_dir()) {
                tops.insert(entry.into_path());
            }
        }
        tops
    }

    /// Untracked files count only if it `is_top` of a work tree: elsewhere they are most often a build's output.
    fn remove(&mut self, folder: &Path, is_top: bool) {
        let changes = Changes {
            paths: vec![".".to_owned()],
            staged: true,
            unstaged: true,
            untracked: is_top,
            ..Changes::default()
        };
        let mut dirty = self.dirty(folder, &changes, Repository::Real).unwrap_or_default();
        dirty.retain(|file| self.is_unsaved(file));
        self.lost.extend(dirty.into_iter().map(|file| file.path));
    }

    fn dirty(&mut self, folder: &Path, changes: &Changes, repository: Repository) -> Option<BTreeSet<Dirty>> {
        self.asked += 1;
        let dirty = (self.asked <= MOST_ASKED).then(|| repository.dirty(folder, changes)).flatten();
        self.is_partial |= dirty.is_none();
        dirty
    }

    fn take(&mut self, action: &GitAction, folder: &Path, repository: Repository) {
        let files = match action {
            GitAction::Stage(changes) | GitAction::Stash(changes) | GitAction::Discard(changes) => {
                self.dirty(folder, changes, repository)
            }
            _ => None,
        };
        let files = files.into_iter().flatten();
        match action {
            GitAction::Stage(_) => self.staged.extend(files.map(|file| file.path)),
            GitAction::Sweep(words) => {
                self.asked += 1;
                let swept = (self.asked <= MOST_ASKED).then(|| repository.swept(folder, words)).flatten();
                self.is_partial |= swept.is_none();
                self.swept.extend(swept.into_iter().flatten());
            }
            GitAction::Stash(changes) => {
                let files: Vec<_> = files.map(|file| file.path).collect();
                self.undone.extend(files.iter().filter(|_| !changes.paths.is_empty()).cloned());
                self.stashed.extend(files);
                self.stashed.append(&mut self.staged);
            }
            GitAction::RemoveWorktree(end) => {
                let linked: Vec<_> = Checkout::holding(folder).iter().flat_map(Checkout::linked_trees).collect();
                linked.iter().filter(|top| top.ends_with(end) && top.is_dir()).for_each(|top| self.remove(top, true));
            }
            GitAction::Commit => {
                self.committed.append(&mut self.staged);
                self.has_committed = true;
            }
            GitAction::ApplyStash => {
                self.stashed.clear();
                self.has_applied_stash = true;
            }
            GitAction::DropStash(_) if self.has_applied_stash => {}
            GitAction::DropStash(_) if !self.stashed.is_empty() => self.lost.append(&mut self.stashed),
            GitAction::DropStash(entry) => {
                self.asked += 1;
                self.loses_stash |= self.asked <= MOST_ASKED && repository.has_stashed_work(folder, entry.as_deref());
            }
            GitAction::Discard(changes) => {
                // What is in the index outlasts a command that spares the index.
                let is_in_index = |file: &Dirty| !changes.staged && self.staged.contains(&file.path);
                let is_there =
                    |file: &Dirty| !self.committed.contains(&file.path) && !self.stashed.contains(&file.path);
                let undone: Vec<_> = files.filter(|file| is_there(file) && !is_in_index(file)).collect();
                let lost: Vec<_> = undone.iter().filter(|file| self.is_unsaved(file)).cloned().collect();
                self.lost.extend(lost.into_iter().map(|file| file.path));
                let untracked = undone.iter().filter(|file| file.kind == Kind::Untracked);
                self.untracked.extend(untracked.map(|file| file.path.clone()));
                self.undone.extend(undone.into_iter().map(|file| file.path));
                let replaced = (self.asked <= MOST_ASKED).then(|| repository.replaced(folder, changes)).flatten();
                self.is_partial |= replaced.is_none();
                self.undone.extend(replaced.into_iter().flatten());
            }
            _ => {}
        }
    }

    fn is_unsaved(&self, Dirty { path, kind }: &Dirty) -> bool {
        let is_saved = self.committed.contains(path) || self.stashed.contains(path);
        !(is_saved || *kind == Kind::Gone || (*kind == Kind::Staged && self.has_committed))
    }
}

/// The folders that the line deletes and does not copy. To delete a file by its name is an edit like any other.
fn removed_folders(reading: &Reading, disk: &Disk) -> Vec<PathBuf> {
    let is_copied =
        |path: &str| reading.writes.iter().any(|it| it.source.as_ref().is_some_and(|from| from.path == path));
    let targets = reading.writes.iter().filter(|it| it.removed && it.tree && !it.vague && !it.path.contains("**"));
    let paths = targets.take(MOST_ASKED + 1).filter(|target| !is_copied(&target.path)).flat_map(|target| {
        let path = disk.absolute(Path::new(&target.path));
        if target.glob { disk.expand(&path) } else { vec![path] }
    });
    paths.filter(|path| path.is_dir() && !path.is_symlink()).collect()
}
