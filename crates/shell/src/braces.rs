//! Brace expansion: `a{b,c}` and `{1..3}`.

use std::collections::VecDeque;

use crate::lexer::split_piece;
use crate::limits::MAX_RANGE;
use crate::marks::UNKNOWN;
use crate::shell::Shell;

impl Shell {
    /// The words, still quoted, that the braces in `word` stand for.
    pub fn expand_braces(&mut self, word: &str) -> Vec<String> {
        let mut done = Vec::new();
        let mut pending = VecDeque::from([word.to_owned()]);
        while let Some(word) = pending.pop_front() {
            let Some((before, choices, after)) = first_group(&word) else {
                done.push(word);
                continue;
            };
            for choice in choices.iter().rev() {
                if self.spend(before.len() + choice.len() + after.len()).is_none() {
                    return done;
                }
                pending.push_front([before, choice, after].concat());
            }
        }
        done
    }
}

/// The first group to close: the text before it, its choices, and the text after it.
fn first_group(word: &str) -> Option<(&str, Vec<String>, &str)> {
    // For each open brace, its own place and then those of its commas.
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut rest = word;
    while let Some(found) = rest.find(['{', ',', '}', '\\', '\'', '"', '`', '$']) {
        let at = word.len() - rest.len() + found;
        let from = rest.split_at(found).1;
        let (piece, after) = match from.strip_prefix('\\') {
            Some(escaped) => ("", escaped.strip_prefix(|_| true)?),
            None => split_piece(from).ok()?,
        };
        rest = after;
        match piece {
            "{" => open.push(vec![at]),
            "," => open.last_mut().into_iter().for_each(|cuts| cuts.push(at)),
            "}" => {
                let Some(cuts) = open.pop() else { continue };
                let ends = cuts.iter().skip(1).chain([&at]);
                let parts: Vec<_> = cuts.iter().zip(ends).filter_map(|(&cut, &end)| word.get(cut + 1..end)).collect();
                let choices = match parts.as_slice() {
                    [only] => range(only),
                    _ => Some(parts.into_iter().map(str::to_owned).collect()),
                };
                if let Some(choices) = choices {
                    return Some((word.get(..*cuts.first()?)?, choices, rest));
                }
            }
            _ => {}
        }
    }
    None
}

fn range(text: &str) -> Option<Vec<String>> {
    let (first, rest) = Some(text).filter(|text| text.len() < 64)?.split_once("..")?;
    let (last, step) = rest.split_once("..").unwrap_or((rest, "1"));
    match (first.as_bytes(), last.as_bytes()) {
        (&[from], &[to]) if from.is_ascii_alphabetic() && to.is_ascii_alphabetic() => {
            Some((from.min(to)..=from.max(to)).filter(u8::is_ascii_alphabetic).map(|b| char::from(b).into()).collect())
        }
        _ => numbers(first, last, step),
    }
}

/// The numbers from `first` to `last`, or one unknown value if they are too many.
pub fn numbers(first: &str, last: &str, step: &str) -> Option<Vec<String>> {
    let [from, to, step] = [first, last, step].map(|number| number.parse::<i32>().ok().map(i64::from));
    let (from, to, step) = (from?, to?, step?.abs().max(1));
    let steps = (to - from).abs() / step;
    if usize::try_from(steps).ok()? >= MAX_RANGE {
        return Some(vec![UNKNOWN.into()]);
    }
    let width = if first.starts_with('0') { first.len().min(20) } else { 0 };
    Some((0..=steps).map(|n| format!("{:0width$}", from + n * step * (to - from).signum())).collect())
}
