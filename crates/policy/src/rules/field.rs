//! Reads a line such as `- check: writes("a")`, in any layout that leaves no doubt.

use std::ops::Range;

use checkrein_core::rules::{CHECKS, Category, Severity};

use super::{nearest, plain};

pub(super) const KEYS: [&str; 7] = ["category", "check", "severity", "binds", "expires_at", "matches", "spares"];
/// The Markdown around a key or a value.
const MARKS: [char; 4] = ['*', '_', '`', ' '];

/// A line such as `- check: writes("a")`, with the indented lines that continue it.
pub(super) struct Field<'t> {
    pub key: String,
    pub key_at: Range<usize>,
    pub value: &'t str,
    pub at: Range<usize>,
}

/// The text after a list's bullet or number.
pub(super) fn item(line: &str) -> Option<&str> {
    let numbered = || line.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(['.', ')']);
    line.strip_prefix(['-', '*', '+'])
        .or_else(numbered)
        .filter(|rest| rest.starts_with(char::is_whitespace))
        .map(str::trim_start)
}

/// Whether a line that is no field still spells out a rule, as a table's row does.
pub(super) fn hides_a_check(line: &str) -> bool {
    let line = line.to_lowercase();
    let words: Vec<_> = line.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty()).collect();
    let is_call = |name: &str| line.contains(&format!("{name}(\"")) || line.contains(&format!("{name}()"));
    let has_category = || words.iter().any(|word| is_category(word));
    let is_laid_out = matches!(words.as_slice(), ["check", name, ..] if is_call(name))
        || ((line.starts_with('|') || (words.contains(&"category") && words.contains(&"check"))) && has_category());
    is_laid_out && CHECKS.iter().map(|spec| spec.name).chain(["command"]).any(is_call)
}

fn is_category(word: &str) -> bool {
    word == "done" || Category::ALL.iter().any(|category| category.name() == word)
}

impl<'t> Field<'t> {
    /// The field on this line, which starts at byte `at`, unless the line is prose.
    pub fn on(line: &'t str, at: usize, follows_a_field: bool) -> Option<Self> {
        let listed = item(line).and_then(|item| Self::read(item, at + line.len()));
        let loose = || {
            let is_bullet = |c: char| !c.is_alphanumeric() && !MARKS.contains(&c) && !"#<|".contains(c);
            let mut rest = line.trim_start_matches(|c: char| c == ' ' || is_bullet(c));
            rest = item(rest).unwrap_or(rest);
            Self::read(rest.strip_prefix("x] ").unwrap_or(rest), at + line.len())
        };
        let listed = listed.filter(|field| field.is_meant(follows_a_field));
        listed.or_else(|| loose().filter(|field| field.is_beyond_doubt(follows_a_field)))
    }

    /// The field in `text`, which ends at byte `end`.
    fn read(text: &'t str, end: usize) -> Option<Self> {
        let (key, value) = text.split_once([':', '：'])?;
        // In `**check:** …` the key's marks close after the colon.
        let opening =
            key.strip_suffix(key.trim_start_matches(MARKS)).filter(|_| !key.ends_with(MARKS)).unwrap_or_default();
        let (value, start) = (value.strip_prefix(opening).unwrap_or(value).trim_start(), end - text.len());
        let name = match plain(key.trim_matches(MARKS)).as_str() {
            "expires" => "expires_at".to_owned(),
            name => name.to_owned(),
        };
        Some(Self { key: name, key_at: start..start + key.len(), value, at: end - value.len()..end })
    }

    /// Whether its key is one that a rule takes.
    pub fn is_known(&self) -> bool {
        KEYS.contains(&self.key.as_str())
    }

    /// Whether an item of a list is meant as a field, rather than as prose.
    fn is_meant(&self, follows_a_field: bool) -> bool {
        let is_word = self.key.len() <= 20 && self.key.chars().all(|c| c.is_alphanumeric() || c == '_');
        is_word
            && (follows_a_field
                || nearest(&self.key, KEYS).is_some_and(|key| strsim::damerau_levenshtein(key, &self.key) <= 1))
    }

    /// Whether a line that is in no Markdown list is a field all the same, since no sentence would run so.
    fn is_beyond_doubt(&self, follows_a_field: bool) -> bool {
        let value = self.value.trim_matches(MARKS);
        let name = value.split('(').next().unwrap_or_default();
        let is_name = name.chars().all(|c| c.is_alphanumeric() || c == '_') && value.contains(['(', '_']);
        match self.key.as_str() {
            "category" if is_category(&plain(value)) => true,
            "severity" if Severity::ALL.iter().any(|severity| severity.name() == plain(value)) => true,
            "check" => is_name,
            "category" | "severity" => follows_a_field && !value.contains(' '),
            _ => follows_a_field && self.is_known(),
        }
    }

    /// Whether the next line is more of its value.
    pub fn goes_on(&self, is_indented: bool, line: &str) -> bool {
        let is_unclosed =
            self.key == "check" && self.value.contains('(') && !self.value.trim_end_matches(['`', '*']).ends_with(')');
        (is_indented && (self.value.is_empty() || self.value.starts_with("```")))
            || (is_unclosed && (is_indented || line.starts_with([')', '"', '\''])))
    }
}
