//! Undoes what a Markdown formatter such as Prettier does to a value that is not in backticks.
//!
//! It puts `\` before a `*` or `_`, turns a pair of `*` into `_`, turns `__x__` into `**x**`, and breaks long lines.

use crate::Invalid;
use crate::error::quoted;

/// How many bytes to either side of a mark are looked at, which keeps a huge value quick.
const NEAR: usize = 100;

/// What a value is, which tells what a `_` or a `\` in it may have been.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// Paths and other patterns, in which `*` is common.
    Patterns,
    /// Plain texts, in which `_` is.
    Texts,
    /// A line for the shell, where `\*` has a meaning of its own.
    Shell,
}

/// A check as it was written; or, if that cannot be told, an error that follows the rule's name.
pub(super) fn undo(value: &str, kind: Kind) -> Result<String, Invalid> {
    let unclear = |part: &str, was: &str| {
        let message = format!("has {}, which a formatter such as Prettier makes of {was}", quoted(part));
        Invalid::new(message, "write the check as you mean it, and put backticks around it")
    };
    let mut value = if kind == Kind::Shell { value.to_owned() } else { with_tool_names(&on_one_line(value)) };
    if let Some(part) = bold_word(&value) {
        return Err(unclear(part, &quoted(&part.replace('*', "_"))));
    }
    let marks = marks(&value, kind);
    if let Some(last) = marks.iter().skip(1).rfind(|mark| mark.may_close) {
        let paired: Vec<_> = marks.iter().filter(|mark| mark.at <= last.at).collect();
        if kind != Kind::Patterns || paired.len() % 2 == 1 || !paired.iter().all(|mark| mark.is_alone) {
            return Err(unclear(word_around(&value, last.at), "one with `*` in place of `_`"));
        }
        paired.iter().for_each(|mark| value.replace_range(mark.at..=mark.at, "*"));
    }
    if let Some(at) = leftover(&value).filter(|_| kind != Kind::Texts) {
        return Err(unclear(word_around(&value, at), "one with `*` in place of `_`"));
    }
    Ok(if kind == Kind::Shell { value } else { unescaped(&value) })
}

/// An example as it most likely was written.
pub(super) fn undo_in_example(example: &str) -> String {
    let mended = |word: &str| bold_word(word).map_or(word.to_owned(), |it| word.replace(it, &it.replace('*', "_")));
    let example = example.split(' ').map(mended).collect::<Vec<_>>().join(" ");
    undo(&example, Kind::Patterns).unwrap_or(example)
}

/// `value` with a space for each line break.
pub(super) fn on_one_line(value: &str) -> String {
    value.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}

/// `value` with `mcp__db__query` for `mcp**db**query`.
fn with_tool_names(value: &str) -> String {
    let mended = |word: &str| match word.contains("mcp**") {
        true => word.split(r"\*").map(|part| part.replace("**", "__")).collect::<Vec<_>>().join(r"\*"),
        false => word.to_owned(),
    };
    value.split(' ').map(mended).collect::<Vec<_>>().join(" ")
}

/// The first part of `value` that is like `**init**`.
fn bold_word(value: &str) -> Option<&str> {
    value.match_indices("**").find_map(|(at, _)| {
        let rest = value.get(at + 2..).filter(|rest| rest.starts_with(char::is_alphanumeric))?;
        let (word, _) = rest.split_once("**")?;
        let is_word = word.chars().all(|c| c.is_alphanumeric() || c == '_');
        value.get(at..at + word.len() + 4).filter(|_| is_word)
    })
}

/// A `_` that is not inside a word, and so may mark the start or the end of an emphasis.
struct Mark {
    at: usize,
    /// Whether nobody would end a name with it.
    may_close: bool,
    /// Whether it has no letter or other `_` beside it.
    is_alone: bool,
}

fn marks(value: &str, kind: Kind) -> Vec<Mark> {
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    let mark = |(at, _): (usize, &str)| {
        let (before, after) = (
            value.get(value.floor_char_boundary(at.saturating_sub(NEAR))..at)?,
            value.get(at + 1..value.floor_char_boundary(at + NEAR))?,
        );
        let name = before.trim_end_matches(is_in_name);
        let ends_dunder = before.ends_with('_') && before.strip_prefix(name)?.trim_end_matches('_').starts_with("__");
        let is_before_wildcard = after.trim_start_matches('\\').starts_with(['*', '?', '[', '{']);
        let is_inner = before.trim_end_matches('_').ends_with(char::is_alphanumeric)
            && after.trim_start_matches('_').starts_with(char::is_alphanumeric);
        let is_likely = kind == Kind::Patterns || before.ends_with('/') || after.starts_with(['/', '"']);
        let may_close = !after.starts_with(is_in_name) && !ends_dunder && !is_before_wildcard && is_likely;
        let is_alone = !before.ends_with(is_in_name) && !after.starts_with(is_in_name);
        (!before.ends_with('\\') && !is_inner).then_some(Mark { at, may_close, is_alone })
    };
    value.match_indices('_').filter_map(mark).collect()
}

/// Where a `_` with no partner stands for a whole name, as in `_.pem`, or is escaped at the end of one.
fn leftover(value: &str) -> Option<usize> {
    let is_left = |&at: &usize| {
        let (before, after) = (value.get(..at).unwrap_or_default(), value.get(at + 1..).unwrap_or_default());
        let ends_name = !after.starts_with(|c: char| c.is_alphanumeric() || "_\\*?[{".contains(c));
        let starts_name = before.ends_with(['"', '\'', '/', ' ']);
        (before.ends_with('\\') && ends_name) || (starts_name && after.starts_with(['.', '\\']))
    };
    value.match_indices('_').map(|(at, _)| at).find(is_left)
}

/// The argument in which byte `at` lies.
fn word_around(value: &str, at: usize) -> &str {
    let start = value.get(..at).and_then(|before| before.rfind(['"', '\''])).map_or(0, |quote| quote + 1);
    value.get(start..).and_then(|rest| rest.split(['"', '\'']).next()).unwrap_or(value)
}

/// `value` without the `\` before each `*` and `_`. One that may part two names of a Windows path stays.
fn unescaped(value: &str) -> String {
    let is_escape = |at: usize| {
        let (before, after) = (value.get(..at).unwrap_or_default(), value.get(at + 1..).unwrap_or_default());
        let goes_on = after.get(1..).is_some_and(|rest| rest.starts_with(|c: char| c.is_alphanumeric() || c == '.'));
        let parts_names = before.ends_with(char::is_alphanumeric) && (after.starts_with("**") || goes_on);
        after.starts_with(['*', '_']) && !before.ends_with('\\') && !parts_names
    };
    value.char_indices().filter(|&(at, c)| c != '\\' || !is_escape(at)).map(|(_, c)| c).collect()
}
