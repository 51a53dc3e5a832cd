//! Words, in any script.

use crate::text::{leading, lower_case};

/// Whether a letter is of a script that puts no spaces between words.
pub(super) fn is_ideograph(letter: char) -> bool {
    matches!(letter, '\u{3040}'..='\u{9fff}')
}

/// The words of a text. Each ideograph is one.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut rest = text;
    std::iter::from_fn(move || {
        let from_word = leading(rest, |letter| !is_letter(letter)).1;
        let first = from_word.chars().next()?;
        let end = leading(from_word, |letter| is_letter(letter) && !is_ideograph(letter)).0.len();
        let word;
        (word, rest) = from_word.split_at_checked(end.max(first.len_utf8()))?;
        Some(word)
    })
}

/// The same for a word in any case of ASCII.
pub(super) fn word_hash(word: &str) -> u32 {
    (word.bytes().map(|byte| byte.to_ascii_lowercase().into()).fold(1, mix) >> 32) as u32
}

pub(super) fn mix(hash: u64, more: u64) -> u64 {
    (hash.rotate_left(23) ^ more).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// What an English word hints at. A hint can only spare a run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Hint {
    /// Something is under way.
    Pending,
    /// There is a fault that passes.
    Setback,
    /// Something was done.
    Done,
    /// Something went wrong, though the tool may not have flagged it.
    Failure,
}

#[rustfmt::skip]
pub(super) fn hint(word: &str) -> Option<Hint> {
    Some(match lower_case(word.as_bytes(), &mut [0; 16]) {
        b"running" | b"pending" | b"queued" | b"progress" | b"in_progress" | b"waiting" | b"building" | b"starting" | b"provisioning"
        | b"deploying" | b"processing" | b"still" | b"yet" | b"later" | b"connect" | b"connection" | b"sibling" | b"cancelled"
        | b"429" | b"502" | b"503" => Hint::Pending,
        b"temporarily" | b"busy" | b"refused" | b"econnrefused" | b"unavailable" => Hint::Setback,
        b"error" | b"failed" | b"denied" | b"forbidden" | b"blocked" | b"unauthorized" | b"invalid" | b"cannot"
        | b"unable" | b"unexpected" | b"exceeded" | b"required" | b"timed" | b"limited" | b"expired" | b"rejected"
        | b"declined" | b"unreachable" => Hint::Failure,
        b"expected" | b"passed" | b"undefined" => return None,
        b"ok" | b"done" | b"success" | b"successfully" | b"sent" | [_, _, _, .., b'e', b'd'] => Hint::Done,
        _ => return None,
    })
}
