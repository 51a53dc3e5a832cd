//! What a rule looks at.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::spec::{Action, Evidence, Judge};
use super::{Arguments, CHECKS, Facts, Finding, Need, Spec};
use crate::Call;

/// What a rule looks at. It displays as it is written in the rule file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Check {
    /// One of [`CHECKS`], which the engine works out itself.
    BuiltIn(BuiltIn),
    /// The project's own shell line. Its outcome is [given](super::Given).
    Command(String),
    /// The project's own function of this name. Its outcome is [given](super::Given).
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

    /// Whether files that it asks about lie in a folder that is not known. Those that change are seen afterwards.
    fn is_astray(&self, facts: &Facts) -> bool {
        let needs = |need| self.spec().needs(need);
        (facts.reads_astray && needs(Need::Reads) && self.spec().takes.paths)
            || (facts.removes_astray && (needs(Need::Losses) || needs(Need::Deletions)))
    }

    pub(super) fn find(&self, evidence: &Evidence) -> Finding {
        match (&self.spec().judge, evidence.call, evidence.history) {
            (Judge::Action(judge), Some(call @ Call { facts: Some(facts), .. }), history) => {
                let own = Some(&self.arguments.package).filter(|it| !it.is_empty()).map(|it| facts.within(it));
                let facts = own.as_ref().unwrap_or(facts);
                match judge(&self.arguments, &Action { call, facts, history }) {
                    Finding::Passed if facts.partial || (facts.partial_text && self.spec().needs(Need::Added)) => {
                        Finding::not_judged("only a part of a call is known")
                    }
                    Finding::Passed if self.is_astray(facts) => {
                        Finding::not_judged("a command ran in a folder that its line does not name")
                    }
                    finding => finding,
                }
            }
            (Judge::Action(_), ..) => Finding::not_recorded(),
            (Judge::State(_), Some(call @ Call { facts: Some(facts), .. }), Some(history))
                if self.arguments.values("before").next().is_some() =>
            {
                let action = Action { call, facts, history: None };
                super::checks::passed::judge_ahead(&self.arguments, history, evidence.given, &action)
            }
            (Judge::State(judge), _, Some(history)) => judge(&self.arguments, history, evidence.given),
            (Judge::State(_), _, None) => Finding::needs_a_run(),
        }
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
