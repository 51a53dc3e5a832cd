//! Values that are written as JSON or as Python, which models and frameworks mix freely.

use std::collections::BTreeMap;

use checkrein_shell::Token::{self, Name, Sign, Text};
use serde_json::Value;

use super::text::from;

const DEEPEST: usize = 32;
/// No text is built that is longer.
const LONGEST: usize = 1 << 20;
/// After this many braces that begin no object, a text is searched no further.
const MOST_FALSE_STARTS: usize = 64;

pub type Tokens<'t> = &'t [Token<'t>];
/// The names that stand for a known text, or a list of them.
pub type Known<'t> = BTreeMap<&'t str, Value>;

/// The objects in a text that are not inside one another.
pub fn objects(mut text: &str) -> Vec<Value> {
    let (mut objects, mut false_starts) = (Vec::new(), 0);
    while let Some(at) = text.find('{').filter(|_| false_starts < MOST_FALSE_STARTS) {
        let found = leading(from(text, at));
        false_starts += usize::from(found.is_none());
        text = found.as_ref().map_or(from(text, at + 1), |(_, rest)| rest);
        objects.extend(found.map(|(object, _)| object));
    }
    objects
}

/// The object or list that a text begins with, and what follows it.
pub fn leading(text: &str) -> Option<(Value, &str)> {
    let text = Some(text.trim_start()).filter(|text| text.starts_with(['{', '[']))?;
    let (source, rest) = mended(text);
    let as_python = || Some(value(&checkrein_shell::python_tokens(&source), &Known::new())?.0);
    Some((serde_json::from_str(&source).ok().or_else(as_python)?, rest))
}

/// The text up to the bracket that matches its first, with the faults mended that agents forgive: line breaks in
/// strings, and missing brackets at the end.
fn mended(text: &str) -> (String, &str) {
    let (mut source, mut closers, mut quote, mut is_escaped) = (String::new(), Vec::new(), None, false);
    for (at, c) in text.char_indices() {
        match (quote, c) {
            (Some(_), '\n') => source.push_str("\\n"),
            _ => source.push(c),
        }
        match (quote, c) {
            (Some(open), _) => quote = quote.filter(|_| is_escaped || c != open),
            (None, '"' | '\'') => quote = Some(c),
            (None, '{') => closers.push('}'),
            (None, '[') => closers.push(']'),
            (None, '}' | ']') => drop(closers.pop()),
            _ => {}
        }
        is_escaped = c == '\\' && !is_escaped;
        if closers.is_empty() {
            return (source, from(text, at + 1));
        }
    }
    source.extend(quote.into_iter().chain(closers.into_iter().rev()));
    (source, "")
}

/// The value that Python tokens begin with, and what follows it.
pub fn value<'t>(tokens: Tokens<'t>, known: &Known) -> Option<(Value, Tokens<'t>)> {
    sum(tokens, known, 0)
}

fn sum<'t>(tokens: Tokens<'t>, known: &Known, depth: usize) -> Option<(Value, Tokens<'t>)> {
    let (mut value, mut rest) = term(tokens, known, depth)?;
    while let Value::String(text) = &mut value
        && let [Sign('+'), after @ ..] | after @ [Text(_), ..] = rest
    {
        let (next, after) = term(after, known, depth).filter(|_| text.len() < LONGEST)?;
        text.push_str(next.as_str()?);
        rest = after;
    }
    Some((value, rest))
}

fn term<'t>(tokens: Tokens<'t>, known: &Known, depth: usize) -> Option<(Value, Tokens<'t>)> {
    let number = |digits: &str| serde_json::from_str(digits).ok().filter(Value::is_number);
    Some(match unbroken(tokens) {
        _ if depth > DEEPEST => return None,
        [Text(text), rest @ ..] => (text.as_str().into(), rest),
        [Name("True" | "true"), rest @ ..] => (true.into(), rest),
        [Name("False" | "false"), rest @ ..] => (false.into(), rest),
        [Name("None" | "null"), rest @ ..] => (Value::Null, rest),
        [Name(whole), Sign('.'), Name(part), rest @ ..] => (number(&format!("{whole}.{part}"))?, rest),
        [Sign('-'), rest @ ..] => {
            let (value, rest) = term(rest, known, depth + 1)?;
            (number(&format!("-{value}"))?, rest)
        }
        [Name(name), rest @ ..] => (number(name).or_else(|| known.get(name).cloned())?, rest),
        [Sign(open @ ('[' | '(' | '{')), rest @ ..] => collection(*open, rest, depth + 1)?,
        _ => return None,
    })
}

fn collection<'t>(open: char, mut tokens: Tokens<'t>, depth: usize) -> Option<(Value, Tokens<'t>)> {
    let (mut items, mut fields) = (Vec::new(), serde_json::Map::new());
    // A list of names that stand for lists could double at each line.
    let nothing = Known::new();
    loop {
        tokens = match unbroken(tokens) {
            [Sign(')'), rest @ ..] if items.len() == 1 => return Some((items.pop()?, rest)),
            [Sign(']' | ')'), rest @ ..] => return Some((items.into(), rest)),
            [Sign('}'), rest @ ..] => return Some((fields.into(), rest)),
            [Sign(','), rest @ ..] => rest,
            [key, Sign(':'), rest @ ..] if open == '{' => {
                let (value, rest) = sum(rest, &nothing, depth)?;
                match key {
                    Text(key) => fields.insert(key.clone(), value),
                    Name(key) => fields.insert((*key).to_owned(), value),
                    Sign(_) => return None,
                };
                rest
            }
            _ if open == '{' => return None,
            item => {
                let (value, rest) = sum(item, &nothing, depth)?;
                items.push(value);
                rest
            }
        };
    }
}

/// Tokens without the line breaks at their start.
pub fn unbroken(mut tokens: Tokens<'_>) -> Tokens<'_> {
    while let [Sign('\n'), rest @ ..] = tokens {
        tokens = rest;
    }
    tokens
}
