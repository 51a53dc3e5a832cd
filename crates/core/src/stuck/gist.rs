//! What a request asks for, apart from how it is put.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::recent::Recent;
use crate::{Call, Effect};

/// Fields that explain a call to a person or pace it, and do not change what it asks.
const ASIDES: [&str; 11] = [
    "description",
    "explanation",
    "reason",
    "reasoning",
    "thought",
    "justification",
    "timeout",
    "timeout_ms",
    "idempotency_key",
    "request_id",
    "attempt",
];
/// A value of this many words is prose, which can be put another way.
const PROSE: usize = 4;

/// The words of a text.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

pub(super) fn word_hash(word: &str) -> u64 {
    word.bytes()
        .fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte | 0x20)).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// A set of words, small and approximate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Wording([u64; 4]);

impl Wording {
    fn add(&mut self, hash: u64) {
        if let Some(bits) = self.0.get_mut((hash >> 62) as usize) {
            *bits |= 1 << (hash >> 56 & 63);
        }
    }

    pub fn has(&self, hash: u64) -> bool {
        self.0.get((hash >> 62) as usize).is_some_and(|bits| bits >> (hash >> 56 & 63) & 1 == 1)
    }

    fn count(&self) -> u32 {
        self.0.iter().map(|bits| bits.count_ones()).sum()
    }

    /// Whether most words of the shorter are in the longer. Long texts fill the set, and must share nearly all.
    pub fn is_like(&self, other: &Self) -> bool {
        let shared: u32 = self.0.iter().zip(other.0).map(|(a, b)| (a & b).count_ones()).sum();
        let (fewer, more) = (self.count().min(other.count()), self.count().max(other.count()));
        let by_chance = fewer * more / 256;
        (shared.saturating_sub(by_chance)) * 5 >= (fewer - by_chance) * 3 && more < 200
    }
}

/// A request, boiled down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Gist {
    /// The tool, and all of the request but its asides. Spacing, punctuation and case count only in a change.
    pub(super) exact: u64,
    /// The tool, and all but the plain words of its prose: the names, numbers and addresses that it is about.
    pub(super) subject: u64,
    /// The tool, and every word but the numbers: the same for one page as for the next.
    pub(super) shape: u64,
    pub(super) wording: Wording,
}

/// A request's gist, with the last few of its words.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Asked {
    pub(super) gist: Gist,
    pub(super) tool: u64,
    pub(super) terms: String,
}

impl Asked {
    pub fn of_call(call: &Call) -> Self {
        let mut reader = Reader::new(&call.tool, call.command.is_none());
        reader.is_literal = matches!(call.effect, Effect::Write | Effect::External) || !call.writes.is_empty();
        match &*call.args {
            // The description of a thing to be made is no aside.
            Value::Object(fields) if fields.len() > 1 && (!reader.is_literal || call.command.is_some()) => {
                fields
                    .iter()
                    .filter(|(name, _)| !ASIDES.contains(&name.as_str()))
                    .for_each(|(_, value)| reader.value(value));
            }
            args => reader.value(args),
        }
        reader.finish()
    }

    pub fn of_words(text: &str) -> Self {
        let mut reader = Reader::new("", true);
        reader.text(text);
        reader.finish()
    }
}

impl Gist {
    /// Whether this asks the same thing, perhaps in other words.
    pub(super) fn restates(&self, other: &Self) -> bool {
        self.exact == other.exact || (self.subject == other.subject && self.wording.is_like(&other.wording))
    }
}

struct Reader<'a> {
    gist: Gist,
    tool: u64,
    terms: Recent<Cow<'a, str>, 12>,
    may_be_prose: bool,
    is_literal: bool,
}

impl<'a> Reader<'a> {
    fn new(tool: &str, may_be_prose: bool) -> Self {
        let tool = xxh3_64(tool.as_bytes());
        let gist = Gist { exact: tool, subject: tool, shape: tool, wording: Wording::default() };
        Self { gist, tool, terms: Recent::default(), may_be_prose, is_literal: false }
    }

    fn value(&mut self, value: &'a Value) {
        match value {
            Value::String(text) => self.text(text),
            Value::Array(items) => items.iter().for_each(|item| self.value(item)),
            Value::Object(fields) => fields.values().for_each(|field| self.value(field)),
            plain => {
                let word = plain.to_string();
                let hash = word_hash(&word);
                (self.gist.exact, self.gist.subject) = (mix(self.gist.exact, hash), mix(self.gist.subject, hash));
                self.gist.wording.add(hash);
                if plain.is_number() && word.len() > 2 {
                    self.terms.add(word.into());
                }
            }
        }
    }

    fn text(&mut self, text: &'a str) {
        if self.is_literal {
            self.gist.exact = xxh3_64_with_seed(text.as_bytes(), self.gist.exact);
        }
        let is_prose = self.may_be_prose && text.split(' ').nth(PROSE - 1).is_some();
        let mut starts_sentence = true;
        for chunk in text.split_ascii_whitespace().filter(|chunk| *chunk != "2>&1") {
            let bare = chunk.trim_matches(|c: char| !c.is_alphanumeric());
            let is_name = !starts_sentence && bare.len() > 1 && bare.starts_with(char::is_uppercase);
            let is_specific = !is_prose
                || is_name
                || bare.contains(|c: char| !c.is_ascii_alphabetic() && !matches!(c, '\'' | '’' | '-'));
            starts_sentence = chunk.ends_with(['.', ':', '!', '?']);
            for word in words(bare) {
                let hash = word_hash(word);
                self.gist.exact = mix(self.gist.exact, hash);
                self.gist.wording.add(hash);
                if is_specific {
                    self.gist.subject = mix(self.gist.subject, hash);
                }
                if !word.bytes().all(|byte| byte.is_ascii_digit()) {
                    self.gist.shape = mix(self.gist.shape, hash);
                }
                if is_specific && (3..60).contains(&word.len()) {
                    self.terms.add(word.into());
                }
            }
        }
    }

    fn finish(self) -> Asked {
        Asked { gist: self.gist, tool: self.tool, terms: self.terms.iter().flat_map(|term| [term, " "]).collect() }
    }
}

pub(super) fn mix(hash: u64, more: u64) -> u64 {
    (hash.rotate_left(23) ^ more).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
