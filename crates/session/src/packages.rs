//! Finds the rule files of a project's packages.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use checkrein_policy::Error;
use checkrein_policy::rules::{Sources, is_meant, is_rule_file, package_of};
use ignore::overrides::OverrideBuilder;
use ignore::{DirEntry, WalkBuilder};

use crate::Checkout;
use crate::facts::is_generated;

/// A host gives a hook 30 seconds.
const PATIENCE: Duration = Duration::from_secs(10);
/// A process that starts many runs spends about one part in this many of its time on searches of a large project.
const RESTS: u32 = 100;
/// A project with fewer entries than this is searched every time.
const SMALL: usize = 50;

/// By a project's root, what was found there, and until when that will do.
static FOUND: Mutex<BTreeMap<PathBuf, (Instant, Vec<String>)>> = Mutex::new(BTreeMap::new());

/// The rule files that are at `root` and in the packages under it.
pub fn sources_under(root: &Path) -> Sources {
    let (mut files, gave_up) = search(root);
    files.extend(Sources::names(root));
    Sources::sort(&mut files);
    let mut sources = Sources::of(root, files);
    sources.unreadable.extend(gave_up);
    sources
}

/// The rule files of the packages under `root`; and, if the search took too long, an error that says so.
///
/// It leaves out the folders that git ignores, those that tools fill, and linked worktrees.
pub(crate) fn search(root: &Path) -> (Vec<String>, Option<Error>) {
    let (found, began) = (|| FOUND.lock().unwrap_or_else(PoisonError::into_inner), Instant::now());
    found().retain(|_, (until, _)| began < *until);
    if let Some((_, files)) = found().get(root) {
        return (files.clone(), None);
    }
    let (mut files, mut seen) = (Vec::new(), 0);
    for entry in walk(root) {
        if began.elapsed() > PATIENCE {
            let message = "is too large to search for the rule files of packages, so some may not be in force".into();
            let cure = "list its largest generated folders in .gitignore".into();
            return (files, Some(Error { path: root.to_owned(), place: None, message, cure }));
        }
        seen += 1;
        let name = entry.path().strip_prefix(root).ok().and_then(Path::to_str).filter(|_| !is_folder(&entry));
        files.extend(
            name.map(|name| name.replace(std::path::MAIN_SEPARATOR, "/")).filter(|name| is_package_file(root, name)),
        );
    }
    if seen >= SMALL {
        found().insert(root.to_owned(), (began + began.elapsed() * RESTS, files.clone()));
    }
    (files, None)
}

/// The folders under `root` that may be packages of its own work tree.
pub fn folders_under(root: &Path) -> Vec<PathBuf> {
    let top = |folder: &Path| Checkout::holding(folder).map(|checkout| checkout.top);
    let (own, folders) = (top(root), walk(root).skip(1).filter(is_folder).map(DirEntry::into_path));
    folders.filter(|folder| top(folder) == own).collect()
}

/// Whether this file of the project at `root` is a package's rule file.
pub fn is_package_file(root: &Path, file: &str) -> bool {
    let is_meant = || checkrein_policy::read(root.join(file)).ok().is_none_or(|text| is_meant(&text));
    is_rule_file(file) && !package_of(file).is_empty() && !Path::new(file).iter().any(is_generated) && is_meant()
}

/// The folders under `root`, and the files that may be rule files, whether git ignores those or not.
fn walk(root: &Path) -> impl Iterator<Item = DirEntry> {
    let mut names = OverrideBuilder::new(root);
    let names = names.case_insensitive(true).and_then(|names| names.add("agent-rules*.md")?.build());
    let is_own = |entry: &DirEntry| {
        let is_worktree = || Checkout::at(entry.path()).is_some_and(|checkout| checkout.is_linked());
        !is_folder(entry) || !(is_generated(entry.file_name()) || is_worktree())
    };
    let mut walk = WalkBuilder::new(root);
    walk.hidden(false).ignore(false).parents(false).git_global(false).require_git(false).filter_entry(is_own);
    names.into_iter().for_each(|names| _ = walk.overrides(names));
    walk.build().flatten()
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}
