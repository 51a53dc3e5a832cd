//! Cuts a call's facts down for the record.

use super::facts::MOST_KEPT;
use super::history::thin_files;
use super::{Changes, Facts, Ran, Rule, paths};
use crate::Excerpt;

impl Facts {
    /// Makes them fit for the record: short, and free of secrets. What `rules` name is kept first.
    pub(crate) fn trim(&mut self, rules: &[Rule]) {
        let is_named = |path: &str| rules.iter().any(|rule| paths::cover(rule.check.paths(), path, true));
        let patterns = || rules.iter().filter_map(|rule| rule.check.built_in()).flat_map(|check| check.arguments.all());
        let is_listed = |command: &Ran| patterns().any(|pattern| command.is(pattern));
        self.partial |= keep(&mut self.writes, |file| is_named(&file.path))
            | keep(&mut self.commands, is_listed)
            | self.reads.as_mut().is_some_and(|reads| keep(reads, |path| is_named(path)))
            | self.dependencies.as_mut().is_some_and(|names| keep(names, |_| false));
        for command in &mut self.commands {
            if !(command.input.is_empty() && command.environment.is_empty() || is_listed(command)) {
                (command.input, command.environment) = Default::default();
            }
            *command = command.redacted();
        }
        self.partial |= self.pushes.as_mut().is_some_and(|pushes| keep(pushes, |_| false))
            | self.deleted.as_mut().is_some_and(|deleted| keep(deleted, |_| false));
        self.folder = crate::redacted(&self.folder);
        self.lost.iter_mut().for_each(|lost| lost.truncate(MOST_KEPT));
        let pushed = self.pushes.iter_mut().flatten().flat_map(|push| push.branch.iter_mut().chain([&mut push.remote]));
        let gone = self.lost.iter_mut().chain(&mut self.deleted).flatten();
        pushed.chain(gone).for_each(|text| *text = crate::redacted(text));
        let paths = self.writes.iter_mut().map(|file| &mut file.path).chain(self.reads.iter_mut().flatten());
        for text in paths.chain(self.dependencies.iter_mut().flatten()).chain(&mut self.unreadable) {
            *text = crate::redacted(text);
        }
        self.partial_text |= self.added.as_mut().is_some_and(|added| keep(added, |_| false));
        for added in self.added.iter_mut().flatten() {
            let excerpt = Excerpt::from(added.text.as_str());
            self.partial_text |= *excerpt != *added.text;
            added.text = excerpt.to_string();
        }
    }
}

impl Changes {
    /// Makes them fit for the record: short, and free of secrets. Each set of files that `rules` ask about keeps one.
    pub fn trim(&mut self, rules: &[Rule]) {
        thin_files(&mut self.files, MOST_KEPT, rules, |path| path);
        self.undone.truncate(4 * MOST_KEPT);
        let contents = self.contents.iter_mut().flatten().flat_map(|it| {
            let parts = it.parts.iter_mut().flat_map(|part| [&mut part.folder, &mut part.changed]);
            it.changed.iter_mut().chain(&mut it.tree).chain(parts)
        });
        let offences = self.broke.iter_mut().chain(self.standing.iter_mut().flatten()).map(|it| &mut it.what);
        let names = self.files.iter_mut().chain(&mut self.undone).chain(contents);
        names.chain(offences).chain(&mut self.remarks).for_each(|text| *text = crate::redacted(text));
    }
}

/// Cuts a long list short, keeping first what `matters`. Says whether it did.
fn keep<T>(items: &mut Vec<T>, matters: impl Fn(&T) -> bool) -> bool {
    let is_long = items.len() > MOST_KEPT;
    if is_long {
        items.sort_by_cached_key(|item| !matters(item));
        items.truncate(MOST_KEPT);
    }
    is_long
}
