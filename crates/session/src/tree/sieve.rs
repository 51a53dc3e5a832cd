//! Which files a snapshot takes in: the protected ones, or all that git does not ignore.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use checkrein_core::rules::is_work;
use ignore::gitignore::{Gitignore, GitignoreBuilder, Glob};
use serde::{Deserialize, Serialize};

use super::commits::Tracked;
use super::selection::Selection;
use crate::Checkout;
use crate::facts::is_generated;

/// What tools leave beside a protected file, and git is told to ignore.
const LITTER: [&str; 9] = [".pyc", ".o", ".class", ".log", ".swp", ".tmp", ".DS_Store", ".tsbuildinfo", "~"];

/// The two snapshots of a work tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tier {
    Protected,
    Whole,
}

pub struct Sieve<'a> {
    pub tier: Tier,
    pub selection: &'a Selection,
    /// The ledger's folder, in case it is in the project.
    pub ledger: &'a Path,
    /// What git tracks, at a snapshot's first look.
    pub tracked: &'a Tracked,
    pub ignores: Ignores<'a>,
}

impl Sieve<'_> {
    pub fn admits(&mut self, path: &str, is_folder: bool) -> bool {
        let (name, place) = (path.rsplit('/').next().unwrap_or(path), || self.ignores.root.join(path));
        if path.is_empty() {
            return true;
        }
        if path.split('/').any(|part| part == ".git")
            || (is_folder && (self.is_checkreins(&place()) || place().join(".git").exists()))
        {
            return false;
        }
        let is_own = match self.tier {
            Tier::Protected => is_folder && self.selection.stems().any(|stem| stem == path),
            Tier::Whole if !is_folder && self.tracked.has(path) => true,
            Tier::Whole => {
                let is_made = is_folder && is_generated(name.as_ref()) && !self.tracked.has_under(path);
                is_work(path) && !is_made && !self.ignores.cover(path, is_folder)
            }
        };
        is_own || (self.selection.protects(path, is_folder) && !self.is_litter(path, name, is_folder))
    }

    /// A cache in a protected folder is not protected, unless a pattern spells its name out.
    fn is_litter(&mut self, path: &str, name: &str, is_folder: bool) -> bool {
        let may_be = is_folder || LITTER.iter().any(|end| name.ends_with(end));
        let is_anywhere = |glob: &Glob| !glob.original().trim_end_matches('/').trim_start_matches("**/").contains('/');
        may_be
            && !self.selection.spells_out(name)
            && ((is_folder && is_generated(name.as_ref()))
                || self.ignores.deciding(path, is_folder).is_some_and(is_anywhere))
    }

    /// Whether it is the ledger, or the snapshots beside it.
    fn is_checkreins(&self, folder: &Path) -> bool {
        folder == self.ledger || folder == super::store::beside(self.ledger)
    }
}

/// git's files of what to ignore. Each is read only once a new file calls for it.
pub struct Ignores<'a> {
    root: &'a Path,
    in_folders: HashMap<PathBuf, Gitignore>,
    /// The top of the work tree, and what the repository and the user ignore everywhere.
    shared: Option<(PathBuf, [Gitignore; 2])>,
}

impl<'a> Ignores<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, in_folders: HashMap::new(), shared: None }
    }

    /// Whether git ignores it, or a folder that it is in.
    pub fn cover(&mut self, path: &str, is_folder: bool) -> bool {
        let mut folders = path.match_indices('/').filter_map(|(at, _)| path.get(..at));
        self.deciding(path, is_folder).is_some() || folders.any(|folder| self.deciding(folder, true).is_some())
    }

    /// The line that ignores this very file or folder.
    fn deciding(&mut self, path: &str, is_folder: bool) -> Option<&Glob> {
        let (top, shared) = self.shared.get_or_insert_with(|| shared(self.root));
        let place = self.root.join(path);
        let folders = || place.ancestors().skip(1).take_while(|folder| folder.starts_with(&*top));
        for folder in folders().filter(|folder| !self.in_folders.contains_key(*folder)).collect::<Vec<_>>() {
            self.in_folders.insert(folder.to_owned(), Gitignore::new(folder.join(".gitignore")).0);
        }
        let files = folders().filter_map(|folder| self.in_folders.get(folder)).chain(shared.iter());
        let found = files.map(|file| file.matched(&place, is_folder)).find(|found| !found.is_none())?;
        found.inner().copied().filter(|_| found.is_ignore())
    }
}

fn shared(root: &Path) -> (PathBuf, [Gitignore; 2]) {
    let checkout = Checkout::holding(root);
    let top = checkout.as_ref().map_or(root, |checkout| &checkout.top);
    let mut own = GitignoreBuilder::new(top);
    if let Some(checkout) = &checkout {
        own.add(checkout.common_dir.join("info/exclude"));
    }
    (top.to_owned(), [own.build().unwrap_or_else(|_| Gitignore::empty()), GitignoreBuilder::new(top).build_global().0])
}
