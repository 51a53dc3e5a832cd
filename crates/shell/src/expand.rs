//! Words into arguments: quotes, variables, substitutions and wildcards.

use crate::context::Context;
use crate::lexer::split_piece;
use crate::marks::{self, BREAK, CLASS, HOME};
use crate::scope::split_name;
use crate::shell::Shell;

/// Where text stands, which decides what is special in it.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// An unquoted argument, which is split and may glob.
    Argument,
    /// The right side of an assignment.
    Value,
    DoubleQuotes,
    Heredoc,
}

/// Follows a quotation, so that `""` is kept as an empty argument.
const QUOTED: char = '\u{FDD5}';

impl Shell {
    /// The arguments that one word becomes.
    pub fn arguments(&mut self, word: &str) -> Vec<String> {
        if word.bytes().all(|b| b.is_ascii() && !b"\\'\"`$(*?[{~".contains(&b)) {
            return self.spend(word.len()).map(|()| word.to_owned()).into_iter().collect();
        }
        let mut arguments = Vec::new();
        for word in self.expand_braces(word) {
            for field in self.expand(&word, Place::Argument).split(BREAK).filter(|field| !field.is_empty()) {
                let field = field.replace(QUOTED, "");
                let argument = if field.contains(']') { field } else { field.replace(CLASS, "[") };
                arguments.extend(self.spend(0).map(|()| argument));
            }
        }
        arguments
    }

    /// The value of a word that is neither split nor globbed.
    pub fn value(&mut self, word: &str) -> String {
        self.expand(word, Place::Value).replace(QUOTED, "")
    }

    /// The text of a here-document whose tag is not quoted.
    pub fn heredoc(&mut self, body: &str) -> String {
        self.expand(body, Place::Heredoc).replace(QUOTED, "")
    }

    fn expand(&mut self, word: &str, place: Place) -> String {
        let mut text = String::new();
        let mut rest = word;
        let unquoted = matches!(place, Place::Argument | Place::Value);
        if self.spend(word.len()).is_none() {
            return text;
        }
        if let Some(after) = word.strip_prefix('~').filter(|_| unquoted) {
            let (user, after) = split_name(after);
            if after.is_empty() || after.starts_with('/') {
                text.push(if user.is_empty() { HOME } else { self.unknowns.mark(&format!("~{user}")) });
                rest = after;
            }
        }
        loop {
            let mut chars = rest.chars();
            let Some(c) = chars.next() else { return text };
            let after = chars.as_str();
            rest = match (c, chars.next()) {
                ('\\', Some('\n')) => chars.as_str(),
                ('\\', Some(next)) if unquoted || "$`\\".contains(next) || (next == '"' && place != Place::Heredoc) => {
                    text.push(next);
                    chars.as_str()
                }
                ('$', Some('"')) if unquoted => after,
                ('$', Some(next)) if next.is_ascii_alphanumeric() || "_@*#?$!".contains(next) => {
                    let is_name = next.is_ascii_alphabetic() || next == '_';
                    let (name, after) = if is_name { split_name(after) } else { after.split_at(1) };
                    let value = self.scope.get(name);
                    self.push_value(&mut text, value, &format!("${name}"), place);
                    after
                }
                ('`', _) | ('$', Some('(' | '{')) => self.push_piece(&mut text, rest, place),
                ('\'' | '"', _) | ('$', Some('\'')) | ('<' | '>', Some('(')) if unquoted => {
                    self.push_piece(&mut text, rest, place)
                }
                ('?' | '*' | '+' | '@' | '!', Some('(')) if place == Place::Argument => {
                    text.push(self.unknowns.mark(rest));
                    ""
                }
                _ => {
                    text.push(if place == Place::Argument { marks::wild(c) } else { c });
                    after
                }
            };
        }
    }

    /// Expands the quotation or substitution that `source` starts with, and returns what follows it.
    fn push_piece<'a>(&mut self, text: &mut String, source: &'a str, place: Place) -> &'a str {
        let Ok((piece, rest)) = split_piece(source).map_err(|why| self.give_up(why)) else { return "" };
        let between = |opener: &str, closer: &str| piece.strip_prefix(opener)?.strip_suffix(closer);
        if let Some(inner) = between("'", "'") {
            text.extend([inner, QUOTED.encode_utf8(&mut [0; 4])]);
        } else if let Some(inner) = between("$'", "'") {
            text.push_str(&unescape(inner));
        } else if let Some(inner) = between("\"", "\"") {
            text.push_str(&self.expand(inner, Place::DoubleQuotes));
            text.extend((inner != "$@").then_some(QUOTED));
        } else if let Some(inner) = between("<(", ")").or_else(|| between(">(", ")")) {
            let output = self.substitute(inner);
            self.remember("/dev/fd/63", output.as_deref(), false);
            text.push_str("/dev/fd/63");
        } else {
            let value = if let Some(inner) = between("${", "}") {
                self.nested(|shell| shell.parameter(inner))
            } else if let Some(inner) = between("$((", "))") {
                self.nested(|shell| Some(shell.heredoc(inner))).and(None)
            } else if let Some(inner) = between("`", "`") {
                self.substitute(&inner.replace("\\`", "`"))
            } else {
                between("$(", ")").and_then(|inner| self.substitute(inner))
            };
            self.push_value(text, value, piece, place);
        }
        rest
    }

    fn push_value(&mut self, text: &mut String, value: Option<String>, source: &str, place: Place) {
        match value.filter(|value| self.spend(value.len()).is_some()) {
            Some(value) if place == Place::Argument => {
                text.extend(value.chars().map(|c| if c.is_ascii_whitespace() { BREAK } else { marks::wild(c) }));
            }
            Some(value) => text.push_str(&value),
            None => text.push(self.unknowns.mark(source)),
        }
    }

    fn substitute(&mut self, script: &str) -> Option<String> {
        let output = self.subshell(|shell| shell.script(script, Context::ASIDE))?;
        Some(output.trim_end_matches('\n').to_owned())
    }

    /// The value of `${inner}`.
    fn parameter(&mut self, inner: &str) -> Option<String> {
        let (name, operation) = if inner == "@" { (inner, "") } else { split_name(inner) };
        let value = self.scope.get(name);
        self.spend(value.as_ref().map_or(0, String::len))?;
        if matches!(operation, "" | "[@]" | "[*]") {
            return value;
        }
        if let Some(index) = operation.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            let index = self.value(index).parse().ok()?;
            return value?.split(BREAK).nth(index).map(str::to_owned);
        }
        let operators = [":-", ":=", ":?", "-", "=", "?", "%%", "%", "##", "#", ""];
        let (operator, operand) = operators.into_iter().find_map(|op| Some((op, operation.strip_prefix(op)?)))?;
        let operand = self.value(operand);
        match operator {
            ":-" | ":=" | "-" | "=" => {
                self.reading.opaque |= value.is_none(); // the environment may hold another value
                value.filter(|value| !value.is_empty()).or(Some(operand))
            }
            ":?" | "?" => value,
            _ => {
                trim(&value.filter(|value| !value.contains(marks::is_unknown))?, operator, &operand).map(str::to_owned)
            }
        }
    }
}

/// `${value%pattern}` and its kin, for a literal pattern with at most a `*` at its outer end.
fn trim<'a>(value: &'a str, operator: &str, pattern: &str) -> Option<&'a str> {
    let literal = pattern.trim_matches('*');
    let trimmed = match (operator, pattern.starts_with('*'), pattern.ends_with('*')) {
        _ if literal.contains(['*', '?', '[']) => return None,
        ("%" | "%%", false, false) => value.strip_suffix(literal),
        ("#" | "##", false, false) => value.strip_prefix(literal),
        ("%", false, true) => value.rsplit_once(literal).map(|(before, _)| before),
        ("%%", false, true) => value.split_once(literal).map(|(before, _)| before),
        ("#", true, false) => value.split_once(literal).map(|(_, after)| after),
        ("##", true, false) => value.rsplit_once(literal).map(|(_, after)| after),
        _ => return None,
    };
    Some(trimmed.unwrap_or(value))
}

/// Resolves the common backslash escapes of `$'…'`, `printf` and most languages.
pub fn unescape(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match (c == '\\').then(|| chars.next()).flatten() {
            None => plain.push(c),
            Some('n') => plain.push('\n'),
            Some('t') => plain.push('\t'),
            Some(quoted @ ('\\' | '\'' | '"')) => plain.push(quoted),
            Some(other) => plain.extend([c, other]),
        }
    }
    plain
}
