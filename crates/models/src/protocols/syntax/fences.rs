//! Blocks between lines of backticks, found as loosely as agents find them.

use super::text::{from, is_in_name, split_line, up_to};

pub const FENCE: &str = "```";

pub struct Block<'t> {
    /// All the text before it.
    pub before: &'t str,
    /// The word after its opening fence.
    pub language: &'t str,
    pub body: &'t str,
}

/// Every block of a text. The last may be left open, as a stop sequence leaves it.
pub fn blocks(text: &str) -> Vec<Block<'_>> {
    let (mut blocks, mut rest) = (Vec::new(), text);
    while let Some(at) = rest.find(FENCE) {
        let (before, opened) = (up_to(text, text.len() - rest.len() + at), from(rest, at).trim_start_matches('`'));
        let fence = up_to(from(rest, at), rest.len() - at - opened.len());
        let (info, below) = split_line(opened);
        let language = info.split_whitespace().next().unwrap_or_default();
        let begins_line = before.trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|c| c == '\n');
        rest = below;
        if let Some((inside, _)) = info.split_once(fence) {
            let (language, body) = inside.split_once(' ').unwrap_or(("", inside));
            blocks.extend(begins_line.then_some(Block { before, language, body }));
        } else if begins_line || info.trim() == language {
            let body;
            (body, rest) = split_at_end(below, fence);
            blocks.push(Block { before, language, body });
        }
    }
    blocks
}

/// A block's body, and what follows. A fence that names a language ends one block and begins the next.
fn split_at_end<'t>(text: &'t str, fence: &str) -> (&'t str, &'t str) {
    let mut at = 0;
    for line in text.split_inclusive('\n') {
        if let Some(after) = line.trim_start().strip_prefix(fence) {
            let next = if after.starts_with(is_in_name) { at } else { at + line.len() };
            return (up_to(text, at), from(text, next));
        }
        at += line.len();
    }
    (text.trim_end().trim_end_matches('`'), "")
}
