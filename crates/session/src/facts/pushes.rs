//! The branches that a line would push to.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use checkrein_core::rules::Pushed;
use checkrein_shell::{GitAction, GitStep, Push, UNKNOWN};

use super::disk::Disk;
use super::repository::Repository;
use crate::Checkout;

const HEADS: &str = "refs/heads/";

/// Follows the line's steps, since one may change the branch that the next pushes.
pub(super) fn of(steps: &[GitStep], disk: &Disk, repository: Repository) -> Vec<Pushed> {
    let Some(last) = steps.iter().rposition(|step| matches!(step.action, GitAction::Push(_))) else {
        return Vec::new();
    };
    let (mut trees, mut pushed) = (BTreeMap::new(), Vec::new());
    for GitStep { folder, action } in steps.iter().take(last + 1) {
        let folder = folder.as_ref().map(|folder| disk.absolute(Path::new(folder)));
        let top = folder.as_deref().and_then(Checkout::holding).map(|checkout| checkout.top);
        let tree = trees.entry(top).or_insert_with(|| Tree::at(folder.clone(), repository));
        match action {
            GitAction::Switch(name) if name == "-" => {
                (tree.present, tree.last) = (tree.last.take(), tree.present.take())
            }
            GitAction::Switch(name) if folder.is_some_and(|folder| !repository.is_revision(&folder, name)) => {}
            GitAction::Switch(name) => tree.go_to(name),
            GitAction::Branch(name, start) => {
                let tracked = start.as_deref().and_then(|start| start.split_once('/'));
                tree.settings.extend(tracked.map(|(_, own)| (format!("branch.{name}.merge"), format!("{HEADS}{own}"))));
                tree.go_to(name);
            }
            GitAction::Push(push) => pushed.extend(tree.push(push)),
            _ => {}
        }
    }
    pushed
}

/// A work tree, as the line has left it so far.
struct Tree {
    folder: Option<PathBuf>,
    repository: Repository,
    present: Option<String>,
    last: Option<String>,
    settings: Vec<(String, String)>,
    tags: OnceCell<Vec<String>>,
    branches: OnceCell<Vec<String>>,
}

impl Tree {
    fn at(folder: Option<PathBuf>, repository: Repository) -> Self {
        let branch = |name| repository.branch(folder.as_deref()?, name);
        let settings = folder.as_deref().map(|folder| repository.push_settings(folder)).unwrap_or_default();
        let (tags, branches) = Default::default();
        Self { present: branch("HEAD"), last: branch("@{-1}"), settings, tags, branches, folder, repository }
    }

    fn go_to(&mut self, name: &str) {
        self.last = self.present.replace(name.to_owned());
    }

    fn refs(&self, prefix: &str) -> Vec<String> {
        self.folder.as_deref().map(|folder| self.repository.refs(folder, prefix)).unwrap_or_default()
    }

    fn push(&self, push: &Push) -> Vec<Pushed> {
        let given = push.settings.iter().filter_map(|setting| setting.split_once('='));
        let settings: Vec<_> =
            self.settings.iter().map(|(key, value)| (key.as_str(), value.as_str())).chain(given).collect();
        let all = |key: &str| -> Vec<&str> {
            settings.iter().filter(|(own, _)| own.eq_ignore_ascii_case(key)).map(|(_, value)| *value).collect()
        };
        let of_branch = |key| all(&format!("branch.{}.{key}", self.present.as_deref()?)).pop();
        let remote =
            push.remote.as_deref().or_else(|| of_branch("pushremote")).or_else(|| all("remote.pushdefault").pop());
        let remote = remote.or_else(|| of_branch("remote")).unwrap_or("origin");
        let (mode, configured) = (all("push.default").pop().unwrap_or_default(), all(&format!("remote.{remote}.push")));
        let is_mirror = all(&format!("remote.{remote}.mirror")).pop() == Some("true");
        let refspecs = match (push.refspecs.as_slice(), mode) {
            ([_, ..], _) => push.refspecs.iter().map(String::as_str).collect(),
            _ if !configured.is_empty() => configured,
            _ if is_mirror => vec!["+:"],
            (_, "matching") => vec![":"],
            (_, "nothing") => Vec::new(),
            _ => vec![self.present.as_deref().unwrap_or("HEAD")],
        };
        let upstream = |branch: &str| {
            all(&format!("branch.{branch}.merge")).pop().filter(|_| matches!(mode, "upstream" | "tracking"))
        };
        let mut pushed = Vec::new();
        for refspec in refspecs {
            let plain = refspec.trim_start_matches('+');
            let forced = push.forced || plain != refspec || (plain.starts_with(':') && plain != ":");
            let branches = self.destinations(plain, upstream).into_iter();
            pushed.extend(branches.map(|branch| Pushed { remote: remote.replace(UNKNOWN, "*"), branch, forced }));
        }
        pushed
    }

    /// The branches that one refspec moves. None stands for one that is not known.
    fn destinations<'s>(&self, refspec: &str, upstream: impl Fn(&str) -> Option<&'s str>) -> Vec<Option<String>> {
        let refspec = if refspec == ":" { "*:*" } else { refspec };
        let (source, destination) = match refspec.split_once(':') {
            Some(pair) => pair,
            None if self.tags.get_or_init(|| self.refs("refs/tags/")).iter().any(|tag| tag == refspec) => {
                return Vec::new();
            }
            None => (refspec, upstream(refspec).unwrap_or(refspec)),
        };
        let (source, destination) = (short(source), short(destination));
        if destination.starts_with("refs/") {
            return Vec::new();
        }
        if let Some((head, tail)) = source.split_once('*') {
            let moved =
                |branch: &String| Some(destination.replace('*', branch.strip_prefix(head)?.strip_suffix(tail)?));
            return self.branches.get_or_init(|| self.refs(HEADS)).iter().filter_map(moved).map(Some).collect();
        }
        let branch = if matches!(destination, "HEAD" | "@") { self.present.as_deref() } else { Some(destination) };
        vec![branch.filter(|branch| !branch.contains(UNKNOWN)).map(str::to_owned)]
    }
}

fn short(name: &str) -> &str {
    name.strip_prefix(HEADS).or_else(|| name.strip_prefix("heads/")).unwrap_or(name)
}
