//! The forms that a value may take: how each is read, and how it looks in JSON Schema.
//!
//! A schema never refuses what the reader takes. Of an amount in quotes it knows only the sign, and leaves the
//! spelling to [`amount`].

use std::time::Duration;

use checkrein_core::{Money, Percent};
use serde_json::{Value, json};

use crate::amount;
use crate::entry::{Entry, either};
use crate::error::{Fault, Invalid, quoted};

/// One form of value, which is read as a `T`.
pub(crate) struct Form<T> {
    pub read: fn(Entry) -> Result<T, Fault>,
    pub schema: fn() -> Value,
}

impl<T> Form<T> {
    pub fn read(&self, entry: Entry) -> Result<T, Fault> {
        (self.read)(entry)
    }

    pub fn schema(&self) -> Value {
        (self.schema)()
    }
}

const ABOVE_ZERO: &str = "^[^-]*[1-9]";
const NOT_NEGATIVE: &str = "^[^-]*[0-9]";
const NOT_BLANK: &str = r"\S";

pub(crate) const COUNT: Form<u64> = Form {
    read: |entry| entry.amount(amount::count),
    schema: || json!({"type": ["integer", "string"], "minimum": 1, "pattern": ABOVE_ZERO, "examples": [40, "500k", "2M"]}),
};

pub(crate) const REPEATS: Form<u64> = Form {
    read: |entry| entry.amount(amount::repeats),
    schema: || json!({"type": ["integer", "string"], "minimum": 2, "pattern": ABOVE_ZERO}),
};

pub(crate) const DEPTH: Form<u32> = Form {
    read: |entry| entry.amount(amount::depth),
    schema: || json!({"type": ["integer", "string"], "minimum": 0, "maximum": u32::MAX, "pattern": NOT_NEGATIVE}),
};

pub(crate) const SUBAGENTS: Form<u32> = Form { read: |entry| entry.amount(amount::subagents), ..DEPTH };

pub(crate) const TIME: Form<Duration> = Form {
    read: |entry| entry.amount(amount::duration),
    schema: || {
        let no_unit = json!({"pattern": r"^[0-9.\s]*$"});
        json!({"type": "string", "pattern": ABOVE_ZERO, "not": no_unit, "examples": ["90s", "30m", "1h30m"]})
    },
};

pub(crate) const WAIT: Form<Option<Duration>> = Form {
    read: |entry| entry.amount(amount::wait),
    schema: || json!({"anyOf": [TIME.schema(), {"type": "string", "pattern": r"^\s*([oO][fF][fF]|0[sS]?)\s*$"}, {"const": 0}]}),
};

pub(crate) const MONEY: Form<Money> = Form {
    read: |entry| entry.amount(amount::money),
    schema: || json!({"type": ["number", "string"], "exclusiveMinimum": 0, "pattern": ABOVE_ZERO, "examples": ["$5"]}),
};

pub(crate) const RATE: Form<Money> = Form {
    read: |entry| entry.amount(amount::rate),
    schema: || json!({"type": ["number", "string"], "minimum": 0, "pattern": NOT_NEGATIVE}),
};

pub(crate) const PERCENT: Form<Percent> = Form {
    read: |entry| entry.amount(amount::percent),
    schema: || {
        let number = json!({"exclusiveMinimum": 1, "maximum": 100});
        with(number, json!({"type": ["number", "string"], "pattern": ABOVE_ZERO, "examples": ["80%"]}))
    },
};

pub(crate) const FLAG: Form<bool> = Form { read: |entry| entry.flag(), schema: || json!({"type": "boolean"}) };

pub(crate) const NAMES: Form<Vec<String>> = Form {
    read: |entry| entry.names(),
    schema: || {
        let name = json!({"type": "string", "pattern": NOT_BLANK, "not": {"pattern": r", \s*\S"}});
        json!({"anyOf": [{"type": "array", "items": name}, name]})
    },
};

/// One of a few words in any letter case, each with its meaning.
pub(crate) struct Choice<T: 'static>(pub &'static [(&'static str, T)]);

impl<T: Copy> Choice<T> {
    pub fn read(&self, entry: Entry) -> Result<T, Fault> {
        let cure = || format!("use {}", either(self.0.iter().map(|(word, _)| *word)));
        let text = entry.value.get_ref().as_str().ok_or_else(|| entry.expected("a word in quotes", &cure()))?;
        let chosen = self.0.iter().find(|(word, _)| word.eq_ignore_ascii_case(text.trim()));
        chosen.map(|(_, choice)| *choice).ok_or_else(|| {
            Invalid::new(format!("`{}` cannot be {}", entry.name(), quoted(text)), cure()).at(entry.value.span())
        })
    }

    /// An editor offers the `enum`; the pattern lets any letter case through.
    pub fn schema(&self) -> Value {
        let words: Vec<_> = self.0.iter().map(|(word, _)| *word).collect();
        let either_case = |letter: char| format!("[{letter}{}]", letter.to_ascii_uppercase());
        let spellings: Vec<String> = words.iter().map(|word| word.chars().map(either_case).collect()).collect();
        json!({"type": "string", "anyOf": [{"enum": words}, {"pattern": format!(r"^\s*({})\s*$", spellings.join("|"))}]})
    }
}

/// The schema of a table whose keys the user chooses.
pub(crate) fn by_name(each: Value) -> Value {
    json!({"type": "object", "propertyNames": {"pattern": NOT_BLANK}, "additionalProperties": each})
}

/// A schema with more keywords.
pub(crate) fn with(mut schema: Value, more: Value) -> Value {
    if let (Some(keywords), Value::Object(more)) = (schema.as_object_mut(), more) {
        keywords.extend(more);
    }
    schema
}
