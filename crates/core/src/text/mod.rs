//! Outside text as the engine holds it: short, and free of secrets.
//!
//! The engine sees no more than the record keeps, which is why a replay gives the same verdicts.

mod args;
mod display;
mod noise;
mod scan;
mod secrets;

use std::borrow::Cow;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

pub use args::Args;
pub use display::{one_line, printable, shell_word};
pub(crate) use noise::hashes;
pub use noise::steady_hash;
pub(crate) use scan::numbers;

/// Text up to this many bytes is kept whole.
const WHOLE: usize = 2400;
/// Longer text keeps about this much of each end.
const END: usize = 1000;
/// A cut is made this far inside what was searched for secrets, so that it never parts one from its label.
const MARGIN: usize = secrets::REACH;

/// Ends the hash that stands for a text's middle.
const CUT: &str = "…]\n";

/// A text with its secrets redacted and, if it is long, its middle replaced by a hash.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt(String);

impl From<&str> for Excerpt {
    fn from(text: &str) -> Self {
        if text.len() <= WHOLE {
            return Self(secrets::redact(text).into_owned());
        }
        let head = secrets::redact(text.split_at(text.floor_char_boundary(END + MARGIN)).0);
        let tail = secrets::redact(text.split_at(text.floor_char_boundary(text.len() - END - MARGIN)).1);
        let is_verbatim = matches!((&head, &tail), (Cow::Borrowed(_), Cow::Borrowed(_)));
        let head = head.split_at(head.floor_char_boundary(head.len().saturating_sub(MARGIN))).0;
        let tail = tail.split_at(tail.ceil_char_boundary(MARGIN)).1;
        // Whole lines where there are any; else whole words, so that no piece of a key is left.
        let head = head.rsplit_once('\n').or_else(|| head.rsplit_once(is_break)).map_or("", |(whole, _)| whole);
        let tail = tail.split_once('\n').filter(|(_, rest)| !rest.is_empty()).or_else(|| tail.split_once(is_break));
        let tail = tail.map_or("", |(_, whole)| whole);
        let left_out = text.get(head.len()..text.len().saturating_sub(tail.len())).filter(|_| is_verbatim);
        let hash = steady_hash(left_out.unwrap_or(text), false).to_le_bytes();
        // In letters, which are never taken for noise.
        let hash: String = hash.iter().map(|byte| char::from(b'g' + byte % 20)).collect();
        Self([head, "\n[…", &hash, CUT, tail].concat())
    }
}

impl Excerpt {
    /// Whether `excerpt` lacks the middle of its text.
    pub fn is_cut(excerpt: &str) -> bool {
        excerpt.contains(CUT)
    }

    /// Whether `text` is its own excerpt.
    pub(crate) fn keeps(text: &str) -> bool {
        text.len() <= WHOLE && secrets::redact(text) == text
    }
}

impl From<Excerpt> for String {
    fn from(excerpt: Excerpt) -> Self {
        excerpt.0
    }
}

/// `text` as it may be kept or shown: without its secrets and, if it is long, without its middle.
pub fn redacted(text: &str) -> String {
    Excerpt::from(text).0
}

fn is_break(c: char) -> bool {
    !c.is_ascii() || matches!(c, ' ' | ',' | '"' | '\t')
}

impl Deref for Excerpt {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// The characters at the start of `text` that fit, and the rest.
pub(crate) fn leading(text: &str, fits: impl Fn(char) -> bool) -> (&str, &str) {
    let ascii = text.bytes().take_while(|&byte| byte.is_ascii() && fits(byte.into())).count();
    let rest = text.split_at(ascii).1;
    let more = if rest.starts_with(|c: char| c.is_ascii()) { 0 } else { rest.find(|c| !fits(c)).unwrap_or(rest.len()) };
    text.split_at(ascii + more)
}

/// A word in lower case, for matching against known ones. One too long for the buffer comes out empty.
pub(crate) fn lower_case<'b>(word: &[u8], buffer: &'b mut [u8; 16]) -> &'b [u8] {
    let lower = buffer.get_mut(..word.len()).unwrap_or_default();
    lower.iter_mut().zip(word).for_each(|(lower, byte)| *lower = byte.to_ascii_lowercase());
    lower
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_texts_that_differ_only_in_the_middle_stay_different() {
        let page = |middle: &str| format!("{0}{middle}\n{0}", "a row of the table\n".repeat(200));
        let excerpt = |middle| Excerpt::from(page(middle).as_str());
        assert_eq!(excerpt("page 1"), excerpt("page 1"));
        assert_ne!(excerpt("page 1"), excerpt("page 2"));
        assert!(excerpt("page 1").len() < WHOLE);
    }

    #[test]
    fn no_cut_leaves_a_piece_of_a_secret() {
        for secret in [format!("ghp_{}", "Zq9".repeat(12)), "password = Zq9Zq9".to_owned()] {
            for before in (0..1400).step_by(3) {
                let (near, far) = ("é ".repeat(before / 3), "word ".repeat(600));
                for text in [format!("{near} {secret} {far}"), format!("{far} {secret} {near}")] {
                    assert!(!Excerpt::from(text.as_str()).contains("Zq9"), "{secret} after {before}");
                }
            }
        }
    }
}
