//! The features of a result.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Step;
use super::words::{Hint, hint, is_ideograph, mix, words};
use crate::Effect;
use crate::text::hashes;

/// Only a result this short is read word by word.
const SHORT: usize = 300;
/// One of no more letters than this says little but yes or no.
const BARE: usize = 30;
const BODY: usize = 100;
/// An action's result that is longer than this is a page.
const PAGE: usize = 1000;

/// A result, boiled down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Answer {
    pub exact: u64,
    /// The same for results that differ only in clocks, durations and ids.
    pub steady: u64,
    /// The same without what it echoes of the request.
    pub gist: u64,
    pub figures: Figures,
    pub lines: u32,
    /// The host flagged it as a failure.
    pub failed: bool,
    /// It is the whole page that an action led to.
    pub is_page: bool,
    /// It says no more than that something was done, so it could be the answer to any request.
    pub is_receipt: bool,
    /// It is long enough to be more than a status.
    pub has_body: bool,
    /// It names something from the request.
    pub echoes: bool,
    /// It says that something is under way or will pass.
    pub is_pending: bool,
}

impl Answer {
    pub fn of(step: &Step) -> Self {
        let (text, made, failed) = (step.text, step.made, step.failed);
        // Each failure and each subagent has an id of its own.
        let has_loose_ids = failed || made.effect == Some(Effect::Spawn);
        let (exact, steady) = hashes(text, has_loose_ids);
        let short = if text.len() <= SHORT { text } else { "" };
        let is_echoed = |word| made.asked.has(word);
        let hints = |at| words(short).any(|word| hint(word) == Some(at));
        // "Rejected" may well be the receipt of a call that rejects.
        let is_error = failed || words(short).any(|word| hint(word) == Some(Hint::Failure) && !word.ends_with("ed"));
        let is_break = |sign: char| " \n,\"'".contains(sign) || !sign.is_ascii() && !sign.is_alphanumeric();
        let own_pieces: Vec<_> = short.split(is_break).filter(|piece| !words(piece).all(is_echoed)).collect();
        let gist = if text.len() <= SHORT { hashes(&own_pieces.join(" "), has_loose_ids).1 } else { steady };
        let own_words: BTreeSet<_> = words(short).filter(|word| !is_echoed(word)).collect();
        let length: usize =
            own_words.into_iter().flat_map(str::chars).map(|letter| if is_ideograph(letter) { 3 } else { 1 }).sum();
        let told = || words(short).filter(|word| *word != "the");
        let mut pairs = told().zip(told().skip(1).chain([""]));
        Self {
            exact,
            steady: mix(steady, failed.into()),
            gist: mix(gist, failed.into()),
            figures: Figures::of(text),
            lines: lines(text).count() as u32,
            failed,
            is_page: text.len() > PAGE && !made.is_command && made.effect == Some(Effect::Unknown),
            is_receipt: !is_error && text.len() <= SHORT && (length <= BARE || hints(Hint::Done)),
            has_body: text.len() > BODY,
            echoes: words(short).any(is_echoed),
            // A framework's "error while running the tool" or "unavailable tool" names no state that passes.
            is_pending: pairs.any(|(word, next)| hint(word) == Some(Hint::Pending) && next != "tool"),
        }
    }
}

/// The hashes of a text's lines or records, without the numbers that rank them.
pub(super) fn lines(text: &str) -> impl Iterator<Item = u64> {
    let lines = text.split(['\n', '{']).map(|line| line.trim().trim_end_matches([',', '}', ']']));
    let lines = lines.map(|line| line.trim_start_matches(char::is_numeric).strip_prefix(". ").unwrap_or(line));
    lines.filter(|line| !line.is_empty()).map(|line| xxh3_64(line.as_bytes()))
}

/// A result with its numbers and ids set apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Figures {
    /// A hash of all else, and one that does not depend on the order of the lines.
    pub frame: u64,
    pub unordered: u64,
    /// How many there are, and the sum of their digits read as numbers.
    pub count: u32,
    pub sum: u64,
}

impl Figures {
    fn of(text: &str) -> Self {
        let mut figures = Self::default();
        for line in text.as_bytes().split(|&byte| matches!(byte, b'\n' | b'{')) {
            let mut hash = 1;
            for word in line.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric()) {
                if word.iter().any(u8::is_ascii_digit) && word.is_ascii() {
                    let digits = word.iter().filter(|byte| byte.is_ascii_digit()).map(|digit| u64::from(digit - b'0'));
                    let number = digits.fold(0, |number: u64, digit| number.wrapping_mul(10).wrapping_add(digit));
                    (figures.count, figures.sum) = (figures.count + 1, figures.sum.wrapping_add(number));
                } else {
                    hash = word.iter().map(|&byte| byte.into()).fold(hash, mix);
                }
            }
            (figures.frame, figures.unordered) = (mix(figures.frame, hash), figures.unordered.wrapping_add(hash));
        }
        figures
    }
}
