//! Finds a text inside a command, such as `DROP TABLE` in `psql -c`.

use super::Invocation;
use crate::args::among;
use crate::marks::STAR;

/// The words that a statement to a database starts with.
const STATEMENTS: [&str; 11] =
    ["drop", "truncate", "delete", "alter", "update", "insert", "create", "grant", "revoke", "flushall", "flushdb"];

/// Whether `text` starts as a statement to a database does.
pub fn is_statement(text: &str) -> bool {
    let first = text.split([' ', STAR]).find(|word| !word.is_empty()).unwrap_or_default();
    STATEMENTS.iter().any(|verb| verb.eq_ignore_ascii_case(first))
}

/// Whether all of `word` fits `pattern`, in which a [`STAR`] stands for any text.
pub fn fits(pattern: &str, word: &str) -> bool {
    let Some((head, rest)) = pattern.split_once(STAR) else { return pattern == word };
    let (middle, tail) = rest.rsplit_once(STAR).unwrap_or(("", rest));
    let inner = word.strip_prefix(head).and_then(|word| word.strip_suffix(tail));
    inner.and_then(|inner| middle.split(STAR).try_fold(inner, |rest, piece| Some(rest.split_once(piece)?.1))).is_some()
}

/// Whether `passage` has `text` in it as whole words, whatever their case and spacing.
pub fn holds(passage: &str, text: &str) -> bool {
    let folded = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    let (passage, text, is_sql) = (folded(passage), folded(text), is_statement(text));
    // Neither `truncate.sql` nor `truncate(x)` is a statement.
    let is_name = |c: char| c.is_alphanumeric() || c == '_' || (is_sql && "./(-".contains(c));
    let last = text.matches(STAR).count();
    let found = text.split(STAR).enumerate().try_fold(passage.as_str(), |rest, (index, piece)| {
        let mut places =
            rest.match_indices(piece).filter_map(|(at, _)| rest.get(..at).zip(rest.get(at + piece.len()..)));
        let is_whole = |(before, after): &(&str, &str)| {
            let joins_before = index == 0 && piece.starts_with(is_name) && before.ends_with(|c| c != '(' && is_name(c));
            !(joins_before || (index == last && piece.ends_with(is_name) && after.starts_with(is_name)))
        };
        places.find(is_whole).map(|(_, after)| after)
    });
    found.is_some()
}

/// The parts of a command in which a text is sought. If it `is_sql`, they are its statements.
pub fn passages(command: Invocation<'_>, is_sql: bool) -> Vec<String> {
    let arguments = command.words.get(1..).unwrap_or_default();
    if !is_sql {
        return vec![arguments.join(" "), command.input.to_owned()];
    }
    let (quoted, bare): (Vec<_>, Vec<_>) =
        arguments.iter().map(String::as_str).partition(|word| word.contains(char::is_whitespace));
    let scripts = quoted.into_iter().chain([command.input]).map(code).chain([bare.join(" ")]);
    scripts.flat_map(|script| script.split(';').map(str::to_owned).collect::<Vec<_>>()).collect()
}

/// SQL without its comments, and without the strings that it does not execute.
fn code(mut sql: &str) -> String {
    let mut code = String::new();
    while let Some(at) = sql.find(['\'', '-', '/']) {
        let (before, rest) = sql.split_at(at);
        code.push_str(before);
        let is_executed = || {
            let word = before.trim_end_matches([' ', '\n', '(']).rsplit([' ', '\n']).next().unwrap_or_default();
            among(&word.to_ascii_lowercase(), "execute exec format")
        };
        let mut asides = [("'", "'"), ("-- ", "\n"), ("/*", "*/")].into_iter();
        sql = match asides.find_map(|(open, close)| Some((rest.strip_prefix(open)?, close))) {
            Some((inside, close)) => {
                let (inside, after) = inside.split_once(close).unwrap_or((inside, ""));
                code.extend([" ", if close == "'" && is_executed() { inside } else { "" }, " "]);
                after
            }
            None => {
                let (sign, after) = rest.split_at(1);
                code.push_str(sign);
                after
            }
        };
    }
    code + sql
}
