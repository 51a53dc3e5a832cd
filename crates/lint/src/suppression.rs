//! Comments that silence a rule: `checkrein: ignore[RULE]` and `checkrein: ignore-file[RULE]`.

use std::collections::HashSet;

use memchr::memmem;

use crate::{File, Finding};

const MARK: &str = "checkrein: ignore";

/// The rules that a file silences, each on one line or on all.
pub(crate) struct Suppressions(HashSet<(String, Option<usize>)>);

impl Suppressions {
    pub fn of(file: &File) -> Self {
        let mut silenced = HashSet::new();
        for at in memmem::find_iter(file.text().as_bytes(), MARK) {
            let line = file.line_around(at);
            let (before, after) = (file.text().get(line.start..at), file.text().get(at + MARK.len()..line.end));
            // A comment with a line to itself speaks of the next.
            let is_alone = before.is_some_and(|it| !it.contains(char::is_alphanumeric));
            let (scope, rest) = match after.unwrap_or_default().strip_prefix("-file") {
                Some(rest) => (None, rest),
                None => (Some(file.line_at(at) + usize::from(is_alone)), after.unwrap_or_default()),
            };
            let rules = rest.strip_prefix('[').and_then(|it| it.split_once(']')).map_or("", |(rules, _)| rules);
            silenced.extend(rules.split(',').map(|rule| (rule.trim().to_owned(), scope)));
        }
        Self(silenced)
    }

    pub fn cover(&self, file: &File, finding: &Finding) -> bool {
        [None, Some(file.line_at(finding.span.start))]
            .into_iter()
            .any(|scope| self.0.contains(&(finding.rule.to_owned(), scope)))
    }
}
