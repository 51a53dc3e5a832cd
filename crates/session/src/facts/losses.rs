//! The uncommitted changes that a line would undo.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use checkrein_shell::{Changes, GitAction, GitStep, Reading};

use super::disk::Disk;
use super::repository::{Dirty, Kind, Repository};

/// How many times one line may have git asked for the state of its files.
const MOST_ASKED: usize = 32;

#[derive(Default)]
pub(super) struct Losses {
    /// The files that git would put back or remove.
    pub undone: BTreeSet<PathBuf>,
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
    asked: usize,
}

impl Losses {
    /// Follows the line's steps, since one may save what the next would discard. Stashes and deleted folders are
    /// looked into only if the loss `is_asked` about.
    pub fn of(reading: &Reading, disk: &Disk, repository: Repository, is_asked: bool) -> Self {
        let mut losses = Self::default();
        let discards = |GitStep { folder, action }: &GitStep| match action {
            GitAction::Discard(Changes { may_be_revision: true, paths, .. }) if let [name] = paths.as_slice() => {
                folder.as_ref().is_some_and(|folder| !repository.is_revision(&disk.absolute(Path::new(folder)), name))
            }
            GitAction::DropStash(_) => is_asked,
            action => matches!(action, GitAction::Discard(_)),
        };
        let folders = if is_asked { removed_folders(reading, disk) } else { Vec::new() };
        let last = reading.git.iter().rposition(discards).map_or(0, |last| last + 1);
        for step in reading.git.iter().take(if folders.is_empty() { last } else { usize::MAX }) {
            match &step.folder {
                Some(folder) => losses.take(&step.action, &disk.absolute(Path::new(folder)), repository),
                None => losses.is_partial |= discards(step),
            }
        }
        folders.iter().for_each(|folder| losses.remove(folder));
        losses
    }

    /// Only tracked files count here: what else is in a folder that is deleted is most often a build's output.
    fn remove(&mut self, folder: &Path) {
        let changes = Changes { paths: vec![".".to_owned()], staged: true, unstaged: true, ..Changes::default() };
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
            GitAction::Stash(_) => {
                self.stashed.extend(files.map(|file| file.path));
                self.stashed.append(&mut self.staged);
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
                self.undone.extend(undone.into_iter().map(|file| file.path));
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
