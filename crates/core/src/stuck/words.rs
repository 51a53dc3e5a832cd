//! Words, and small sets of them.

use serde::{Deserialize, Serialize};

use crate::text::lower_case;

const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

/// The words of a text. Whatever is not ASCII counts as a letter.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_letter = |byte: u8| byte.is_ascii_alphanumeric() | (byte == b'_') | !byte.is_ascii();
    let mut rest = text;
    std::iter::from_fn(move || {
        let from_word = rest.get(rest.bytes().position(is_letter)?..)?;
        let word;
        (word, rest) = from_word.split_at_checked(from_word.bytes().take_while(|&byte| is_letter(byte)).count())?;
        Some(word)
    })
}

/// The same for a word in any case.
pub(super) fn word_hash(word: &str) -> u64 {
    word.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte | 0x20)).wrapping_mul(SPREAD))
}

pub(super) fn mix(hash: u64, more: u64) -> u64 {
    (hash.rotate_left(23) ^ more).wrapping_mul(SPREAD)
}

pub(super) fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a word may only say where in a list one is: a number, a range, a cursor.
pub(super) fn is_position(word: &str) -> bool {
    word.bytes().take(if word.len() < 10 { 1 } else { word.len() }).any(|byte| byte.is_ascii_digit())
}

/// Each `2026-03-09` in a text.
pub(super) fn dates(text: &str) -> impl Iterator<Item = &[u8]> {
    let is_date = |part: &&[u8]| matches!(part, [b'1' | b'2', _, _, _, b'-', b'0' | b'1', _, b'-', b'0'..=b'3', _]);
    let dashes = memchr::memchr_iter(b'-', text.as_bytes());
    dashes.filter_map(|dash| text.as_bytes().get(dash.checked_sub(4)?..dash + 6)).filter(is_date)
}

/// Whether a word only joins, greets or insists, and so comes and goes when the same thing is said again.
#[rustfmt::skip]
pub(super) fn is_filler(word: &str) -> bool {
    matches!(
        lower_case(word.as_bytes(), &mut [0; 16]),
        b"i" | b"me" | b"we" | b"you" | b"your" | b"our" | b"it" | b"the" | b"a" | b"an" | b"this" | b"that" | b"and"
        | b"to" | b"of" | b"for" | b"as" | b"so" | b"is" | b"are" | b"am" | b"be" | b"been" | b"was" | b"has" | b"have"
        | b"will" | b"i'll" | b"going" | b"let" | b"letting" | b"know" | b"see" | b"hi" | b"hello" | b"hey" | b"thanks"
        | b"please" | b"sorry" | b"just" | b"now" | b"again" | b"once" | b"one" | b"more" | b"time" | b"try" | b"retry"
        | b"attempt" | b"quick" | b"fyi" | b"heads" | b"up" | b"note" | b"reminder" | b"following" | b"confirm"
        | b"update" | b"good" | b"news" | b"important" | b"urgent" | b"ok" | b"okay"
    )
}

/// A set of words, small and approximate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Wording([u64; 4]);

impl Wording {
    pub fn add(&mut self, hash: u64) {
        if let Some(bits) = self.0.get_mut((hash >> 62) as usize) {
            *bits |= 1 << (hash >> 56 & 63);
        }
    }

    pub fn has(&self, hash: u64) -> bool {
        self.0.get((hash >> 62) as usize).is_some_and(|bits| bits >> (hash >> 56 & 63) & 1 == 1)
    }

    pub fn without(mut self, other: &Self) -> Self {
        self.0.iter_mut().zip(other.0).for_each(|(bits, other)| *bits &= !other);
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0 == [0; 4]
    }

    fn count(&self) -> u32 {
        self.0.iter().map(|bits| bits.count_ones()).sum()
    }

    /// Whether most words of the shorter are in the longer. Long texts fill the set, and must share nearly all.
    pub fn is_like(&self, other: &Self) -> bool {
        let shared = self.count() - self.without(other).count();
        let (fewer, more) = (self.count().min(other.count()), self.count().max(other.count()));
        let by_chance = fewer * more / 256;
        shared.saturating_sub(by_chance) * 5 >= (fewer - by_chance) * 3 && more < 200
    }
}
