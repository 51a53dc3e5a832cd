//! Work that is known only by its results: a diff, or a summary of a run.

use super::history::{History, Trial};
use super::spec::Evidence;
use super::{Finding, Given, Ran, Rule, is_work, paths};
use crate::Call;

/// The checks that changed files are enough for. Any other is not judged, so none passes for want of evidence.
const ON_CHANGES: [&str; 10] = [
    "pointers_alive",
    "writes",
    "writes_outside",
    "adds_dependency",
    "adds_text",
    "changes_guard",
    "changed_together",
    "no_release_script_edits",
    "no_out_of_scope_writes",
    "new_dependency_approved",
];
/// The further checks that a [`Testimony`] answers.
const ON_TESTIMONY: [&str; 4] = ["state_file_fresh", "tests_pass", "question_noted", "opened_question_when_unsure"];

/// Work that is known only by its results.
#[derive(Clone, Debug, Default)]
pub struct Account {
    /// What was changed, as one call for each file or dependency.
    pub changes: Vec<Call>,
    /// What a summary says of the run. A diff says nothing.
    pub testimony: Option<Testimony>,
    /// The outcomes of the project's own checks.
    pub given: Given,
}

/// What a summary says of a run, besides its changes.
#[derive(Clone, Debug, Default)]
pub struct Testimony {
    /// Whether the agent read the files that `state_file_fresh` names.
    pub read_state: bool,
    /// Whether its tests, whichever they are, passed at the end.
    pub tests_passed: bool,
    /// Why it counts as unsure, if it does.
    pub doubt: Option<String>,
    /// Whether it put a question to a person.
    pub has_asked: bool,
}

impl Account {
    /// What `rule` finds: in each of the changes, or else in the work as a whole.
    pub fn findings(&self, rule: &Rule) -> Vec<(Option<&Call>, Finding)> {
        let find = |history| rule.find(&Evidence { call: None, history, given: &self.given });
        let is_elsewhere = !rule.package.is_empty() && !self.files().any(|file| paths::holds(&rule.package, file));
        let Some(spec) = rule.check.spec() else {
            return vec![(None, if is_elsewhere { Finding::Passed } else { find(None) })];
        };
        let is_testified = self.testimony.is_some() && ON_TESTIMONY.contains(&spec.name);
        if !is_testified && !ON_CHANGES.contains(&spec.name) {
            vec![(None, Finding::needs_a_run())]
        } else if spec.is_on_actions() {
            let judge = |call| match rule.judge(call) {
                Finding::Failed(_) if rule.generators().next().is_some() => {
                    Finding::not_judged("it takes a run to tell what wrote the change")
                }
                finding => finding,
            };
            self.changes.iter().map(|call| (Some(call), judge(call))).collect()
        } else {
            vec![(None, find(Some(&self.history(rule, is_testified))))]
        }
    }

    /// The files that were changed.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        let facts = self.changes.iter().filter_map(|call| call.facts.as_deref());
        facts.flat_map(|facts| &facts.writes).map(|file| file.path.as_str())
    }

    /// The history of a run that made all the changes in one edit.
    fn history(&self, rule: &Rule, is_testified: bool) -> History {
        let changed = self.files().filter(|path| is_work(path)).map(|path| (path.to_owned(), 1)).collect();
        let mut history = History::default();
        (history.edits, history.changed) = (1, changed);
        let Some(testimony) = self.testimony.as_ref().filter(|_| is_testified) else { return history };
        // A summary owes passing tests even if it lists no file.
        if history.changed.is_empty() {
            history.changed.push(("the project".to_owned(), 1));
        }
        if testimony.read_state {
            history.read.extend(rule.check.paths().map(str::to_owned));
        }
        if testimony.tests_passed {
            let ran = Ran { words: vec!["make".to_owned(), "test".to_owned()], ..Ran::default() };
            history.trials.push(Trial { ran, has_passed: Some(true), edits: 1, ..Trial::default() });
        }
        (history.doubt, history.has_asked) = (testimony.doubt.clone(), testimony.has_asked);
        history
    }
}

#[test]
fn every_check_named_here_exists() {
    for name in ON_CHANGES.iter().chain(&ON_TESTIMONY) {
        assert!(super::CHECKS.iter().any(|spec| spec.name == *name), "{name}");
    }
}

#[test]
fn a_diff_cannot_show_whether_a_generator_wrote_a_file() {
    use super::{Arguments, BuiltIn, Category, Check, Facts, Touched};
    let finding = |path: &str, named: Vec<_>| {
        let arguments = Arguments { listed: vec!["gen/".to_owned()], named, ..Arguments::default() };
        let rule = Rule::new("gen", Category::Forbidden, Check::BuiltIn(BuiltIn::new("writes", arguments).unwrap()));
        let facts = Some(Box::new(Facts { writes: vec![Touched::file(path)], ..Facts::default() }));
        Account { changes: vec![Call { facts, ..Call::default() }], ..Account::default() }.findings(&rule).remove(0).1
    };
    let generator = || vec![("except_by".to_owned(), "make gen".to_owned())];
    assert!(matches!(finding("gen/a", generator()), Finding::NotJudged(_)));
    assert!(matches!(finding("gen/a", Vec::new()), Finding::Failed(_)));
    assert_eq!(finding("src/a", generator()), Finding::Passed);
}
