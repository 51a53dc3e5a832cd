//! The state of a repository, as far as a call's outcome depends on it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use checkrein_shell::{Changes, Hunk, UNKNOWN};

use super::disk::plain;
use super::edits::text_of;
use crate::{Checkout, git};

/// Where the answers on a repository come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Repository {
    /// From git.
    Real,
    /// From an example's world, which is the same everywhere: the branch `topic` is checked out beside `main`, and
    /// whatever git is told to discard is work.
    Supposed,
}

/// A file that differs from the last commit.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Dirty {
    pub path: PathBuf,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Staged,
    Unstaged,
    Untracked,
    /// It was deleted, so that to undo the change loses nothing.
    Gone,
}

impl Repository {
    /// The branch that `HEAD`, or `@{-1}` for the last one, stands for.
    pub(super) fn branch(self, folder: &Path, name: &str) -> Option<String> {
        let full = match (self, name) {
            (Self::Supposed, _) => return Some(if name == "HEAD" { "topic" } else { "main" }.to_owned()),
            (_, "HEAD") => git::ask(folder, &["symbolic-ref", "--quiet", "HEAD"])?,
            _ => git::ask(folder, &["rev-parse", "--symbolic-full-name", name])?,
        };
        full.strip_prefix("refs/heads/").map(str::to_owned)
    }

    /// The names under `prefix`, such as `refs/heads/`.
    pub(super) fn refs(self, folder: &Path, prefix: &str) -> Vec<String> {
        let all = match self {
            Self::Real => git::ask(folder, &["for-each-ref", "--format=%(refname)", prefix]).unwrap_or_default(),
            Self::Supposed => "refs/heads/main\nrefs/heads/topic".to_owned(),
        };
        all.lines().filter_map(|name| name.strip_prefix(prefix)).map(str::to_owned).collect()
    }

    /// The settings that bear on a push, each as its key and its value.
    pub(super) fn push_settings(self, folder: &Path) -> Vec<(String, String)> {
        let args = ["config", "--null", "--get-regexp", r"^(push|remote|branch)\."];
        let all = (self == Self::Real).then(|| git::ask(folder, &args)).flatten().unwrap_or_default();
        let settings = all.split('\0').filter_map(|setting| setting.split_once('\n'));
        settings.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
    }

    /// Whether `git checkout` would take `name` for a revision, and not for files.
    pub(super) fn is_revision(self, folder: &Path, name: &str) -> bool {
        match self {
            _ if name == ":/" => false,
            Self::Real => !(name.contains('*') || folder.join(name).exists()) || git::commit(folder, name).is_some(),
            Self::Supposed => !name.contains('.'),
        }
    }

    /// The files that `changes` come to. None if git cannot tell.
    pub(super) fn dirty(self, folder: &Path, changes: &Changes) -> Option<BTreeSet<Dirty>> {
        let (paths, staged) = match changes.paths.split_first() {
            Some((first, rest)) if changes.may_be_revision && self.is_revision(folder, first) => (rest, true),
            _ => (changes.paths.as_slice(), changes.staged),
        };
        if paths.iter().any(|path| path.contains(UNKNOWN)) {
            return None;
        }
        if paths.is_empty() && !changes.paths.is_empty() {
            return Some(BTreeSet::new());
        }
        if self == Self::Supposed {
            let kind = if changes.unstaged { Kind::Unstaged } else { Kind::Untracked };
            let name = paths.first().filter(|path| *path != ".").map_or("work", String::as_str);
            return Some([Dirty { path: plain(&folder.join(name)), kind }].into());
        }
        let Some(checkout) = Checkout::holding(folder).filter(|_| folder.is_dir()) else {
            return Some(BTreeSet::new());
        };
        let mut dirty = BTreeSet::new();
        if staged || changes.unstaged {
            dirty.extend(self.tracked(folder, &checkout.top, paths)?);
            dirty.retain(|file| staged || file.kind != Kind::Staged);
        }
        if changes.untracked {
            dirty.extend(self.untracked(if paths.is_empty() { &checkout.top } else { folder }, paths, changes)?);
        }
        Some(dirty)
    }

    /// The files that `changes` would replace with those of another revision. None if git cannot tell.
    pub(super) fn replaced(self, folder: &Path, changes: &Changes) -> Option<Vec<PathBuf>> {
        let (source, paths) = match (&changes.source, changes.paths.split_first()) {
            _ if self == Self::Supposed => return Some(Vec::new()),
            (Some(source), _) => (source, changes.paths.as_slice()),
            (_, Some((first, rest @ [_, ..]))) if changes.may_be_revision && self.is_revision(folder, first) => {
                (first, rest)
            }
            _ => return Some(Vec::new()),
        };
        let mut args =
            vec!["diff", "-z", "--name-only", "--no-renames", "--no-relative", "--end-of-options", source, "--"];
        args.extend(paths.iter().map(String::as_str));
        let top = Checkout::holding(folder)?.top;
        Some(git::ask(folder, &args)?.split_terminator('\0').map(|name| top.join(name)).collect())
    }

    /// What `git clean` would remove with these `words`. None if git cannot tell.
    pub(super) fn swept(self, folder: &Path, words: &[String]) -> Option<Vec<PathBuf>> {
        if self == Self::Supposed || !folder.is_dir() || Checkout::holding(folder).is_none() {
            return Some(Vec::new());
        }
        let mut args = vec!["-c", "core.quotePath=false", "clean", "--dry-run"];
        args.extend(words.iter().map(String::as_str));
        let listed = git::ask(folder, &args).filter(|_| !words.iter().any(|word| word.contains(UNKNOWN)))?;
        let names = listed.lines().filter_map(|line| line.strip_prefix("Would remove "));
        names.map(|name| (!name.starts_with('"')).then(|| plain(&folder.join(name)))).collect()
    }

    fn tracked(self, folder: &Path, top: &Path, paths: &[String]) -> Option<Vec<Dirty>> {
        let mut args = vec!["status", "--porcelain", "-z", "--no-renames", "-uno", "--ignore-submodules", "--"];
        args.extend(paths.iter().map(String::as_str));
        let mut dirty = Vec::new();
        for (state, name) in git::ask(folder, &args)?.split('\0').filter_map(|entry| entry.split_at_checked(3)) {
            let kinds: &[Kind] = match state.as_bytes() {
                // A conflict's two sides are both in commits.
                [b'U', ..] | [_, b'U', _] | b"AA " | b"DD " => &[],
                [b' ', b'D', _] | [b'D', ..] => &[Kind::Gone],
                [b' ', ..] => &[Kind::Unstaged],
                [_, b' ' | b'D', _] => &[Kind::Staged],
                _ => &[Kind::Staged, Kind::Unstaged],
            };
            dirty.extend(kinds.iter().map(|&kind| Dirty { path: top.join(name), kind }));
        }
        Some(dirty)
    }

    fn untracked(self, folder: &Path, paths: &[String], changes: &Changes) -> Option<Vec<Dirty>> {
        let mut args = vec!["ls-files", "-z", "--others", "--exclude-standard"];
        args.extend(changes.spares_folders.then_some("--directory"));
        args.extend(changes.ignored.iter().flat_map(|pattern| ["--exclude", pattern]));
        args.extend(["--"].into_iter().chain(paths.iter().map(String::as_str)));
        let listed = git::ask(folder, &args)?;
        let files = listed.split('\0').filter(|name| !name.is_empty() && !name.ends_with('/'));
        Some(files.map(|name| Dirty { path: plain(&folder.join(name)), kind: Kind::Untracked }).collect())
    }

    /// Whether this entry of the stash, or else any, holds what the work tree does not.
    pub(super) fn has_stashed_work(self, folder: &Path, entry: Option<&str>) -> bool {
        if self == Self::Supposed {
            return true;
        }
        let name =
            entry.map(|entry| if entry.parse::<u32>().is_ok() { format!("stash@{{{entry}}}") } else { entry.into() });
        let Some(stash) = git::commit(folder, name.as_deref().unwrap_or("refs/stash")) else { return false };
        let diff = |revisions: &[&str]| {
            let args = ["diff-tree", "-p", "-U0", "--no-textconv", "--no-renames", "--root"];
            git::ask(folder, &[&args, revisions].concat()).unwrap_or_default()
        };
        // Untracked files are in a third parent, which has none itself.
        let patch = [diff(&[&format!("{stash}^"), &stash]), diff(&[&format!("{stash}^3")])].join("\n");
        let checkout = Checkout::holding(folder);
        let files = checkrein_shell::hunks(&patch);
        // After a conflict git keeps the entry, though its lines have come back.
        let is_back = |(file, hunks): &(&str, Vec<Hunk>)| {
            let text = checkout.as_ref().and_then(|checkout| text_of(&checkout.top.join(file))).unwrap_or_default();
            let lines: BTreeSet<_> = text.lines().map(str::trim).collect();
            hunks.iter().flat_map(|hunk| hunk.new.lines()).all(|line| lines.contains(line.trim()))
        };
        entry.is_none() || files.is_empty() || !files.iter().all(is_back)
    }

    pub(super) fn ignores(self, file: &Path) -> bool {
        let asked = file.parent().zip(file.file_name().and_then(|name| name.to_str()));
        asked.is_some_and(|(folder, name)| git::ask(folder, &["check-ignore", "--quiet", "--", name]).is_some())
    }
}
