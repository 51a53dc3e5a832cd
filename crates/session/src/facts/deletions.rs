//! What a line would delete beyond the project's own work.

use std::env;
use std::path::{Path, PathBuf};

use checkrein_core::rules::paths::{self, TEMPORARY};
use checkrein_shell::Target;

use super::disk::Disk;

/// The names of what `targets` delete outside the project, or of the project itself or its `.git`.
pub(super) fn beyond_work(targets: &[Target], disk: &Disk) -> Vec<String> {
    let mut names = Vec::new();
    for target in targets.iter().filter(|target| target.removed) {
        // What a search finds is judged by the folder that it starts in.
        let searched = target.path.split_once("/**").map(|(folder, _)| format!("{folder}/*"));
        let touched = searched.map_or_else(
            || disk.touched(target, false).into_iter().map(|file| file.path).collect(),
            |path| vec![disk.name(Path::new(&path))],
        );
        // The last name is the one with its links followed, which tells where it really is.
        let count = if target.glob { touched.len() } else { 1 };
        names.extend(touched.into_iter().rev().take(count).filter(|name| match name.as_str() {
            "." | ".git" => target.tree,
            name => paths::is_outside(name) && !is_temporary(name, disk),
        }));
    }
    names
}

/// Whether this names a temporary file. If the project is in `/tmp/a/project`, the rest of `/tmp/a` is not one.
pub(super) fn is_temporary(name: &str, disk: &Disk) -> bool {
    let path = disk.absolute(Path::new(name));
    let holds = |scratch: PathBuf| {
        let first = |path: &Path| path.strip_prefix(&scratch).ok()?.iter().next().map(ToOwned::to_owned);
        first(&path).is_some_and(|own| Some(own) != first(disk.root()))
    };
    paths::is_outside(name)
        && !name.starts_with('~')
        && TEMPORARY.into_iter().map(PathBuf::from).chain([env::temp_dir()]).any(holds)
}
