//! Tells which of a repository's work trees a path is in.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::Checkout;

/// The work trees of the repository whose top is a project's root.
pub(super) struct Worktrees<'a> {
    root: &'a Path,
    /// The project's own, if there are others.
    own: OnceCell<Option<Checkout>>,
    /// By a folder, the top of the one that holds it.
    known: RefCell<HashMap<PathBuf, Option<PathBuf>>>,
}

impl<'a> Worktrees<'a> {
    pub fn of(root: &'a Path) -> Self {
        Self { root, own: OnceCell::new(), known: RefCell::default() }
    }

    /// The top of the one that holds this absolute `path`. None if it is in none, or the repository has only one.
    pub fn holding(&self, path: &Path) -> Option<PathBuf> {
        let has_others = |own: &Checkout| own.common_dir.join("worktrees").exists();
        let own = self.own.get_or_init(|| Checkout::at(self.root).filter(has_others)).as_ref()?;
        let mut known = self.known.borrow_mut();
        let mut passed = Vec::new();
        let mut top = None;
        for folder in path.ancestors() {
            if let Some(answer) = known.get(folder) {
                top.clone_from(answer);
                break;
            }
            passed.push(folder);
            if folder == self.root || Checkout::at(folder).is_some_and(|other| other.is_kin(own)) {
                top = Some(folder.to_owned());
                break;
            }
        }
        known.extend(passed.into_iter().map(|folder| (folder.to_owned(), top.clone())));
        top
    }
}
