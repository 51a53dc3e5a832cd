//! Frontmatter, JSON and TOML as one tree of values, each with its place in the file.

pub(crate) mod json;
pub(crate) mod toml;
pub(crate) mod yaml;

use std::collections::HashMap;
use std::ops::Range;

use checkrein_hosts::schema::{Entry, Node, Value};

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
