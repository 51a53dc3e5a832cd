//! The changes that a call had git make out of commits and stashes. They are the agent's work, but no edit of its own.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::Path;

use checkrein_core::Excerpt;
use checkrein_shell::{Command, GitAction, Reading, is_idle};

use super::commits::{EMPTY_TREE, blobs_between};
use super::snapshot::Change;
use super::version::Id;
use crate::facts::generated::SIDE_TAKERS;
use crate::facts::may_write;
use crate::git::ask;

const MOVERS: [&str; 6] = ["git merge", "git revert", "git cherry-pick", "git stash", "git pull", "git rebase"];
/// How many revisions of one line are looked into.
const MOST_SOURCES: usize = 8;

type Blobs = BTreeMap<String, [Option<Id>; 2]>;

/// What git did on one shell line. It is asked only once a change goes against a rule.
pub struct Moves<'a> {
    root: &'a Path,
    /// Whether nothing else on the line can have written a file.
    is_alone: bool,
    /// The revisions whose files git may have put in the work tree.
    sources: Vec<String>,
    blobs: OnceCell<Vec<Blobs>>,
    /// The files of the commit that the stash was made on.
    unstashed: OnceCell<Blobs>,
}

impl<'a> Moves<'a> {
    /// None if the `line` asks git for no such change.
    pub fn of(line: &str, root: &'a Path) -> Option<Self> {
        let reading = read_whole(line, root)?;
        let moves = |it: &Command| it.opaque && MOVERS.iter().any(|mover| it.matches(mover)) && !is_idle(&it.words);
        let last = reading.runs.iter().rposition(moves)?;
        let is_other = |(index, command): (usize, &Command)| {
            let runs_tests = command.opaque && command.words.first().is_some_and(|program| program != "git");
            reading.order.iter().any(|&(_, writer)| writer == index)
                || (!moves(command) && (runs_tests || may_write(command, root)))
        };
        let first_other = reading.runs.iter().enumerate().position(is_other);
        // git's own outcome of a merge may take in what was edited before it.
        let mut sources = Vec::from_iter(first_other.is_none_or(|first| first > last).then(|| "AUTO_MERGE".to_owned()));
        if reading.git.iter().any(|step| matches!(step.action, GitAction::Stash(_))) {
            sources.push("stash^".to_owned());
        }
        for command in reading.runs.iter().filter(|command| moves(command)) {
            if command.matches("git revert") {
                sources
                    .extend(ask(root, &["reflog", "show", "-1", "--grep-reflog=^revert", "--format=%H", "HEAD", "--"]));
            } else if command.matches("git pull") {
                sources.push("FETCH_HEAD".to_owned());
            } else if command.matches("git merge") || command.matches("git cherry-pick") {
                sources.extend(
                    command.words.last().filter(|word| !word.starts_with(['-', '@']) && *word != "HEAD").cloned(),
                );
            }
        }
        sources.truncate(MOST_SOURCES);
        Some(Self {
            root,
            is_alone: first_other.is_none(),
            sources,
            blobs: OnceCell::new(),
            unstashed: OnceCell::new(),
        })
    }

    /// Whether the file is as git left it.
    pub fn made(&self, change: &Change) -> bool {
        let all = || self.blobs.get_or_init(|| self.sources.iter().map(|source| self.files_of(source)).collect());
        let is_as_in = |blobs: &Blobs| !blobs.is_empty() && blob(blobs, change) == change.after.map(|it| it.id);
        self.is_alone || all().iter().any(is_as_in)
    }

    /// Whether the file held a draft that is now in the stash.
    pub fn stashed(&self, change: &Change) -> bool {
        let blobs = self.unstashed.get_or_init(|| self.files_of("stash^"));
        !blobs.is_empty() && blob(blobs, change) != change.before.map(|version| version.id)
    }

    fn files_of(&self, revision: &str) -> Blobs {
        blobs_between(self.root, &[EMPTY_TREE, revision])
    }
}

/// Whether all that a `line` can have written is what git took from commits, as in `git checkout --theirs FILE`.
pub fn only_checks_out(line: &str, root: &Path) -> bool {
    let Some(reading) = read_whole(line, root) else { return false };
    let takes = |command: &Command| SIDE_TAKERS.iter().any(|it| command.matches(it));
    let is_gits = |command: &Command| takes(command) || MOVERS.iter().any(|it| command.matches(it));
    reading.runs.iter().any(takes)
        && reading.runs.iter().all(|it| is_gits(it) || !it.opaque || (it.matches("git") && !may_write(it, root)))
        && reading.order.iter().all(|&(_, writer)| reading.runs.get(writer).is_some_and(takes))
}

/// None if the `line` was too long to be kept whole, or cannot be read in full.
fn read_whole(line: &str, root: &Path) -> Option<Reading> {
    (!Excerpt::is_cut(line)).then(|| checkrein_shell::read(line, root)).filter(|it| it.unreadable.is_none())
}

fn blob(blobs: &Blobs, change: &Change) -> Option<Id> {
    blobs.get(&change.path).and_then(|[_, id]| *id)
}
