//! What each built-in check declares, and what it is shown.

use serde::{Deserialize, Serialize};

use super::history::History;
use super::{Facts, Finding, Given};
use crate::Call;

/// The arguments of a check.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Arguments {
    /// Those with no name, in order.
    pub listed: Vec<String>,
    /// Those written `name = "value"`. A name with a list of values comes once for each.
    pub named: Vec<(String, String)>,
    /// For `changes_guard`, the patterns of the files that hold the hosts' hooks. They are not written.
    pub host_files: Vec<String>,
    /// As [`Rule::package`](super::Rule::package). It is not written either.
    pub package: String,
}

/// A kind of fact that costs something to gather, so it is gathered only for a check that needs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// The files that a call reads.
    Reads,
    /// The files that the check [names](super::Check::paths), where they lie in a folder that a call changes whole.
    NamedFiles,
    /// The dependencies that a call adds.
    Dependencies,
    /// The lines that a call adds to files.
    Added,
    /// The branches that a call pushes to.
    Pushes,
    /// The uncommitted work that a call destroys.
    Losses,
    /// What a call deletes beyond the project's files.
    Deletions,
    /// The task's scope contract.
    Scope,
    /// The age of the file that the check names first.
    Age,
    /// The dead pointers of the instruction files.
    Pointers,
    /// Every file that really changes, by any route.
    Changes,
    /// The [content](super::Content) of the work tree.
    Content,
}

/// The arguments that a check takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Takes {
    /// The fewest with no name.
    pub least: usize,
    /// The most with no name.
    pub most: usize,
    /// Whether those are path patterns.
    pub paths: bool,
    /// The names of the others; `*` for any name.
    pub named: &'static [&'static str],
}

/// A built-in check.
#[derive(Debug)]
pub struct Spec {
    /// Its name in the rule file.
    pub name: &'static str,
    /// An example of its use.
    pub signature: &'static str,
    /// What it catches, or when it holds.
    pub doc: &'static str,
    /// Its arguments.
    pub takes: Takes,
    pub(super) needs: &'static [Need],
    /// The paths that it names without being told.
    pub(super) implied: &'static [&'static str],
    /// The sets of files whose changes it asks about, each as its patterns. An empty one is the whole project.
    pub(super) scopes: fn(&Arguments) -> Vec<Vec<String>>,
    pub(super) judge: Judge,
}

#[derive(Debug)]
pub(super) enum Judge {
    Action(fn(&Arguments, &Action) -> Finding),
    State(fn(&Arguments, &History, &Given) -> Finding),
}

/// All that a check may look at.
pub(super) struct Evidence<'a> {
    pub call: Option<&'a Call>,
    pub history: Option<&'a History>,
    pub given: &'a Given,
}

/// A call whose facts are known.
pub(super) struct Action<'a> {
    pub call: &'a Call,
    pub facts: &'a Facts,
    pub history: Option<&'a History>,
}

impl Action<'_> {
    /// How a finding begins, with a verb such as `changes`, or else its past tense.
    pub fn it(&self, does: &str, did: &str) -> String {
        if self.facts.is_past { format!("a call {did}") } else { format!("this call {does}") }
    }
}

impl Spec {
    pub(super) const BLANK: Self = Self {
        name: "",
        signature: "",
        doc: "",
        takes: Takes::NOTHING,
        needs: &[],
        implied: &[],
        scopes: |_| Vec::new(),
        judge: Judge::State(|_, _, _| Finding::not_judged("its check is not known")),
    };

    /// Whether it needs this kind of fact.
    pub fn needs(&self, need: Need) -> bool {
        self.needs.contains(&need)
    }

    /// Whether its argument of this `name` is a path pattern.
    pub fn names_paths(&self, name: &str) -> bool {
        matches!(name, "in" | "after" | "before_changing") && self.takes.named.contains(&name)
    }

    /// Whether it describes an action, rather than a state.
    pub fn is_on_actions(&self) -> bool {
        matches!(self.judge, Judge::Action(_))
    }
}

impl Takes {
    pub(super) const NOTHING: Self = Self { least: 0, most: 0, paths: false, named: &[] };
    pub(super) const TEXTS: Self = Self { least: 1, most: usize::MAX, ..Self::NOTHING };
    pub(super) const PATHS: Self = Self { paths: true, ..Self::TEXTS };
}

impl Arguments {
    pub(super) fn all(&self) -> impl Iterator<Item = &str> + Clone {
        self.listed.iter().map(String::as_str)
    }

    /// The values given under `name`.
    pub fn values<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> + Clone {
        self.named.iter().filter(move |(given, _)| given == name).map(|(_, value)| value.as_str())
    }
}
