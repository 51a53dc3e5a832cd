//! Reads `docs/agent-rules.md` into rules, and every mistake in it into an [`Error`].
//!
//! Start at [`Sources`]. `markdown` finds the headings, `field` the lines under them, and `fields` makes a rule of those.
//! `check` and `date` read the two values that have a grammar.

mod check;
mod commands;
mod date;
mod field;
mod fields;
mod formatter;
mod markdown;
mod patterns;
mod sources;

use std::collections::HashMap;

use checkrein_core::rules::Rule;
use strsim::normalized_damerau_levenshtein as likeness;

pub use sources::{CHECKER_FILES, FILE, Sources, functions_in, is_meant, is_rule_file, join, package_of};

use crate::entry::either;
use crate::error::{Fault, quoted};
use crate::{Error, Invalid, Place};

/// What a project's rule files hold.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Parsed {
    /// The sound rules, in order.
    pub rules: Vec<Rule>,
    /// The mistakes, in order.
    pub errors: Vec<Error>,
}

impl Parsed {
    /// The rules; or the first mistake, if there is any.
    pub fn strict(self) -> Result<Vec<Rule>, Error> {
        self.errors.into_iter().next().map_or(Ok(self.rules), Err)
    }

    /// Adds what `text` holds. `file` is its path in the project, and `functions` are the project's own checks.
    pub fn add(&mut self, file: &str, text: &str, functions: &[String]) {
        const MOST_ERRORS: usize = 50;
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let text = &text.replace("\r\n", "\n").replace('\r', "\n");
        let (sections, mut faults) = markdown::sections(text);
        let mut known: HashMap<_, _> = self.rules.iter().map(|rule| rule.id.to_ascii_lowercase()).zip(0..).collect();
        for section in sections {
            let twin = known.get(&section.id.to_ascii_lowercase()).and_then(|&at: &usize| self.rules.get(at));
            match (fields::rule(&section, file, functions, &mut faults), twin) {
                (Err(fault), _) => faults.push(fault),
                (Ok(rule), twin) => {
                    faults.extend(twin.map(|Rule { place, .. }| {
                        let cure = format!("rename one; the other is at {}:{}", place.file, place.line);
                        Invalid::new(format!("two rules are named {}", quoted(&rule.id)), cure).at(section.heading)
                    }));
                    known.entry(rule.id.to_ascii_lowercase()).or_insert(self.rules.len());
                    self.rules.push(rule);
                }
            }
        }
        faults.sort_by_key(|fault| fault.span.start);
        let error = |Fault { what, span }| what.in_file(file.as_ref(), Some(Place::new(text, span)));
        self.errors.extend(faults.into_iter().take(MOST_ERRORS).map(error));
    }
}

/// The rules in one file's `text`, for a project with no checks of its own.
pub fn parse(text: &str, file: &str) -> Parsed {
    let mut parsed = Parsed::default();
    parsed.add(file, text, &[]);
    parsed
}

/// A word as it is compared: `Expires At` and `expires-at` are `expires_at`.
fn plain(word: &str) -> String {
    word.trim().to_lowercase().replace([' ', '-'], "_")
}

/// The one of `names` that `word` is most likely a slip for.
fn nearest<'a>(word: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = plain(word.get(..word.floor_char_boundary(60))?);
    let scored = names.into_iter().map(|name| (likeness(&word, name), name));
    scored.filter(|(score, _)| *score >= 0.55).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// The cure for a word that is none of `names`.
fn use_one_of(word: &str, names: &[&str]) -> String {
    format!("use {}", nearest(word, names.iter().copied()).map_or_else(|| either(names.iter().copied()), quoted))
}
