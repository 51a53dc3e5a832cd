//! Makes a rule's patterns start at the project's root, and confines it to the package that it is written in.

use super::history::History;
use super::{Arguments, Check, Facts, Need, Ran, Rule, paths};
use crate::Call;

impl Rule {
    /// Makes it a rule of the package in this folder of the project. Its patterns then start at the project's root.
    pub fn move_into(&mut self, package: &str) {
        package.clone_into(&mut self.package);
        let Check::BuiltIn(check) = &mut self.check else { return };
        if package.is_empty() {
            return;
        }
        // These two stand for a pattern, which has to be spelled out to be moved.
        let spelled_out = match check.spec().name {
            "no_release_script_edits" => Some("writes"),
            "state_file_fresh" => Some("was_read"),
            _ => None,
        };
        if let Some(mut spelled) = spelled_out.and_then(|name| super::BuiltIn::new(name, check.arguments.clone())) {
            spelled.arguments.listed.extend(check.spec().implied.iter().map(|&path| path.to_owned()));
            *check = spelled;
        }
        let (spec, arguments) = (check.spec(), &mut check.arguments);
        package.clone_into(&mut arguments.package);
        if spec.needs(Need::Age) {
            arguments.listed.iter_mut().take(1).for_each(|file| *file = file_in(package, file));
        } else if spec.takes.paths {
            // `/etc` may be the system's folder or the package's. A check on the state counts its patterns.
            let is_both = |pattern: &str| spec.is_on_actions() && pattern.trim_start_matches('!').starts_with('/');
            let outside: Vec<_> = arguments.all().filter(|pattern| is_both(pattern)).map(str::to_owned).collect();
            let moved = arguments.all().map(|pattern| paths::moved(package, pattern));
            arguments.listed = outside.into_iter().chain(moved).collect();
        }
        for (name, pattern) in &mut arguments.named {
            if spec.names_paths(name) {
                *pattern = paths::moved(package, pattern);
            }
        }
        if spec.takes.named.contains(&"after") && arguments.values("after").next().is_none() {
            arguments.named.push(("after".to_owned(), paths::moved(package, ".")));
        }
    }

    /// Makes each pattern that spells out the project's root, as one of these `roots`, start at the root instead.
    pub fn settle_at(&mut self, roots: &[String]) {
        let Check::BuiltIn(check) = &mut self.check else { return };
        let (spec, Arguments { listed, named, .. }) = (check.spec(), &mut check.arguments);
        let named = named.iter_mut().filter(|(name, _)| spec.names_paths(name)).map(|(_, pattern)| pattern);
        // `/app/gen` may also mean the project's own `app/gen`, so a check that lists freely keeps both.
        let mut also = Vec::new();
        for pattern in listed.iter_mut().filter(|_| spec.takes.paths).chain(named) {
            let (sign, path) = pattern.split_at(usize::from(pattern.starts_with('!')));
            if let Some(rest) = roots.iter().find(|root| paths::holds(root, path)).and_then(|it| path.strip_prefix(it))
            {
                let settled = format!("{sign}.{rest}");
                also.push(std::mem::replace(pattern, settled));
            }
        }
        if spec.takes.paths && spec.is_on_actions() {
            listed.splice(..0, also);
        }
    }

    /// Whether a call is this rule's business. For a rule on the state, only what the call changes counts.
    pub(super) fn concerns(&self, call: &Call) -> bool {
        let Some(facts) = call.facts.as_deref().filter(|_| !self.package.is_empty()) else { return true };
        // A commit made anywhere takes in the package's files.
        if self.is_ahead_of_a_command() {
            return true;
        }
        let own = facts.within(&self.package);
        let is_plain_tool = facts.writes.is_empty() && facts.commands.is_empty();
        if is_plain_tool && paths::holds(&self.package, &facts.folder) {
            true
        } else if self.category.is_on_actions() {
            let has_reads = own.reads.is_some_and(|reads| !reads.is_empty());
            let has_text = own.added.is_some_and(|added| !added.is_empty()) || own.unreadable.is_some();
            facts.partial
                || has_reads
                || has_text
                || own.lost.is_some_and(|lost| !lost.is_empty())
                || !own.writes.is_empty()
                || !own.commands.is_empty()
        } else {
            !own.writes.is_empty() || (facts.writes.is_empty() && !own.commands.is_empty())
        }
    }

    /// Whether a run's state is this rule's business. One that says `after` which changes it is owed knows that itself.
    pub(super) fn concerns_run(&self, history: &History) -> bool {
        self.package.is_empty()
            || self.check.built_in().is_some_and(|check| check.arguments.values("after").next().is_some())
            || history.last_change(&[paths::moved(&self.package, ".")]).is_some()
    }
}

impl Facts {
    /// Those that concern a package: its files and the commands that run in it. What lies outside the project, or in a
    /// place that is not known, concerns it while the agent stands there.
    pub(super) fn within(&self, package: &str) -> Self {
        let stands_in_it = paths::holds(package, &self.folder);
        let is_own = |path: &str| paths::holds(package, path) || (stands_in_it && paths::is_outside(path));
        let runs_in_it = |ran: &Ran| paths::holds(package, &ran.folder) || (stands_in_it && ran.folder == "*");
        let mut own = self.clone();
        own.writes.retain(|file| is_own(&file.path));
        own.commands.retain(runs_in_it);
        own.lost.iter_mut().for_each(|lost| lost.retain(|path| is_own(path)));
        own.reads.iter_mut().for_each(|reads| reads.retain(|path| is_own(path)));
        own.added.iter_mut().for_each(|added| added.retain(|added| is_own(&added.path)));
        own.unreadable.take_if(|line| !stands_in_it && !line.contains(package));
        let only_leaves = |ran: &Ran| ran.words.first().is_some_and(|program| program == "cd" || program == "pushd");
        if own.writes.is_empty() && own.commands.iter().all(only_leaves) {
            own.dependencies.iter_mut().for_each(Vec::clear);
            (own.pushes, own.deleted, own.may_lose_more) = (Some(Vec::new()), Some(Vec::new()), false);
        }
        own
    }
}

fn file_in(package: &str, file: &str) -> String {
    if paths::is_outside(file) { file.to_owned() } else { format!("{package}/{}", file.trim_start_matches("./")) }
}
