//! Expanded words are plain strings in which characters that Unicode reserves for internal use carry what quoting
//! decided: a `*` that globs, a `~` that is the home folder, a value that only running the line would tell.

use std::collections::BTreeMap;

use crate::search::Search;

pub const STAR: char = '\u{FDD0}';
pub const ANY: char = '\u{FDD1}';
pub const CLASS: char = '\u{FDD2}';
pub const HOME: char = '\u{FDD3}';
/// Parts the items of an array, or of `"$@"`.
pub const BREAK: char = '\u{FDD4}';
/// An unknown value with no source text. Those above it number the entries of [`Unknowns`].
pub const UNKNOWN: char = '\u{100000}';

pub fn is_unknown(c: char) -> bool {
    c >= UNKNOWN
}

pub fn is_wild(c: char) -> bool {
    matches!(c, STAR | ANY | CLASS)
}

/// The mark for an unquoted character.
pub fn wild(c: char) -> char {
    match c {
        '*' => STAR,
        '?' => ANY,
        '[' => CLASS,
        _ => c,
    }
}

/// The character that a mark was typed as.
pub fn typed(c: char) -> char {
    match c {
        STAR => '*',
        ANY => '?',
        CLASS => '[',
        HOME => '~',
        BREAK => ' ',
        _ => c,
    }
}

/// Makes a pattern of text that a program, rather than the shell, matches against names.
pub fn pattern(text: &str) -> String {
    text.chars().map(wild).collect()
}

/// The pattern for names like `name` at any depth under `folder`.
pub fn anywhere(folder: &str, name: &str) -> String {
    format!("{}/{STAR}{STAR}/{}", folder.trim_end_matches('/'), pattern(name))
}

/// The source text of each unknown value, such as `$USER`.
#[derive(Default)]
pub struct Unknowns {
    sources: Vec<String>,
    /// The marks that stand for the files that a search lists.
    searches: BTreeMap<char, Search>,
}

impl Unknowns {
    pub fn mark(&mut self, source: &str) -> char {
        self.sources.push(source.to_owned());
        u32::try_from(self.sources.len()).ok().and_then(|n| char::from_u32(u32::from(UNKNOWN) + n)).unwrap_or(UNKNOWN)
    }

    /// A mark for the files that `search` lists.
    pub fn search(&mut self, search: Search) -> char {
        let mark = self.mark("*");
        self.searches.insert(mark, search);
        mark
    }

    /// The search whose files `path` ends in, if it does.
    pub fn search_of(&self, path: &str) -> Option<&Search> {
        self.searches.get(&path.chars().next_back().filter(|&mark| mark != UNKNOWN)?)
    }

    /// The word as a person would read it. A long source is left out, since a word may repeat it many times.
    pub fn show(&self, word: &str) -> String {
        if word.is_ascii() {
            return word.to_owned();
        }
        let mut shown = String::new();
        let mut chars = word.chars().peekable();
        while let Some(c) = chars.next() {
            if is_unknown(c) {
                let index = (u32::from(c) - u32::from(UNKNOWN)).checked_sub(1);
                let source = index.and_then(|i| self.sources.get(i as usize)).filter(|source| source.len() <= 120);
                let source = source.map_or("$(…)", String::as_str);
                // `"$a"b` is not `$ab`.
                let runs_on = chars.peek().is_some_and(|&next| next.is_alphanumeric() || next == '_');
                let name = source.strip_prefix('$').filter(|name| runs_on && !name.starts_with(['(', '{']));
                let source = name.map_or_else(|| source.to_owned(), |name| format!("${{{name}}}"));
                shown.extend(source.chars().map(typed).filter(|&c| !is_unknown(c)));
            } else {
                shown.push(typed(c));
            }
        }
        shown
    }
}
