//! What a rule looks at, and what it finds.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::history::History;
use super::{CHECKS, Facts, Given};
use crate::Call;

/// What a rule looks at. It displays as it is written in the rule file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Check {
    /// One of [`CHECKS`], which the engine works out itself.
    BuiltIn(BuiltIn),
    /// The project's own shell line. Its outcome is [given](Given).
    Command(String),
    /// The project's own function of this name. Its outcome is [given](Given).
    Function(String),
}

/// A built-in check with its arguments.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BuiltIn {
    /// Its place in [`CHECKS`].
    index: usize,
    /// What it is called with.
    pub arguments: Arguments,
}

/// The arguments of a check.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Arguments {
    /// Those with no name, in order.
    pub listed: Vec<String>,
    /// Those written `name = "value"`. A name with a list of values comes once for each.
    pub named: Vec<(String, String)>,
    /// For `changes_guard`, the patterns of the files that hold the hosts' hooks. They are not written.
    pub host_files: Vec<String>,
}

/// How a call or a run stands with one rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    /// It keeps to the rule.
    Passed,
    /// It does not, in this way.
    Failed(String),
    /// It cannot be told, for this reason.
    NotJudged(String),
}

/// A kind of fact that costs something to gather, so it is gathered only for a check that needs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// The files that a call reads.
    Reads,
    /// The files that the check [names](Check::paths), where they lie in a folder that a call changes whole.
    NamedFiles,
    /// The dependencies that a call adds.
    Dependencies,
    /// The lines that a call adds to files.
    Added,
    /// The task's scope contract.
    Scope,
    /// The age of the file that the check names first.
    Age,
    /// The dead pointers of the instruction files.
    Pointers,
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

impl Check {
    /// Its line in [`CHECKS`], unless it is the project's own.
    pub fn spec(&self) -> Option<&'static Spec> {
        self.built_in().map(BuiltIn::spec)
    }

    /// It with its arguments, unless it is the project's own.
    pub fn built_in(&self) -> Option<&BuiltIn> {
        if let Self::BuiltIn(check) = self { Some(check) } else { None }
    }

    /// Whether it needs this kind of fact. The project's own checks are shown what a call reads and depends on.
    pub fn needs(&self, need: Need) -> bool {
        self.spec().map_or(matches!(need, Need::Reads | Need::Dependencies), |spec| spec.needs(need))
    }

    /// The path patterns that it names.
    pub fn paths(&self) -> impl Iterator<Item = &str> + Clone {
        self.built_in().into_iter().flat_map(|check| {
            let listed = check.arguments.all().filter(|_| check.spec().takes.paths);
            check
                .spec()
                .implied
                .iter()
                .copied()
                .chain(check.arguments.host_files.iter().map(String::as_str))
                .chain(listed)
        })
    }
}

impl BuiltIn {
    /// The check of this name, if there is one.
    pub fn new(name: &str, arguments: Arguments) -> Option<Self> {
        Some(Self { index: CHECKS.iter().position(|spec| spec.name == name)?, arguments })
    }

    /// Its line in [`CHECKS`].
    pub fn spec(&self) -> &'static Spec {
        CHECKS.get(self.index).unwrap_or(&Spec::BLANK)
    }

    pub(super) fn find(&self, evidence: &Evidence) -> Finding {
        match (&self.spec().judge, evidence.call, evidence.history) {
            (Judge::Action(judge), Some(call @ Call { facts: Some(facts), .. }), history) => {
                match judge(&self.arguments, &Action { call, facts, history }) {
                    Finding::Passed if facts.is_cut(self.spec()) => {
                        Finding::not_judged("only a part of a call is known")
                    }
                    finding => finding,
                }
            }
            (Judge::Action(_), ..) => Finding::not_recorded(),
            (Judge::State(judge), _, Some(history)) => judge(&self.arguments, history, evidence.given),
            (Judge::State(_), _, None) => Finding::needs_a_run(),
        }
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
        judge: Judge::State(|_, _, _| Finding::not_judged("its check is not known")),
    };

    /// Whether it needs this kind of fact.
    pub fn needs(&self, need: Need) -> bool {
        self.needs.contains(&need)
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

/// Whether the rule holds, with no word on what is wrong.
impl From<bool> for Finding {
    fn from(holds: bool) -> Self {
        if holds { Self::Passed } else { Self::Failed(String::new()) }
    }
}

impl Finding {
    /// Failed in this way, if there is one.
    pub(super) fn of(fault: Option<String>) -> Self {
        fault.map_or(Self::Passed, Self::Failed)
    }

    pub(super) fn not_judged(why: &str) -> Self {
        Self::NotJudged(why.to_owned())
    }

    pub(super) fn not_recorded() -> Self {
        Self::not_judged("the facts that it needs were not recorded")
    }

    pub(super) fn needs_a_run() -> Self {
        Self::not_judged("it takes a run to tell")
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        match self {
            Self::Function(name) => f.write_str(name),
            Self::Command(line) => write!(f, "command({})", quoted(line)),
            Self::BuiltIn(check) => {
                let named = check.arguments.named.iter().map(|(name, value)| format!("{name} = {}", quoted(value)));
                let arguments: Vec<_> = check.arguments.all().map(quoted).chain(named).collect();
                write!(f, "{}({})", check.spec().name, arguments.join(", "))
            }
        }
    }
}
