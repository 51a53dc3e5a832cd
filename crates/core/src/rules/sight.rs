//! What a rule wants seen in the work tree.

use super::checks::{changes_guard, passed};
use super::{Category, Need, Ran, Rule};
use crate::Call;

impl Rule {
    /// Whether a change that a program makes can break it.
    pub fn holds_by_any_route(&self) -> bool {
        let is_on_files = |spec: &super::Spec| spec.needs(Need::NamedFiles) || spec.needs(Need::Changes);
        self.check.spec().is_some_and(is_on_files) && !self.generators().any(|command| command == "*")
    }

    /// Whether it is the guard of checkrein's own files.
    pub fn is_guard(&self) -> bool {
        self.check.spec().is_some_and(|spec| spec.name == changes_guard::SPEC.name)
    }

    /// The patterns of the files that it protects from every program.
    pub fn protected(&self) -> Vec<&str> {
        match self.check.needs(Need::NamedFiles) && self.holds_by_any_route() {
            true if self.is_guard() => {
                self.check.paths().filter(|path| changes_guard::is_written_by_hand(path)).collect()
            }
            true => self.check.paths().collect(),
            false => Vec::new(),
        }
    }

    /// The sets of files whose changes it asks about, each as its patterns. An empty one is the whole project.
    pub fn scopes(&self) -> Vec<Vec<String>> {
        self.check.built_in().map(|check| (check.spec().scopes)(&check.arguments)).unwrap_or_default()
    }

    /// Whether it asks what the work as a whole has changed.
    pub fn asks_for_content(&self) -> bool {
        self.check.spec().map_or(self.category == Category::DefinitionOfDone, |spec| spec.needs(Need::Content))
    }

    /// Whether it asks this command to pass.
    pub fn asks_for(&self, ran: &Ran) -> bool {
        self.check.built_in().is_some_and(|check| match check.spec().name {
            name if name == passed::SPEC.name => {
                check.arguments.all().flat_map(|line| line.split("&&")).any(|command| passed::does(ran, command))
            }
            name => name == passed::TESTS_PASS.name && passed::is_test(&ran.words),
        })
    }

    /// Whether it holds a command back, in place of the run's end.
    pub fn is_ahead_of_a_command(&self) -> bool {
        self.check.needs(Need::Content) && self.values("before").next().is_some()
    }

    /// Whether this is the command that it holds back.
    pub fn holds_back(&self, ran: &Ran) -> bool {
        self.check.needs(Need::Content)
            && self.check.built_in().is_some_and(|it| passed::is_held_back(&it.arguments, ran))
    }

    /// Whether this call runs a command that may change its files.
    pub fn excepts(&self, call: &Call) -> bool {
        self.generators().any(|command| commands(call).any(|ran| ran.comes_to(command)))
    }

    /// Whether the files that it protects are made by a program, which can make them again.
    pub fn is_on_generated_files(&self) -> bool {
        self.check.needs(Need::NamedFiles) && self.generators().next().is_some()
    }

    /// The commands that may change its files.
    pub fn generators(&self) -> impl Iterator<Item = &str> {
        self.values("except_by")
    }

    fn values(&self, name: &'static str) -> impl Iterator<Item = &str> {
        self.check.built_in().into_iter().flat_map(move |check| check.arguments.values(name))
    }
}

fn commands(call: &Call) -> impl Iterator<Item = &Ran> {
    call.facts.iter().flat_map(|facts| &facts.commands)
}
