//! Finds a project's instruction files.

use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};

/// These may be in any folder, and then speak of that folder.
const NESTED: [&str; 3] = ["AGENTS.md", "CLAUDE.md", "GEMINI.md"];
/// These are at the root, each a file or a folder of files.
#[rustfmt::skip]
const AT_ROOT: [&str; 8] = [
    ".claude/CLAUDE.md", ".claude/rules", ".github/copilot-instructions.md", ".github/instructions", ".cursorrules",
    ".cursor/rules", ".windsurfrules", ".clinerules",
];
/// The instruction files in these folders are some other project's.
const FOREIGN: [&str; 7] = ["node_modules", "vendor", "third_party", "fixtures", "testdata", "template", "templates"];

/// The instruction files of the project at `root`, its own first. Those that git ignores are left out of its packages.
pub(super) fn under(root: &Path) -> Vec<PathBuf> {
    let is_own = |entry: &DirEntry| {
        entry.depth() == 0
            || !FOREIGN.iter().any(|name| entry.file_name() == *name) && !entry.path().join(".git").exists()
    };
    let top = found(WalkBuilder::new(root).standard_filters(false).max_depth(Some(1))).filter(|file| is_nested(file));
    let hosts = AT_ROOT.iter().flat_map(|path| {
        let is_text = |file: &PathBuf| file.extension().is_none_or(|end| end == "md" || end == "mdc");
        found(WalkBuilder::new(root.join(path)).standard_filters(false)).filter(is_text).collect::<Vec<_>>()
    });
    let nested = found(WalkBuilder::new(root).require_git(false).filter_entry(is_own));
    top.chain(hosts).chain(nested.filter(|file| !package_of(root, file).is_empty())).collect()
}

fn found(walk: &mut WalkBuilder) -> impl Iterator<Item = PathBuf> + use<> {
    walk.sort_by_file_name(Ord::cmp).build().flatten().map(DirEntry::into_path).filter(|path| path.is_file())
}

fn is_nested(file: &Path) -> bool {
    file.file_name().is_some_and(|name| NESTED.iter().any(|known| name.eq_ignore_ascii_case(known)))
}

/// The folder that `file` speaks of. It is empty for the whole project.
pub(super) fn package_of(root: &Path, file: &Path) -> String {
    let folder = file.parent().filter(|_| is_nested(file)).and_then(|folder| folder.strip_prefix(root).ok());
    let folder = folder.map(|folder| folder.to_string_lossy().replace('\\', "/"));
    folder.filter(|folder| !folder.starts_with('.')).unwrap_or_default()
}

/// The Markdown files of the project at `root` that `file` takes in with `@path`.
pub(super) fn included(root: &Path, file: &Path, text: &str) -> Vec<PathBuf> {
    let named = text.split_whitespace().filter_map(|word| word.strip_prefix('@')).filter(|path| path.ends_with(".md"));
    let is_inside = |path: &PathBuf| {
        path.is_file()
            && path.canonicalize().ok().zip(root.canonicalize().ok()).is_some_and(|(path, root)| path.starts_with(root))
    };
    named.map(|path| file.with_file_name(path)).filter(is_inside).collect()
}
