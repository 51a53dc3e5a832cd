//! Checks that are functions of the program that checkrein is part of. They are its own code, and need no trust.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use checkrein_core::redacted;
use checkrein_core::rules::{Check, Finding, Rule};
use serde_json::Value;

use super::COULD_NOT_RUN;

type Function = Arc<dyn Fn(&Value) -> Finding + Send + Sync>;

/// A program's checks, by name.
#[derive(Clone, Default)]
pub struct Functions(BTreeMap<String, Function>);

impl Functions {
    /// Adds the one that rules call `name`.
    pub fn add(&mut self, name: &str, function: impl Fn(&Value) -> Finding + Send + Sync + 'static) {
        self.0.insert(name.to_owned(), Arc::new(function));
    }

    /// What they are called.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    /// Whether the check of `rule` is one of them.
    pub fn have(&self, rule: &Rule) -> bool {
        self.of(rule).is_some()
    }

    /// The outcome of the check of `rule`, under the rule's id, if it is one of them.
    pub fn run(&self, rule: &Rule, trace: &Value) -> Option<(String, Finding)> {
        let finding = match self.of(rule)?(trace) {
            Finding::Failed(what) if what.is_empty() => Finding::Failed(format!("its check, {}, fails", rule.check)),
            Finding::Failed(what) => Finding::Failed(redacted(&what)),
            Finding::NotJudged(why) => Finding::NotJudged(format!("{COULD_NOT_RUN}: {}", redacted(&why))),
            finding => finding,
        };
        Some((rule.id.clone(), finding))
    }

    fn of(&self, rule: &Rule) -> Option<&Function> {
        if let Check::Function(name) = &rule.check { self.0.get(name) } else { None }
    }
}

impl fmt::Debug for Functions {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_set().entries(self.names()).finish()
    }
}
