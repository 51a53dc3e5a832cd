//! What a request asks for, apart from how it is put.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::words::{Wording, dates, is_filler, is_number, is_position, mix, word_hash, words};
use crate::{Call, Effect};

/// A value of this many words is prose, which can be put another way.
const PROSE: usize = 4;
/// Only this much of a value is read word by word. The rest counts as it stands.
const READ: usize = 500;
/// Less of a change is, since there every letter counts anyway.
const READ_OF_CHANGE: usize = 160;
/// About how many bytes of a request's last words are kept.
const TERMS: usize = 120;

/// Whether a field explains a call to a person or paces it, and does not change what it asks.
fn is_aside(field: &str) -> bool {
    matches!(
        field,
        "description" | "explanation" | "reason" | "reasoning" | "thought" | "justification" | "why" | "purpose"
    ) || matches!(field, "idempotency_key" | "request_id" | "attempt")
        || field.starts_with("timeout")
        || field.starts_with("yield")
}

/// A request, boiled down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    /// The tool, and all of the request but its asides. Spacing, punctuation and case count only in a change.
    pub(super) exact: u64,
    /// The tool, and all but the plain words of its prose: the names, numbers and addresses that it is about.
    pub(super) subject: u64,
    /// The tool, and every word but the numbers: the same for one page as for the next.
    pub(super) shape: u64,
    pub(super) wording: Wording,
    /// How many words went into that.
    length: u16,
    /// A hash of the dates in it.
    pub(super) days: u16,
}

/// A request's fingerprint, with the last few of its words.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Asked {
    pub(super) fingerprint: Fingerprint,
    pub(super) tool: u64,
    pub(super) terms: String,
}

impl Asked {
    pub fn of_call(call: &Call) -> Self {
        let style = match call.effect {
            _ if !call.writes.is_empty() => Style::Change,
            Effect::Write => Style::Change,
            _ if call.command.is_some() => Style::Command,
            Effect::External => Style::Message,
            _ => Style::Question,
        };
        let mut reader = Reader::new(&call.tool, style);
        match (&call.command, &*call.args) {
            (Some(command), Value::Object(fields)) => {
                reader.text(command, false);
                // Of a command's other fields, only where it runs can change what it does.
                let places = fields.iter().filter(|(name, _)| name.contains("dir") || name.contains("cwd"));
                places.for_each(|(_, place)| reader.value(place, false));
            }
            (_, Value::Object(fields)) => {
                // The description of a thing to be made is no aside.
                let has_asides = style == Style::Question && fields.keys().any(|name| !is_aside(name));
                for (name, value) in fields.iter().filter(|(name, _)| !(has_asides && is_aside(name))) {
                    reader.value(value, matches!(name.as_str(), "subject" | "title"));
                }
            }
            (_, args) => reader.value(args, false),
        }
        // The words of an edit come from its file, which is no list of things to do.
        if !call.writes.is_empty() {
            reader.asked.terms.clear();
        }
        reader.asked
    }

    pub fn of_words(text: &str) -> Self {
        let mut reader = Reader::new("", Style::Question);
        reader.text(text, true);
        reader.asked
    }
}

impl Fingerprint {
    /// Whether this has all the words of `other`, and more.
    pub(super) fn extends(&self, other: &Self) -> bool {
        self.length > other.length && other.wording.without(&self.wording).is_empty()
    }

    /// Whether this may be `other` with another item in the place of its own.
    pub(super) fn is_sibling_of(&self, other: &Self) -> bool {
        self.length == other.length
    }

    /// Whether this asks the same thing, perhaps in other words.
    pub(super) fn restates(&self, other: &Self) -> bool {
        self.exact == other.exact || (self.subject == other.subject && self.wording.is_like(&other.wording))
    }
}

/// How much of the way in which a request is put matters.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// Every letter.
    Change,
    /// Every word but a comment.
    Command,
    /// Every letter to its exact form, and only the names to its subject.
    Message,
    /// The words to its exact form, and only the names to its subject.
    Question,
}

struct Reader {
    asked: Asked,
    style: Style,
}

impl Reader {
    fn new(tool: &str, style: Style) -> Self {
        let tool = xxh3_64(tool.as_bytes());
        let fingerprint = Fingerprint { exact: tool, subject: tool, shape: tool, ..Fingerprint::default() };
        Self { asked: Asked { fingerprint, tool, terms: String::with_capacity(2 * TERMS) }, style }
    }

    fn value(&mut self, value: &Value, is_heading: bool) {
        match value {
            Value::String(text) => self.text(text, is_heading),
            Value::Array(items) => items.iter().for_each(|item| self.value(item, false)),
            Value::Object(fields) => fields.values().for_each(|field| self.value(field, false)),
            plain => {
                let text = plain.to_string();
                self.letters(text.get(..1).unwrap_or_default().trim_matches(char::is_numeric));
                self.text(&text, false);
            }
        }
    }

    fn text(&mut self, text: &str, is_heading: bool) {
        let (read, literal) = match self.style {
            Style::Change => (text.split_at(text.floor_char_boundary(READ_OF_CHANGE)).0, text),
            Style::Command if !text.contains(['\n', '"', '\'']) => (text.split(" # ").next().unwrap_or(text), ""),
            _ => text.split_at(text.floor_char_boundary(READ)),
        };
        self.letters(literal);
        for day in dates(read) {
            self.asked.fingerprint.days = (xxh3_64_with_seed(day, self.asked.fingerprint.days.into()) >> 48) as u16;
        }
        match self.style {
            Style::Message => {
                self.asked.fingerprint.exact = xxh3_64_with_seed(text.as_bytes(), self.asked.fingerprint.exact)
            }
            Style::Command => return read.split("2>&1").flat_map(words).for_each(|word| self.word(word, true)),
            Style::Change | Style::Question => {}
        }
        if self.style != Style::Change && (is_heading || read.split(' ').nth(PROSE - 1).is_some()) {
            self.prose(read);
        } else {
            words(read).for_each(|word| self.word(word, true));
        }
    }

    fn prose(&mut self, text: &str) {
        let mut last = ".";
        for chunk in text.split_ascii_whitespace() {
            let bare = chunk.trim_matches(|c: char| c.is_ascii_punctuation());
            let is_name = !last.ends_with(['.', ':', '!', '?']) && bare.starts_with(char::is_uppercase);
            let is_plain = bare.chars().all(|c| c.is_alphabetic() || matches!(c, '\'' | '’' | '-'));
            let counts_tries = is_number(bare) && ["try", "Try", "ttempt"].iter().any(|end| last.ends_with(end));
            if counts_tries || is_plain && is_filler(bare) {
                self.asked.fingerprint.exact = mix(self.asked.fingerprint.exact, word_hash(bare));
            } else {
                words(bare).for_each(|word| self.word(word, is_name || !is_plain));
            }
            last = chunk;
        }
    }

    /// Takes in text in which every letter counts.
    fn letters(&mut self, text: &str) {
        if !text.is_empty() {
            let (fingerprint, hash) = (&mut self.asked.fingerprint, xxh3_64(text.as_bytes()));
            (fingerprint.exact, fingerprint.subject) = (mix(fingerprint.exact, hash), mix(fingerprint.subject, hash));
        }
    }

    fn word(&mut self, word: &str, is_specific: bool) {
        let (Asked { fingerprint, terms, .. }, hash) = (&mut self.asked, word_hash(word));
        fingerprint.exact = mix(fingerprint.exact, hash);
        fingerprint.wording.add(hash);
        fingerprint.length = fingerprint.length.saturating_add(1);
        if is_specific {
            fingerprint.subject = mix(fingerprint.subject, hash);
        }
        if !is_position(word) {
            fingerprint.shape = mix(fingerprint.shape, hash);
        }
        if (word.len() > 2 || is_number(word)) && word.len() < TERMS / 2 {
            if terms.len() > TERMS * 3 / 2 {
                terms.drain(..terms.ceil_char_boundary(TERMS / 2));
            }
            terms.push_str(word);
            terms.push(' ');
        }
    }
}
