//! The project around a file: what exists in it, and what git ignores.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ignore::gitignore::Gitignore;

use crate::tree::walker;

/// A repository, or the folder that stands in for one.
pub struct Project {
    /// Its top folder, absolute.
    pub root: PathBuf,
    paths: OnceLock<Vec<String>>,
    ignored: OnceLock<Gitignore>,
}

impl Project {
    /// The project whose top folder is `root`.
    pub fn new(root: PathBuf) -> Self {
        Self { root, paths: OnceLock::new(), ignored: OnceLock::new() }
    }

    /// Every file and folder that git does not ignore, from the top and with `/`, sorted. The first call walks the disk.
    pub fn paths(&self) -> &[String] {
        self.paths.get_or_init(|| {
            let inside = |path: &Path| Some(path.strip_prefix(&self.root).ok()?.to_str()?.replace('\\', "/"));
            let mut paths: Vec<_> = walker(&self.root).build().flatten().filter_map(|it| inside(it.path())).collect();
            paths.sort_unstable();
            paths
        })
    }

    /// Whether the top `.gitignore` covers a path from the top, which need not exist.
    pub fn ignores(&self, path: &str) -> bool {
        let ignored = self.ignored.get_or_init(|| Gitignore::new(self.root.join(".gitignore")).0);
        Path::new(path).is_relative() && ignored.matched_path_or_any_parents(path, true).is_ignore()
    }
}
