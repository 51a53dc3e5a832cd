//! Frontmatter, JSON and TOML as one tree of values, each with its place in the file.

pub(crate) mod json;
pub(crate) mod toml;
pub(crate) mod yaml;

use std::collections::HashMap;
use std::ops::Range;

/// The settings in a file, as far as they can be read.
#[derive(Default)]
pub(crate) struct Document {
    /// None if the host can make nothing of the file.
    pub root: Option<Node>,
    /// Why it does not parse, and where.
    pub broken: Option<(Range<usize>, String)>,
    /// Each key that its map already had.
    pub repeats: Vec<Range<usize>>,
    /// Where the text after the frontmatter starts.
    pub body: usize,
}

pub(crate) struct Node {
    pub span: Range<usize>,
    pub value: Value,
}

pub(crate) enum Value {
    Null,
    Flag(bool),
    Number(f64),
    Text(String),
    List(Vec<Node>),
    Map(Vec<Entry>),
    /// A YAML alias or a date, which is not judged.
    Opaque,
}

pub(crate) struct Entry {
    pub key: String,
    /// The key's place.
    pub span: Range<usize>,
    pub node: Node,
}

impl Document {
    /// A map as JavaScript builds it: a repeated key keeps its first position and takes its last value.
    fn map(&mut self, written: Vec<Entry>) -> Value {
        let (mut entries, mut positions) = (Vec::new(), HashMap::new());
        for entry in written {
            let position = *positions.entry(entry.key.clone()).or_insert(entries.len());
            match entries.get_mut(position) {
                Some(earlier) => {
                    self.repeats.push(entry.span.clone());
                    *earlier = entry;
                }
                None => entries.push(entry),
            }
        }
        Value::Map(entries)
    }
}

impl Node {
    /// Its entries, if it is a map.
    pub fn entries(&self) -> &[Entry] {
        if let Value::Map(entries) = &self.value { entries } else { &[] }
    }

    /// Its items, if it is a list.
    pub fn items(&self) -> &[Node] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| entry.key == key)
    }

    /// The value at a path of keys, such as `permission.bash`.
    pub fn get(&self, path: &str) -> Option<&Node> {
        path.split('.').try_fold(self, |node, key| Some(&node.entry(key)?.node))
    }

    /// A single value, as it would be written without quotes.
    pub fn scalar(&self) -> Option<String> {
        match &self.value {
            Value::Flag(flag) => Some(flag.to_string()),
            Value::Number(number) => Some(number.to_string()),
            _ => self.text().map(str::to_owned),
        }
    }
}
