//! What a watch remembers between two events, besides its snapshots.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::selection::{Depth, Selection};
use super::version::Micros;
use super::windows::{MOST_WINDOWS, Window};
use super::work_tree::WorkTree;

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
        (self.run, self.has_finished, self.has_lingerer) = (run.to_owned(), false, false);
        self.windows.clear();
        self.trees.iter_mut().for_each(|tree| tree.unsure.clear());
    }

    pub fn is_in_a_call(&self) -> bool {
        self.windows.iter().any(|window| window.runs_a_program && window.to.is_none())
    }

    /// Forgets the calls that can explain no more changes, and the oldest if there are too many.
    pub fn prune(&mut self) {
        let looked = self.trees.iter().map(|tree| tree.whole_at.min(tree.protected_at)).min().unwrap_or_default();
        self.windows.retain(|window| window.to.is_none_or(|to| to > looked));
        self.windows.drain(..self.windows.len().saturating_sub(2 * MOST_WINDOWS));
    }
}
