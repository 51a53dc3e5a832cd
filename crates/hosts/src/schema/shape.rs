//! The files that a host reads, and the shapes of the values in them.

use std::path::Path;

use serde::Serialize;

use super::node::{Node, Value};

/// The files of a host's that `checkrein lint` checks.
pub struct Files {
    /// How the paths of its settings end.
    pub settings: &'static [&'static str],
    /// The schema of the settings with this content, if they parse.
    pub settings_schema: fn(Option<&Node>) -> &'static Schema,
    /// The schema of the agent at this path.
    pub agent_schema: fn(&Path, Option<&Node>) -> &'static Schema,
    /// Whether both are TOML, rather than JSON and Markdown with frontmatter.
    pub is_toml: bool,
    /// How the paths end of the folders that hold its `agents`.
    pub folders: &'static [&'static str],
    /// The files that show another folder, such as a plugin's, to be one of those.
    pub signs: &'static [&'static str],
    /// The keys that limit an agent's steps, unless it has a limit by default.
    pub step_limits: Option<&'static [&'static str]>,
}

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Worth knowing. It does not fail the command.
    Info,
    /// It invites a loop or an accident.
    Warning,
    /// The host rejects, drops or misreads it.
    Error,
}

/// One kind of file, in one version of a host.
pub struct Schema {
    /// The host and the version that this was taken from.
    pub host: &'static str,
    pub table: Table,
    /// The keys that must be there.
    pub required: &'static str,
    /// What the host does when the file does not parse, or lacks a required key.
    pub if_broken: &'static str,
    /// What it does with a key that it does not know.
    pub if_unknown: (Severity, &'static str),
    /// What it does with a value of the wrong shape.
    pub if_invalid: &'static str,
}

/// A map with fixed keys.
#[derive(Clone, Copy)]
pub struct Table {
    /// Keys, with spaces between those of one shape.
    pub keys: &'static [(&'static str, Shape)],
    /// Keys that people bring from other hosts, and the key that does their job here.
    pub mistaken: &'static [(&'static str, &'static str)],
    /// Whether it has more keys than are listed, so that only a near miss is a fault.
    pub is_open: bool,
}

/// What a value must look like.
pub enum Shape {
    Any,
    Text,
    Flag,
    Number,
    /// A whole number above 0.
    Count,
    /// One of these words.
    OneOf(&'static str),
    /// Text that passes a test, and the test in words.
    Like(fn(&str) -> bool, &'static str),
    List(&'static Shape),
    /// A map whose keys the user chooses.
    Map(&'static Shape),
    Table(Table),
    Either(&'static Shape, &'static Shape),
}

pub(crate) const TEXTS: Shape = Shape::List(&Shape::Text);
pub(crate) const ANY_LIST: Shape = Shape::List(&Shape::Any);
pub(crate) const ANY_MAP: Shape = Shape::Map(&Shape::Any);

impl Table {
    pub(crate) const fn closed(keys: &'static [(&'static str, Shape)]) -> Self {
        Self { keys, mistaken: &[], is_open: false }
    }

    pub(crate) const fn open(keys: &'static [(&'static str, Shape)]) -> Self {
        Self { keys, mistaken: &[], is_open: true }
    }

    pub fn shape(&self, key: &str) -> Option<&Shape> {
        self.keys.iter().find(|(keys, _)| keys.contains(key) && listed(keys, key)).map(|(_, shape)| shape)
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.keys.iter().flat_map(|(keys, _)| keys.split_whitespace())
    }
}

impl Shape {
    /// The form of this shape that a value has, what is inside the value aside.
    pub fn fitting(&self, node: &Node) -> Option<&Self> {
        let fits = match (self, &node.value) {
            (Self::Either(one, other), _) => return one.fitting(node).or_else(|| other.fitting(node)),
            (Self::Count, Value::Number(number)) => *number >= 1.0 && number.fract() == 0.0,
            (Self::OneOf(words), Value::Text(text)) => listed(words, text),
            (Self::Like(passes, _), Value::Text(text)) => passes(text),
            (Self::Any, _)
            | (_, Value::Opaque)
            | (Self::Text, Value::Text(_))
            | (Self::Flag, Value::Flag(_))
            | (Self::Number, Value::Number(_))
            | (Self::List(_), Value::List(_))
            | (Self::Map(_) | Self::Table(_), Value::Map(_)) => true,
            _ => false,
        };
        fits.then_some(self)
    }

    /// Its fixed keys, if it has any.
    pub fn table(&self) -> Option<&Table> {
        match self {
            Self::Table(table) => Some(table),
            Self::Either(one, other) => one.table().or_else(|| other.table()),
            _ => None,
        }
    }

    pub fn in_words(&self) -> String {
        match self {
            Self::Any => "anything".into(),
            Self::Text => "text".into(),
            Self::Flag => "`true` or `false`".into(),
            Self::Number => "a number".into(),
            Self::Count => "a whole number above 0".into(),
            Self::OneOf(words) => format!("one of `{}`", words.replace(' ', "`, `")),
            Self::Like(_, words) => (*words).into(),
            Self::List(_) => "a list".into(),
            Self::Map(_) | Self::Table(_) => "a map".into(),
            Self::Either(one, other) => format!("{}, or {}", one.in_words(), other.in_words()),
        }
    }
}

/// Whether a word is in a list that has spaces between its words.
pub fn listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}
