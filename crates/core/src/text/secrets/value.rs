//! Reads a value, and tells a literal from code and a password from a word.

use super::label::Label;
use super::{SHORTEST_KEY, from, is_among, is_in_name, leading, up_to};

/// What a program or a sentence has after a label, when that is no secret.
#[rustfmt::skip]
const COMMON: &[&str] = &[
    "true", "false", "null", "none", "nil", "undefined", "yes", "no", "on", "off", "str", "string", "text", "bool",
    "boolean", "int", "number", "bytes", "any", "impl", "await", "new", "required", "optional", "missing", "invalid", "expired",
    "incorrect", "empty", "not", "must", "is", "the", "a", "an", "this", "your", "if", "include", "omit", "same-origin",
    "read", "write",
];
/// With a number, these name an algorithm, a format or a platform.
#[rustfmt::skip]
const TECHNICAL: &[&str] = &[
    "sha", "md", "base", "utf", "aes", "rsa", "hs", "rs", "es", "oauth", "argon", "ed", "pbkdf", "x", "pkcs", "http",
    "tls", "tlsv", "ipv", "int", "uint", "float", "python", "chacha", "curve", "secp", "blake", "rfc", "v", "line",
];

/// How much a value looks like a secret, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Look {
    /// Words, numbers, paths and names.
    Plain,
    /// It mixes letters with digits or signs, as no word does.
    Odd,
    /// It is odd, and long.
    Generated,
}

impl Look {
    pub fn of(value: &str) -> Self {
        if value.len() < 6 || value.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') {
            return Self::Plain;
        }
        let is_place = value.contains("://")
            || value.starts_with(['/', '~', '.'])
            || value.rsplit_once('.').is_some_and(|(_, end)| end.len() < 5 && is_word(end));
        if is_place || value.contains(|c: char| c.is_whitespace() || "()[]{}<>".contains(c)) {
            return Self::Plain;
        }
        let is_uuid = value.len() == 36 && value.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
        let parts = || value.split(['-', '_', '.', '/', ':', ',', '=']);
        if is_uuid || value.len() >= SHORTEST_KEY && parts().any(|part| part.len() >= 12 && is_odd(part)) {
            return Self::Generated;
        }
        let mixed: usize = parts().filter(|part| is_odd(part)).map(str::len).sum();
        if mixed >= 6 && mixed * 3 >= value.len() { Self::Odd } else { Self::Plain }
    }
}

fn is_odd(part: &str) -> bool {
    let has_sign = part.trim_end_matches(['!', '?']).contains(['!', '@', '#', '$', '%', '^', '&', '*', '+']);
    let (name, rest) = leading(part, |c| c.is_ascii_alphabetic());
    let (number, unit) = leading(rest, |c| c.is_ascii_digit());
    let is_measure = (name.is_empty() || is_among(name, TECHNICAL)) && unit.len() <= 3;
    let is_scrambled =
        || part.len() >= 12 && part.matches(char::is_uppercase).count() * 3 > part.len() && !is_constant(part);
    part.contains(char::is_alphabetic)
        && (has_sign
            || !is_measure && part.contains(|c: char| c.is_ascii_digit())
            || number.is_empty() && is_scrambled())
}

/// Whether it is made as a generated passphrase is, of words and short scraps: `Tq7-mango-91`.
pub(super) fn is_composed(value: &str) -> bool {
    let is_plain = value.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    is_plain && value.len() >= 8 && value.contains(char::is_uppercase) && value.split('-').any(is_odd)
}

pub(super) fn is_word(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphabetic())
}

pub(super) fn is_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether it is written as the name of an environment variable.
pub(super) fn is_constant(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_uppercase())
        && text.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}

/// What is between the quotes that `text` starts with, and what follows them. They may be escaped, or have a prefix.
pub(super) fn quoted(text: &str) -> Option<(&str, &str)> {
    let opened = text.strip_prefix(['b', 'r', 'u', 'f', 'N', '@', '$']).unwrap_or(text);
    let (escapes, opened) = leading(opened, |c| c == '\\');
    let quote = opened.chars().next().filter(|c| matches!(c, '"' | '\'' | '`' | '“' | '‘'))?;
    if let Some(body) = opened.strip_prefix(r#"""""#) {
        return Some(body.split_once(r#"""""#).unwrap_or((body, from(body, body.len()))));
    }
    let body = from(opened, quote.len_utf8());
    let ends = |&(at, c): &(usize, char)| {
        let is_escaped = escapes.is_empty() && up_to(body, at).ends_with('\\');
        c == '\n' || c == quote && !is_escaped || !quote.is_ascii() && matches!(c, '”' | '’')
    };
    let (inside, rest) = body.split_at(body.char_indices().find(ends).map_or(body.len(), |(at, _)| at));
    Some((inside.trim_end_matches('\\'), rest.strip_prefix([quote, '”', '’']).unwrap_or(rest)))
}

/// The word without quotes that `text` starts with, less the signs of what surrounds it.
pub(super) fn bare(text: &str) -> &str {
    let ends = |&(at, c): &(usize, char)| {
        let rest = from(text, at + 1);
        match c {
            '"' | '\'' | '`' => up_to(text, at).ends_with(['(', '[']) || !rest.starts_with(char::is_alphanumeric),
            ';' | '&' => at > 0 && (rest.starts_with([' ', '&']) || leading(rest, is_in_name).1.starts_with('=')),
            '<' => rest.starts_with('/'),
            '\\' => rest.starts_with(['n', 'r', '"']),
            _ => c.is_whitespace(),
        }
    };
    let word = up_to(text, text.char_indices().find(ends).map_or(text.len(), |(at, _)| at));
    let word = word.trim_end_matches([',', ';', '.']);
    if word.contains(['(', '[', '{']) { word } else { word.trim_end_matches([')', ']', '}', ':']) }
}

/// The literal that `text` starts with, in quotes or not.
pub(super) fn word(text: &str) -> Option<&str> {
    literal(quoted(text).map_or_else(|| bare(text), |(inside, _)| inside))
}

/// `value`, unless it only stands for one. A command within it is not part of it: a person must see what will run.
pub(super) fn literal(value: &str) -> Option<&str> {
    let value = up_to(value, value.as_bytes().array_windows().position(|two| two == b"$(").unwrap_or(value.len()));
    if let Some(variable) = value.strip_prefix("${") {
        let default = leading(variable, |c| c.is_ascii_alphanumeric() || matches!(c, '_' | '.')).1;
        let default = [":-", ":=", "-", ":"].iter().find_map(|sign| default.strip_prefix(sign))?;
        return literal(default.strip_suffix('}')?).filter(|default| !default.starts_with(['?', '+']));
    }
    let is_variable = value.strip_prefix('$').is_some_and(|name| is_constant(name) || names_a_secret(name));
    let is_blank =
        [('<', '>'), ('{', '}'), ('%', '%')].iter().any(|&(a, z)| value.starts_with(a) && value.ends_with(z));
    let is_empty = !value.contains(char::is_alphanumeric)
        || value.ends_with("%s")
        || value.ends_with(" {}")
        || value.starts_with("[secret");
    (!is_variable && !is_blank && !is_empty && !is_among(value, COMMON)).then_some(value)
}

/// Whether `word`, which has no quotes and is followed by `after`, is an expression or a type.
pub(super) fn is_code(word: &str, after: &str) -> bool {
    let (path, rest) = leading(word.trim_start_matches(['&', '*', '!']), |c| is_in_name(c) || ".:$?".contains(c));
    let is_named = Look::of(path) == Look::Plain || path.contains(['.', '_', ':']);
    let opens = rest.starts_with(['(', '[', '<', '{']) && (is_named || rest.ends_with(['(', ')', '[', ']']));
    let is_reference = word.starts_with('&') || path.contains('.') || after.starts_with([',', ')', ';', '}']);
    let is_passed_on = rest.is_empty() && is_reference && names_a_secret(path);
    opens || is_passed_on || is_among(path, COMMON) && rest.is_empty()
}

fn names_a_secret(name: &str) -> bool {
    Look::of(name) == Look::Plain && Label::of_field(name).is_some()
}
