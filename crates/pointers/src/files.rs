//! What exists in a project, and what git ignores.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ignore::WalkBuilder;
use ignore::gitignore::Gitignore;

use crate::{Pointer, find};

/// A project's files. The disk is walked only for a path that is not where it says.
pub struct Files {
    root: PathBuf,
    most: usize,
    paths: OnceLock<Vec<String>>,
    by_name: OnceLock<HashMap<String, Vec<String>>>,
    ignored: OnceLock<Gitignore>,
}

impl Files {
    /// Those under the absolute path `root`.
    pub fn new(root: PathBuf) -> Self {
        Self::at_most(root, usize::MAX)
    }

    /// Likewise, but a walk gives up after `most` paths, and then anything may exist.
    pub(crate) fn at_most(root: PathBuf, most: usize) -> Self {
        Self { root, most, paths: OnceLock::new(), by_name: OnceLock::new(), ignored: OnceLock::new() }
    }

    /// Every file and folder that git does not ignore, from the top and with `/`, sorted.
    pub fn paths(&self) -> &[String] {
        self.paths.get_or_init(|| {
            let inside = |path: &Path| Some(path.strip_prefix(&self.root).ok()?.to_str()?.replace('\\', "/"));
            let mut paths: Vec<_> =
                walker(&self.root).build().flatten().filter_map(|it| inside(it.path())).take(self.most).collect();
            paths.sort_unstable();
            paths
        })
    }

    /// Whether the top `.gitignore` covers a path from the top, which need not exist.
    pub fn ignores(&self, path: &str) -> bool {
        covers(self.ignored.get_or_init(|| Gitignore::new(self.root.join(".gitignore")).0), path)
    }

    /// The folders from that of the file `from` up to the top.
    fn folders<'a>(&'a self, from: &'a Path) -> impl Iterator<Item = &'a Path> {
        from.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.root))
    }

    /// What a path in the file `from` leads to, seen from its folder or one above.
    pub fn resolve(&self, from: &Path, path: &str) -> Option<PathBuf> {
        self.folders(from).find_map(|folder| folder.join(path).canonicalize().ok())
    }

    /// The project's paths that end so. Prose often gives a path from a folder that it has named before.
    pub fn ending_in<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a String> {
        let name = |path: &str| path.rsplit('/').next().unwrap_or(path).to_owned();
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = HashMap::<_, Vec<_>>::new();
            self.paths().iter().for_each(|path| by_name.entry(name(path)).or_default().push(path.clone()));
            by_name
        });
        let path = path.trim_start_matches("./").trim_end_matches('/');
        by_name.get(&name(path)).into_iter().flatten().filter(move |known| Path::new(known).ends_with(path))
    }

    /// Whether a path in the file `from` is there, is ignored by git, or lies outside the project.
    fn is_in_place(&self, from: &Path, path: &str) -> bool {
        let plain = path.trim_start_matches("./");
        let is_ignored_in = |folder: &Path| covers(&Gitignore::new(folder.join(".gitignore")).0, plain);
        self.resolve(from, path).is_some()
            || plain.matches("../").count() >= self.folders(from).count()
            || self.ignores(plain)
            || self.folders(from).filter(|folder| *folder != self.root).any(is_ignored_in)
    }

    /// Whether a path in the file `from` could mean something that is there, or that git ignores.
    pub fn may_exist(&self, from: &Path, path: &str) -> bool {
        self.is_in_place(from, path) || self.ending_in(path).next().is_some() || self.paths().len() == self.most
    }

    /// The pointers that lead nowhere in `markdown`, the text of the file at the absolute path `from`.
    pub fn dead(&self, from: &Path, markdown: &str) -> Vec<Pointer> {
        let is_dead = |pointer: &Pointer| {
            let is_anchored = || pointer.path.split_once('/').is_some_and(|(top, _)| self.resolve(from, top).is_some());
            match pointer {
                Pointer { is_excused: true, .. } => false,
                Pointer { is_link: true, path, .. } => !self.is_in_place(from, path),
                Pointer { is_offered, path, .. } => (*is_offered || is_anchored()) && !self.may_exist(from, path),
            }
        };
        find(markdown).into_iter().filter(is_dead).collect()
    }
}

fn covers(ignored: &Gitignore, path: &str) -> bool {
    let path = path.trim_end_matches('/');
    !Path::new(path).has_root() && ignored.matched_path_or_any_parents(path, true).is_ignore()
}

/// A walk that sees hidden folders, and keeps out of what the project's git ignores and of other people's code. The
/// user's own list is not read, so every machine sees the same files.
pub fn walker(top: &Path) -> WalkBuilder {
    const FOREIGN: [&str; 4] = [".git", "node_modules", "site-packages", ".venv"];
    let mut walker = WalkBuilder::new(top);
    walker
        .hidden(false)
        .require_git(false)
        .git_global(false)
        .filter_entry(|it| !FOREIGN.iter().any(|name| it.file_name() == *name));
    walker
}
