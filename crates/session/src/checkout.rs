//! Finds the git work tree that a path is in, without running git.

use std::fs;
use std::path::{Path, PathBuf};

use crate::facts::plain;

/// One work tree of a git repository: the main one, a linked one, or a submodule's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkout {
    /// Its top folder.
    pub top: PathBuf,
    /// Where git keeps its index and its `HEAD`.
    pub git_dir: PathBuf,
    /// Where git keeps what all the repository's work trees share.
    pub common_dir: PathBuf,
}

impl Checkout {
    /// The nearest one that holds this absolute `path`, which need not exist.
    pub fn holding(path: &Path) -> Option<Self> {
        path.ancestors().find_map(Self::at)
    }

    /// The one whose top is `folder`.
    pub fn at(folder: &Path) -> Option<Self> {
        let (top, marker) = (folder.to_owned(), folder.join(".git"));
        if marker.metadata().ok()?.is_dir() {
            return Some(Self { top, git_dir: marker.clone(), common_dir: marker });
        }
        let git_dir = plain(&folder.join(fs::read_to_string(marker).ok()?.strip_prefix("gitdir:")?.trim()));
        let common = fs::read_to_string(git_dir.join("commondir")).unwrap_or_default();
        Some(Self { top, common_dir: plain(&git_dir.join(common.trim())), git_dir })
    }

    /// Whether `git worktree add` made it.
    pub fn is_linked(&self) -> bool {
        self.git_dir != self.common_dir
    }

    /// The top of its repository's main work tree, if it is a linked one and there is a main one.
    pub fn main_tree(&self) -> Option<&Path> {
        self.common_dir.parent().filter(|_| self.is_linked() && self.common_dir.ends_with(".git"))
    }

    /// The tops of its repository's linked work trees, as git has them listed.
    pub(crate) fn linked_trees(&self) -> Vec<PathBuf> {
        let top = |entry: fs::DirEntry| {
            let marker = entry.path().join(fs::read_to_string(entry.path().join("gitdir")).ok()?.trim());
            Some(plain(marker.parent()?))
        };
        fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten().flatten().filter_map(top).collect()
    }

    /// Whether both are work trees of one repository.
    pub fn is_kin(&self, other: &Self) -> bool {
        let real = |checkout: &Self| checkout.common_dir.canonicalize().ok();
        self.common_dir == other.common_dir || real(self).is_some_and(|own| Some(own) == real(other))
    }
}
