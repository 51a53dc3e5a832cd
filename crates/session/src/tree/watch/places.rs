//! Which work trees a call works in, and whether its work shows there.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Owner, Watch};
use crate::Checkout;
use crate::tree::journal::Sight;
use crate::tree::sieve::Ignores;
use crate::tree::version::stamp_at;
use crate::tree::windows::{Reach, Window};

/// How many folders of one call are looked up.
const MOST_PLACES: usize = 16;

impl Watch<'_> {
    /// What it shows that the files which a call said it would write were not written.
    pub(super) fn sight_after(&self, window: &Window) -> Sight {
        let is_amiss = |(file, stamp): &(PathBuf, u64)| {
            let name = self
                .journal
                .trees
                .iter()
                .rev()
                .find_map(|tree| Some((&tree.root, file.strip_prefix(&tree.root).ok()?.to_str()?)));
            name.is_some_and(|(root, name)| {
                (stamp_at(file) == *stamp || self.locate(file).is_none()) && !Ignores::new(root).cover(name, true)
            })
        };
        match (window.files.iter().any(is_amiss), window.runs_a_program) {
            (false, _) => Sight::Assumed,
            (true, true) => Sight::Doubted,
            (true, false) => Sight::Lost,
        }
    }

    /// The work trees that a call works in, with that of this `command` first.
    pub(super) fn trees_of(&mut self, reach: &Reach, command: Option<&[String]>) -> Vec<usize> {
        let first = reach.commands.iter().find(|(words, _)| Some(words.as_slice()) == command);
        let folders = first.into_iter().chain(&reach.commands).map(|(_, folder)| folder.as_path());
        let places = folders.chain([reach.cwd.as_path()]).chain(reach.files.iter().filter_map(|file| file.parent()));
        let (mut tried, mut trees) = (BTreeSet::new(), Vec::new());
        for place in places.filter(|place| tried.insert(*place)).take(MOST_PLACES) {
            let tree = self.locate(place).map(|(root, _)| self.journal.tree_at(root));
            trees.extend(tree.filter(|tree| !trees.contains(tree)));
        }
        trees
    }

    /// The project's root in the work tree that holds `path`, and `path` as spelt from there.
    pub(super) fn locate(&self, path: &Path) -> Option<(PathBuf, PathBuf)> {
        let Owner { root, checkout, .. } = self.owner;
        let Some(own) = checkout.filter(|_| path != root) else {
            return path.starts_with(root).then(|| (root.to_owned(), path.to_owned()));
        };
        let other = Checkout::holding(path).filter(|other| other.is_kin(own))?;
        let is_own = other.top == own.top || other.top.canonicalize().ok() == own.top.canonicalize().ok();
        let top = if is_own { &own.top } else { &other.top };
        let root = top.join(root.strip_prefix(&own.top).ok()?).components().collect();
        Some((root, top.join(path.strip_prefix(&other.top).ok()?)))
    }

    /// Watches the work trees that a call has made and worked in. They come first, as its checks ran there.
    pub(super) fn adopt_new_trees(&mut self, window: &mut Window) {
        for folder in window.unmade.iter().take(MOST_PLACES) {
            let Some(at) = self.locate(folder).map(|(root, _)| self.journal.tree_at(root)) else { continue };
            if let Some(tree) = self.journal.trees.get_mut(at).filter(|tree| at > 0 && tree.protected_at == 0) {
                tree.is_newborn = true;
                window.trees.insert(0, at);
            }
        }
    }
}
