//! One rule.

use serde::{Deserialize, Serialize};

use super::history::Watched;
use super::spec::Evidence;
use super::{Arguments, BuiltIn, Check, Finding, Given, checks};
use crate::{Call, one_line};

/// A heading in `docs/agent-rules.md`, with a category and a check.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rule {
    /// Its heading.
    pub id: String,
    /// When it is judged, and what a breach leads to.
    pub category: Category,
    /// Whether a breach is stopped, told or only recorded.
    pub severity: Severity,
    /// Whose changes it is held against in a diff.
    pub binds: Binds,
    /// What it looks at.
    pub check: Check,
    /// What it says, on one line.
    pub prose: String,
    /// The day of its review, as `2027-04-01`. It is enforced after that too.
    pub expires_at: Option<String>,
    /// Examples that it must catch.
    pub matches: Vec<String>,
    /// Examples that it must let through.
    pub spares: Vec<String>,
    /// Where its heading is.
    pub place: Place,
    /// The folder of the package that it is [confined to](Self::move_into). Empty if it binds the whole project.
    pub package: String,
}

/// Where a rule is written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The file, relative to the project if it is in there. Empty for the built-in rule.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
}

/// When a rule is judged, and what a breach leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    /// A state that must hold before the first change.
    Startup,
    /// An action that is refused.
    Forbidden,
    /// A state that must hold when the run ends.
    DefinitionOfDone,
    /// Likewise, for an agent that was unsure.
    Uncertainty,
    /// An action that a person decides on.
    Approval,
}

impl Category {
    /// All five.
    pub const ALL: [Self; 5] =
        [Self::Startup, Self::Forbidden, Self::DefinitionOfDone, Self::Uncertainty, Self::Approval];

    /// The word for it in the rule file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Startup => "startup",
            Self::Forbidden => "forbidden",
            Self::DefinitionOfDone => "definition_of_done",
            Self::Uncertainty => "uncertainty",
            Self::Approval => "approval",
        }
    }

    /// Whether its check describes an action, rather than a state.
    pub fn is_on_actions(self) -> bool {
        matches!(self, Self::Forbidden | Self::Approval)
    }
}

/// How much a breach matters, mildest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// It is recorded.
    Info,
    /// The model is told.
    Warn,
    /// It is stopped.
    #[default]
    Block,
}

impl Severity {
    /// All three.
    pub const ALL: [Self; 3] = [Self::Block, Self::Warn, Self::Info];

    /// The word for it in the rule file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Warn => "warn",
            Self::Block => "block",
        }
    }
}

/// Whose changes a rule is held against in a diff. In a run, every rule binds the agent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Binds {
    /// Agents and people.
    #[default]
    Everyone,
    /// Agents alone.
    Agents,
}

impl Binds {
    /// Both.
    pub const ALL: [Self; 2] = [Self::Everyone, Self::Agents];

    /// The word for it in the rule file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Everyone => "everyone",
            Self::Agents => "agents",
        }
    }
}

impl Rule {
    /// The id of the built-in rule that guards checkrein itself.
    pub const GUARD: &str = "checkrein/guard";
    /// The id of the built-in rule on dead pointers.
    pub const ROUTER: &str = "checkrein/router";

    /// Whether this is the id of a built-in rule.
    pub fn is_built_in(id: &str) -> bool {
        [Self::GUARD, Self::ROUTER].iter().any(|own| own.eq_ignore_ascii_case(id))
    }

    /// Adds the built-in rule that warns of dead pointers, unless one of `rules` takes its place.
    pub fn add_router(rules: &mut Vec<Self>) {
        let replaces = |rule: &Self| rule.package.is_empty() && rule.check.needs(super::Need::Pointers);
        let check = BuiltIn::new(checks::pointers_alive::SPEC.name, Arguments::default());
        if let Some(check) = check.filter(|_| !rules.iter().any(replaces)) {
            rules.push(Self {
                severity: Severity::Warn,
                prose: "The instruction files point only to what exists. Do not search for what is missing.".to_owned(),
                ..Self::new(Self::ROUTER, Category::Startup, Check::BuiltIn(check))
            });
        }
    }

    /// A `block` rule with no prose, date, examples or place.
    pub fn new(id: impl Into<String>, category: Category, check: Check) -> Self {
        Self {
            id: id.into(),
            category,
            severity: Severity::Block,
            binds: Binds::Everyone,
            check,
            prose: String::new(),
            expires_at: None,
            matches: Vec::new(),
            spares: Vec::new(),
            place: Place::default(),
            package: String::new(),
        }
    }

    /// Adds the built-in rule, which has a person approve any change to checkrein itself, unless one of `rules` takes
    /// its place, which a package's cannot. `paths` are the guard's files beyond those at the root, such as the ledger,
    /// and `host_files` those that hold the hosts' hooks.
    pub fn add_guard(rules: &mut Vec<Self>, paths: Vec<String>, host_files: Vec<String>) {
        let name = checks::changes_guard::SPEC.name;
        let mut is_replaced = false;
        for rule in rules.iter_mut().filter(|rule| rule.package.is_empty()) {
            if let Check::BuiltIn(own) = &mut rule.check
                && own.spec().name == name
            {
                own.arguments.listed.extend_from_slice(&paths);
                is_replaced = true;
            }
        }
        let arguments = Arguments { listed: paths, host_files, ..Arguments::default() };
        if let Some(check) = BuiltIn::new(name, arguments).filter(|_| !is_replaced) {
            let prose = "Only a person changes checkrein's rules, settings, hooks and records, or grants an exception.";
            rules.push(Self {
                prose: prose.to_owned(),
                ..Self::new(Self::GUARD, Category::Approval, Check::BuiltIn(check))
            });
        }
    }

    /// How one call stands with this rule, with no run around it. What takes a run is not judged.
    pub fn judge(&self, call: &Call) -> Finding {
        self.find(&Evidence { call: Some(call), history: None, given: &Given::default() })
    }

    pub(super) fn find(&self, evidence: &Evidence) -> Finding {
        let is_concerned = match (evidence.call, evidence.history) {
            (Some(call), _) => self.concerns(call),
            (None, history) => history.is_none_or(|history| self.concerns_run(history)),
        };
        match &self.check {
            _ if !is_concerned => Finding::Passed,
            Check::BuiltIn(check) => check.find(evidence),
            Check::Command(_) | Check::Function(_) => {
                let outcome = evidence.given.outcomes.iter().find(|(rule, _)| *rule == self.id);
                outcome.map_or_else(|| Finding::not_judged("its check was not run"), |(_, finding)| finding.clone())
            }
        }
    }

    /// Whether it forbids, holds or asks for calls of this tool by its name.
    pub fn names_tool(&self, tool: &str) -> bool {
        let is_on_tools =
            |it: &&BuiltIn| [checks::calls::SPEC.name, checks::called::SPEC.name].contains(&it.spec().name);
        self.check.built_in().filter(is_on_tools).is_some_and(|it| checks::calls::names_tool(&it.arguments, tool))
    }

    /// The call that it asks the agent to make, if it does.
    pub(super) fn wanted_call(&self) -> Option<&Arguments> {
        self.check
            .built_in()
            .filter(|check| check.spec().name == checks::called::SPEC.name)
            .map(|check| &check.arguments)
    }

    /// What it says; or its check, if it says nothing.
    pub fn wording(&self, width: usize) -> String {
        if self.prose.is_empty() { one_line(&self.check.to_string(), width) } else { one_line(&self.prose, width) }
    }
}

impl Watched for [Rule] {
    fn scopes(&self) -> Vec<Vec<String>> {
        let on_state = self.iter().filter(|rule| !rule.category.is_on_actions());
        on_state.flat_map(|rule| rule.check.paths().map(|path| vec![path.to_owned()]).chain(rule.scopes())).collect()
    }

    fn askers(&self, command: &super::Ran) -> Vec<usize> {
        let lines =
            self.iter().filter(|rule| rule.check.needs(super::Need::Content)).filter_map(|rule| rule.check.built_in());
        let parts = lines.flat_map(|check| check.arguments.all()).flat_map(|line| line.split("&&"));
        let test = self.iter().any(|rule| rule.asks_for(command)).then_some(usize::MAX);
        parts.enumerate().filter(|(_, part)| command.is(part)).map(|(index, _)| index).chain(test).collect()
    }

    fn met_by(&self, call: &Call) -> Vec<Arguments> {
        self.iter()
            .filter_map(|rule| rule.wanted_call().filter(|wanted| checks::calls::fits(wanted, call)))
            .cloned()
            .collect()
    }

    fn asks_what_is_known(&self) -> bool {
        self.iter().any(|rule| rule.check.spec().is_some_and(|spec| spec.name == checks::changes_unread::SPEC.name))
    }
}
