//! The features of a result.

use memchr::memchr2_iter;
use serde::{Deserialize, Serialize};

use super::Step;
use super::side_effects::is_sent;
use super::words::{Hint, hint, is_ideograph, mix, words};
use crate::Effect;
use crate::text::{hashes, numbers};

/// Only a result this short is read word by word.
const SHORT: usize = 300;
/// One of no more letters than this says little but yes or no.
const BARE: usize = 30;
const BODY: usize = 100;
/// An action's result that is longer than this is a page.
const PAGE: usize = 1000;
/// Stands for the result of any send that went through.
pub(super) const SENT: u64 = 1;

/// A result, boiled down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Answer {
    pub exact: u64,
    /// The same for results that differ only in clocks, durations and ids, and for all receipts of a send.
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
        let all: Vec<_> = words(short).map(|word| (word, hint(word))).collect();
        // "Rejected" may well be the receipt of a call that rejects.
        let is_error = failed || all.iter().any(|&(word, hint)| hint == Some(Hint::Failure) && !word.ends_with("ed"));
        let is_break = |sign: char| " \n,\"'".contains(sign) || !sign.is_ascii() && !sign.is_alphanumeric();
        let own_pieces: Vec<_> = short.split(is_break).filter(|piece| !words(piece).all(is_echoed)).collect();
        let gist = if text.len() <= SHORT { hashes(&own_pieces.join(" "), has_loose_ids).1 } else { steady };
        let mut own: Vec<_> = all.iter().map(|&(word, _)| word).filter(|word| !is_echoed(word)).collect();
        let echoes = own.len() < all.len();
        own.sort_unstable();
        own.dedup();
        let length: usize = own.into_iter().flat_map(str::chars).map(|it| if is_ideograph(it) { 3 } else { 1 }).sum();
        let told = || all.iter().filter(|(word, _)| *word != "the");
        let mut pairs = told().zip(told().skip(1).chain(&[("", None)]));
        let is_done = all.iter().take_while(|it| it.0 != "not").any(|&(_, hint)| hint == Some(Hint::Done));
        Self {
            exact,
            steady: if !made.is_command && is_sent(step) { SENT } else { mix(steady, failed.into()) },
            gist: mix(gist, failed.into()),
            figures: Figures::of(text),
            lines: lines(text).count() as u32,
            failed,
            is_page: text.len() > PAGE && !made.is_command && made.effect == Some(Effect::Unknown),
            is_receipt: !is_error && text.len() <= SHORT && (length <= BARE || is_done),
            has_body: text.len() > BODY,
            echoes,
            // A framework's "error while running the tool" or "unavailable tool" names no state that passes.
            is_pending: pairs
                .any(|(&(_, hint), &(next, _))| matches!(hint, Some(Hint::Pending | Hint::Setback)) && next != "tool"),
        }
    }
}

/// A text's lines or records, without the numbers that rank them.
pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    let lines = records(text).map(|line| line.trim_ascii().trim_end_matches([',', '}', ']']));
    let lines =
        lines.map(|line| line.trim_start_matches(|it: char| it.is_ascii_digit()).strip_prefix(". ").unwrap_or(line));
    lines.filter(|line| !line.is_empty())
}

fn records(text: &str) -> impl Iterator<Item = &str> {
    let ends = memchr2_iter(b'\n', b'{', text.as_bytes()).chain([text.len()]);
    ends.scan(0, |start, end| text.get(std::mem::replace(start, end + 1)..end))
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
        let (mut figures, bytes) = (Self::default(), text.as_bytes());
        let is_in_word = |byte: &&u8| !byte.is_ascii() || byte.is_ascii_alphanumeric();
        let mut marks = memchr2_iter(b'\n', b'{', bytes).chain([bytes.len()]).peekable();
        let (mut done, mut hash) = (0, 0);
        for digit in numbers(bytes).chain([bytes.len() + 1]) {
            while let Some(end) = marks.next_if(|&end| end < digit) {
                let line = mix(letters(std::mem::take(&mut hash), bytes.get(done..end)), 1) >> 32;
                (figures.frame, figures.unordered) = (mix(figures.frame, line) >> 32, figures.unordered + line);
                done = end;
            }
            let Some((before, after)) = bytes.split_at_checked(digit).filter(|_| digit >= done) else { continue };
            let start = digit - before.iter().rev().take_while(is_in_word).count();
            let end = digit + after.iter().take_while(is_in_word).count();
            let number = bytes.get(start..end).filter(|word| word.is_ascii());
            hash = letters(hash, bytes.get(done..if number.is_some() { start } else { end }));
            done = end;
            if let Some(word) = number {
                let digits = word.iter().filter(|byte| byte.is_ascii_digit()).map(|digit| u64::from(digit - b'0'));
                let number = digits.fold(0, |number: u64, digit| number.wrapping_mul(10).wrapping_add(digit));
                (figures.count, figures.sum) = (figures.count + 1, figures.sum.wrapping_add(number));
            }
        }
        figures
    }
}

/// Adds a text's letters to `hash`, and none of its signs and spaces. It has no branch, since it sees most bytes.
fn letters(hash: u64, text: Option<&[u8]>) -> u64 {
    text.unwrap_or_default().iter().fold(hash, |hash, &byte| {
        let is_letter = !byte.is_ascii() | byte.is_ascii_alphanumeric();
        std::hint::select_unpredictable(is_letter, hash.rotate_left(7).wrapping_add(mix(0, byte.into())), hash)
    })
}
