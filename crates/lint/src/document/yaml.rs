//! YAML frontmatter, with the second try that some hosts give it.

use std::ops::Range;

use checkrein_hosts::schema::{Entry, Node, Value};
use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};

use super::Document;
use crate::Host;
use crate::text::frontmatter;

const MAX_NESTING: usize = 64;

type Broken = (Range<usize>, String);

pub(crate) fn read(text: &str, host: Host) -> Document {
    let Some((block, body)) = frontmatter(text) else {
        // For opencode a prompt alone is an agent.
        return Document { root: (host == Host::OPENCODE).then(no_settings), ..Document::default() };
    };
    let written = text.get(block.clone()).unwrap_or_default();
    let parse = |yaml: &str| Reader::new(yaml, written, block.start).finish();
    let document = parse(written).or_else(|_| parse(&mended(written, host)));
    Document { body, ..document.unwrap_or_else(|broken| Document { broken: Some(broken), ..Document::default() }) }
}

fn no_settings() -> Node {
    Node { span: 0..0, value: Value::Map(Vec::new()) }
}

/// Blanks out each top-level value that the host would quote on its second try. No byte moves.
fn mended(yaml: &str, host: Host) -> String {
    let mend = |line: &str| {
        let is_key = |key: &str| key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        let (key, rest) = line.split_once(": ").filter(|(key, _)| is_key(key))?;
        let value = rest.trim();
        let is_quoted_anew = match host {
            Host::OPENCODE => value.contains(':'),
            Host::CLAUDE if value.starts_with('[') && Parser::new_from_str(value).all(|event| event.is_ok()) => false,
            Host::CLAUDE => value.contains(": ") || value.starts_with(['*', '&', '!', '%', '@', '`', '{', '[']),
            _ => false,
        };
        let blanked = || format!("{key}: {}", rest.replacen(value, &"_".repeat(value.len()), 1));
        (is_quoted_anew && !value.starts_with(['"', '\''])).then(blanked)
    };
    yaml.split_inclusive('\n').map(|line| mend(line).unwrap_or_else(|| line.to_owned())).collect()
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    yaml: &'a str,
    /// The YAML before any mending.
    written: &'a str,
    /// Where it starts in the file.
    start: usize,
    /// The byte of each character, since the parser counts in characters. Empty where the two agree.
    bytes: Vec<usize>,
    document: Document,
}

impl<'a> Reader<'a> {
    fn new(yaml: &'a str, written: &'a str, start: usize) -> Self {
        let bytes = if yaml.is_ascii() { Vec::new() } else { yaml.char_indices().map(|(at, _)| at).collect() };
        Self { parser: Parser::new_from_str(yaml), yaml, written, start, bytes, document: Document::default() }
    }

    fn finish(mut self) -> Result<Document, Broken> {
        let mut root = no_settings();
        while let Some(node) = self.node(0)? {
            if !matches!(node.value, Value::Null) {
                root = node;
            }
        }
        Ok(Document { root: Some(root), ..self.document })
    }

    fn offset(&self, character: usize) -> usize {
        let byte = if self.bytes.is_empty() { Some(&character) } else { self.bytes.get(character) };
        self.start + byte.map_or(self.yaml.len(), |byte| self.yaml.len().min(*byte))
    }

    /// The next value, or none at the end of its list, map or stream.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, Broken> {
        loop {
            let Some(next) = self.parser.next() else { return Ok(None) };
            let (event, place) = next.map_err(|error| {
                let at = self.offset(error.marker().index());
                (at..at, error.info().to_owned())
            })?;
            let span = self.offset(place.start.index())..self.offset(place.end.index());
            let value = match event {
                _ if depth > MAX_NESTING => return Err((span, format!("it nests deeper than {MAX_NESTING}"))),
                Event::Scalar(text, ScalarStyle::Plain, ..) => self.plain(&text, &span),
                Event::Scalar(text, ..) => Value::Text(text.into_owned()),
                Event::Alias(_) => Value::Opaque,
                Event::SequenceStart(..) => Value::List(self.children(depth)?),
                Event::MappingStart(..) => {
                    let mut children = self.children(depth)?.into_iter();
                    let mut entries = Vec::new();
                    while let (Some(key), Some(node)) = (children.next(), children.next()) {
                        entries.push(Entry { key: key.scalar().unwrap_or_default(), span: key.span, node });
                    }
                    entries.retain(|entry| entry.key != "<<");
                    self.document.map(entries)
                }
                Event::SequenceEnd | Event::MappingEnd | Event::StreamEnd => return Ok(None),
                _ => continue,
            };
            return Ok(Some(Node { span, value }));
        }
    }

    fn children(&mut self, depth: usize) -> Result<Vec<Node>, Broken> {
        std::iter::from_fn(|| self.node(depth + 1).transpose()).collect()
    }

    fn plain(&self, text: &str, span: &Range<usize>) -> Value {
        let inside = span.start - self.start..span.end - self.start;
        let before_mending = self.written.get(inside.clone()).filter(|it| Some(*it) != self.yaml.get(inside));
        match (before_mending, text) {
            (Some(written), _) => Value::Text(written.to_owned()),
            (_, "" | "~" | "null" | "Null" | "NULL") => Value::Null,
            (_, "true" | "True" | "TRUE") => Value::Flag(true),
            (_, "false" | "False" | "FALSE") => Value::Flag(false),
            _ => text
                .parse()
                .ok()
                .filter(|it: &f64| it.is_finite())
                .map_or_else(|| Value::Text(text.into()), Value::Number),
        }
    }
}
