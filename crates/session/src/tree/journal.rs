//! What a watch remembers between two events, besides its snapshots.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::selection::{Depth, Selection};
use super::store::{JOURNAL, Store};
use super::version::Micros;
use super::windows::{MOST_WINDOWS, Window};
use super::work_tree::WorkTree;

/// Another conversation's call may have been running for this long, and must be able to tell that an edit was not its own.
const EDITS_KEPT_FOR: Micros = 600_000_000;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Journal {
    /// The conversation's key in the ledger, and the id of its present run.
    pub conversation: String,
    pub run: String,
    /// What the snapshots hold.
    pub selection: Selection,
    /// The project's own comes first.
    pub trees: Vec<WorkTree>,
    /// The calls that some snapshot has not seen the end of.
    pub windows: Vec<Window>,
    /// The work up to this moment is done, and nothing more is owed for it.
    pub settled: Micros,
    pub has_finished: bool,
    /// Whether a person has been handed the run for the rules that it broke.
    pub is_handed_back: bool,
    /// Whether the run has left a program running, whose changes look like a person's.
    pub has_lingerer: bool,
    pub sight: Sight,
    /// The words of the commands that were run as checks.
    pub checks: Vec<Vec<String>>,
}

/// Whether the agent works in these trees at all. Its tools may run in a sandbox, or in a submodule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Sight {
    #[default]
    Assumed,
    /// A line said that it would write a file, and did not. Nothing else has shown.
    Doubted,
    /// A change of the agent's has shown.
    Shown,
    /// An edit tool's change has not.
    Lost,
}

impl Journal {
    /// The place of the work tree at `root`, which is watched from now on.
    pub fn tree_at(&mut self, root: PathBuf) -> usize {
        self.trees.iter().position(|tree| tree.root == root).unwrap_or_else(|| {
            self.trees.push(WorkTree::new(root));
            self.trees.len() - 1
        })
    }

    /// Another run has begun. What an interrupted one left undone is still owed.
    pub fn turn_to(&mut self, run: &str, now: Micros) {
        if self.has_finished || self.selection.depth == Depth::Names {
            (self.settled, self.sight) = (now, Sight::default());
        }
        let open = self.trees.iter_mut().flat_map(|tree| tree.offences.open.values_mut().flatten());
        let carried = open.filter(|open| open.owed_by == self.run && !self.has_finished && !self.is_handed_back);
        carried.for_each(|open| run.clone_into(&mut open.owed_by));
        (self.run, self.has_finished, self.is_handed_back, self.has_lingerer) = (run.to_owned(), false, false, false);
        self.windows.clear();
        self.trees.iter_mut().for_each(|tree| tree.unsure.clear());
    }

    /// The calls that the other conversations in the repository have made lately.
    pub fn windows_beside(store: &Store) -> Vec<Window> {
        let others =
            store.folder.parent().into_iter().flat_map(Store::all).filter(|other| other.folder != store.folder);
        let recent = others.filter(|other| other.age().is_some_and(|age| age.as_micros() < EDITS_KEPT_FOR.into()));
        recent.filter_map(|other| other.load::<Self>(JOURNAL).ok()).flat_map(|journal| journal.windows).collect()
    }

    /// Whether so many calls have gone by unseen that the whole trees must be looked at.
    pub fn is_overdue(&self) -> bool {
        let looked = self.trees.iter().map(|tree| tree.whole_at).filter(|at| *at > 0).min();
        let unseen = self.windows.iter().filter(|window| window.to > looked).count();
        self.selection.depth > Depth::Names && unseen > MOST_WINDOWS
    }

    pub fn is_in_a_call(&self) -> bool {
        self.windows.iter().any(|window| window.runs_a_program && window.to.is_none())
    }

    /// Forgets the calls that can explain no more changes, and the oldest if there are too many.
    pub fn prune(&mut self, now: Micros) {
        let looked = self.trees.iter().map(|tree| tree.whole_at.min(tree.protected_at)).min().unwrap_or_default();
        let is_recent = |window: &Window, to| !window.files.is_empty() && to + EDITS_KEPT_FOR > now;
        self.windows.retain(|window| window.to.is_none_or(|to| to > looked || is_recent(window, to)));
        self.windows.drain(..self.windows.len().saturating_sub(2 * MOST_WINDOWS));
    }
}
