//! The features of a request: what it asks for, apart from how it is put.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::words::{mix, word_hash, words};
use crate::{Call, Effect};

/// A value of this many words is prose, which can be put another way.
const PROSE: usize = 4;
/// A request with more different words than this is compared only as a whole.
const MOST_TERMS: usize = 48;
/// These fields explain a call to a person, and do not change what it asks.
const ASIDES: [&str; 7] = ["description", "explanation", "reason", "reasoning", "thought", "justification", "purpose"];

/// A request, boiled down.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Asked {
    /// Zero for words.
    pub(super) tool: u64,
    /// All of it but its asides and, where they mean nothing, its spacing and case.
    pub(super) exact: u64,
    /// The same without the numbers that say where in a text or a list to look.
    pub(super) source: u64,
    /// What it is about: all but its prose, or the files that it changes.
    pub(super) subject: u64,
    /// The hashes of its different words.
    pub(super) terms: Vec<u32>,
    /// How many pieces it has between spaces, and how many bytes.
    pub(super) pieces: u32,
    pub(super) bytes: u32,
    pub(super) has_prose: bool,
    pub(super) has_lines: bool,
    /// Its tool is one for checking on something.
    pub(super) is_check: bool,
    /// It only prints words of its own.
    pub(super) is_echo: bool,
}

impl Asked {
    pub fn of_call(call: &Call) -> Self {
        let style = match call.effect {
            _ if !call.writes.is_empty() => Style::Edit,
            _ if call.command.is_some() => Style::Command,
            Effect::Read | Effect::Spawn | Effect::Wait => Style::Question,
            _ => Style::Action,
        };
        let tool = xxh3_64(call.tool.as_bytes());
        let mut asked = Self { tool, exact: tool, source: tool, subject: tool, ..Self::default() };
        match &*call.args {
            Value::Object(fields) => {
                // The description of a thing to be made is no aside.
                let has_asides = (call.command.is_some() || style == Style::Question)
                    && fields.keys().any(|name| !ASIDES.contains(&name.as_str()));
                let asks = |name: &str| !(is_pacing(name) || has_asides && ASIDES.contains(&name));
                fields.iter().filter(|(name, _)| asks(name)).for_each(|(name, value)| asked.value(name, value, style));
            }
            args => asked.value("", args, style),
        }
        if style == Style::Edit {
            asked.subject = xxh3_64(call.writes.concat().as_bytes());
        }
        let name = call.tool.to_ascii_lowercase();
        asked.is_check = ["status", "health", "progress", "ping"].iter().any(|word| name.contains(word));
        let prints = |run: &String| matches!(run.split(' ').next(), Some("echo" | "printf" | "true" | ":"));
        asked.is_echo = call.effect == Effect::Read
            && call.command.as_ref().is_some_and(|line| !line.contains(['$', '*', '`']))
            && !call.runs.is_empty()
            && call.runs.iter().all(prints);
        asked
    }

    pub fn of_words(text: &str) -> Self {
        let mut asked = Self::default();
        asked.text("", text, Style::Question);
        asked
    }

    /// Whether `terms` has all its words.
    pub(super) fn is_short(&self) -> bool {
        self.terms.len() < MOST_TERMS
    }

    pub(super) fn has(&self, word: &str) -> bool {
        self.terms.contains(&word_hash(word))
    }

    /// Whether this is `other` with more added.
    pub(super) fn extends(&self, other: &Self) -> bool {
        self.bytes > other.bytes && self.is_short() && other.terms.iter().all(|term| self.terms.contains(term))
    }

    fn value(&mut self, name: &str, value: &Value, style: Style) {
        match value {
            Value::String(text) => self.text(name, text, style),
            Value::Array(items) => items.iter().for_each(|item| self.value(name, item, style)),
            Value::Object(fields) => fields.iter().for_each(|(name, field)| self.value(name, field, style)),
            plain => self.text(name, &plain.to_string(), style),
        }
    }

    fn text(&mut self, name: &str, text: &str, style: Style) {
        self.bytes = self.bytes.saturating_add(text.len() as u32);
        self.exact = xxh3_64_with_seed(name.as_bytes(), self.exact);
        for term in words(text).take(2 * MOST_TERMS).map(word_hash) {
            if self.is_short() && !self.terms.contains(&term) {
                self.terms.push(term);
            }
        }
        self.has_lines |= text.contains('\n');
        // In an edit and in a script of several lines, every space counts.
        if style == Style::Edit || text.contains('\n') && style != Style::Question {
            self.pieces = self.pieces.saturating_add(text.split_whitespace().count() as u32);
            return self.piece(xxh3_64(text.as_bytes()), false, true);
        }
        let is_prose =
            style != Style::Command && words(text).nth(PROSE - 1).is_some() && (text.contains(' ') || !text.is_ascii());
        self.has_prose |= is_prose;
        let is_commented = style == Style::Command && !text.contains(['"', '\'']);
        let text = text.split_once(" # ").filter(|_| is_commented).map_or(text, |(command, _)| command);
        let (mut last, mut is_window) = (name, false);
        for piece in text.split("2>&1").flat_map(|part| part.split_inclusive([' ', '\u{3000}', '\n', '?', '&'])) {
            let piece = match (style, piece.trim()) {
                (Style::Command, piece) => piece.trim_end_matches(';'),
                (Style::Question, piece) if piece.contains(char::is_alphabetic) => {
                    piece.trim_end_matches(['.', '?', '!', ','])
                }
                (_, piece) => piece,
            };
            let (label, value) = piece.split_once('=').unwrap_or((last, piece));
            let has_digit = value.contains(|digit: char| digit.is_ascii_digit());
            is_window |= style == Style::Command && matches!(piece, "sed" | "head" | "tail");
            let is_range = is_window && !value.contains(|letter: char| letter.is_alphabetic() && letter != 'p');
            if !(piece.is_empty() || has_digit && is_pacing(label)) {
                let hash = if style == Style::Question { word_hash(piece).into() } else { xxh3_64(piece.as_bytes()) };
                self.piece(hash, has_digit && (is_range || names_a_place(label)), !is_prose);
            }
            last = piece;
        }
    }

    fn piece(&mut self, hash: u64, is_place: bool, is_subject: bool) {
        self.pieces = self.pieces.saturating_add(1);
        self.exact = mix(self.exact, hash);
        self.source = if is_place { self.source } else { mix(self.source, hash) };
        self.subject = if is_subject { mix(self.subject, hash) } else { self.subject };
    }
}

/// How much of the way in which a request is put matters.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// Every byte.
    Edit,
    /// All but its spacing, a comment and a closing `;`.
    Command,
    /// All but its spacing.
    Action,
    /// All but its spacing, its case and the marks that end its sentences.
    Question,
}

/// Whether a field or an option only says how long a call may take.
fn is_pacing(label: &str) -> bool {
    words(label).any(|word| word.starts_with("timeout") || word.starts_with("yield"))
}

fn names_a_place(label: &str) -> bool {
    let places = ["page", "offset", "cursor", "after", "next", "skip", "limit", "line", "range"];
    places.iter().any(|place| label.contains(place)) && !label.ends_with("id") && !label.ends_with("Id")
}
