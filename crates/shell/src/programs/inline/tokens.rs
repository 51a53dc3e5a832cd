//! Enough of a tokenizer to tell code from strings and comments in Python, JavaScript, Ruby, Perl and PHP.

use super::Language;
use crate::expand::unescape;
use crate::marks::UNKNOWN;
use crate::scope::split_name;

/// A piece of a script.
#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    /// A name, a keyword or digits.
    Name(&'a str),
    /// A string literal. What it interpolates is [`UNKNOWN`].
    Text(String),
    /// Any other character but a blank.
    Sign(char),
}

/// Python without its comments.
pub fn python_tokens(code: &str) -> Vec<Token<'_>> {
    tokens(code, Language::Python)
}

pub fn tokens(code: &str, language: Language) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut rest = code;
    let is_javascript = language == Language::JavaScript;
    while let Some(c) = rest.chars().next() {
        let (name, after_name) = split_name(rest);
        rest = if rest.starts_with(if is_javascript { "//" } else { "#" }) {
            rest.trim_start_matches(|c| c != '\n')
        } else if is_javascript && rest.starts_with("/*") {
            rest.split_once("*/").map_or("", |(_, after)| after)
        } else if matches!(c, '\'' | '"' | '`') {
            let prefix = match tokens.last() {
                Some(&Token::Name(prefix @ ("f" | "r" | "b" | "rf" | "fr" | "rb"))) => {
                    tokens.pop().map_or("", |_| prefix)
                }
                _ => "",
            };
            let (text, after) = literal(rest, c);
            let opener = match (language, c) {
                (Language::Python, _) if prefix.contains('f') => Some("{"),
                (Language::JavaScript, '`') => Some("${"),
                (Language::Perlish, '"') => Some("#{"),
                _ => None,
            };
            let text = if prefix.contains('r') { text.to_owned() } else { unescape(text) };
            tokens.push(Token::Text(opener.map_or_else(|| text.clone(), |opener| blank_out(&text, opener))));
            after
        } else if !name.is_empty() {
            tokens.push(Token::Name(name));
            after_name
        } else {
            tokens.extend((!matches!(c, ' ' | '\t' | '\r' | '$')).then_some(Token::Sign(c)));
            rest.split_at(c.len_utf8()).1
        };
    }
    tokens
}

/// Splits off the string that `code` starts with. One left open ends with its line, since it may be a regex's quote.
fn literal(code: &str, quote: char) -> (&str, &str) {
    let triple = ["'''", "\"\"\""].into_iter().find(|triple| code.starts_with(triple));
    let (closer, body) = code.split_at(triple.map_or(1, str::len));
    let mut escaped = false;
    for (at, c) in body.char_indices() {
        let (text, rest) = body.split_at(at);
        if !escaped && let Some(after) = rest.strip_prefix(closer) {
            return (text, after);
        } else if !escaped && c == '\n' && triple.is_none() && quote != '`' {
            return (text, rest);
        }
        escaped = c == '\\' && !escaped;
    }
    (body, "")
}

fn blank_out(text: &str, opener: &str) -> String {
    let mut parts = text.split(opener);
    let mut blanked = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        blanked.push(UNKNOWN);
        blanked.push_str(part.split_once('}').map_or("", |(_, after)| after));
    }
    blanked
}
