//! Edits as the text to search for and the text to put in its place, under the name of a file, as in aider.

use serde_json::{Value, json};

use super::prompt::Prompt;
use super::protocol::{Actions, Protocol, owned};
use super::syntax::fences::FENCE;
use super::syntax::tags;
use super::syntax::text::path_on;

pub struct SearchReplace;

impl Protocol for SearchReplace {
    fn is_taught(&self, prompt: &Prompt) -> bool {
        prompt.has("<<<<<<< search") || (prompt.is_standing() && prompt.says(&[&["search/replace"], &["block"]]))
    }

    fn read(&self, _: &Prompt, words: &str) -> Actions {
        let mut files: Vec<(&str, Vec<Value>)> = Vec::new();
        let mut actions = Actions::default();
        for (path, edit) in blocks(words) {
            match (path, files.last_mut()) {
                (_, Some((last, edits))) if path.is_none_or(|path| path == *last) => edits.push(edit),
                (Some(path), _) => files.push((path, vec![edit])),
                (None, _) => actions.miss(Actions::GARBLED),
            }
        }
        for (path, edits) in files {
            actions.add("edit_file", json!({"path": path, "edits": edits}));
        }
        actions
    }

    fn openers(&self, _: &Prompt) -> Vec<String> {
        owned(&[FENCE, "<<<<<", "----- search"])
    }
}

/// The edits of a text that names its file elsewhere.
pub fn edits_in(text: &str) -> Vec<Value> {
    blocks(text).into_iter().map(|(_, edit)| edit).collect()
}

/// Each edit, with the path above it.
fn blocks(text: &str) -> Vec<(Option<&str>, Value)> {
    let (mut lines, mut blocks, mut path) = (text.lines(), Vec::new(), None);
    while let Some(line) = lines.next() {
        if is_rule(line, &['<', '-'], "SEARCH") {
            let old: Vec<_> = lines.by_ref().take_while(|line| !is_rule(line, &['='], "")).collect();
            let is_end = |line: &str| is_rule(line, &['>', '+'], "REPLACE") || is_rule(line, &['='], "");
            let new: Vec<_> = lines.by_ref().take_while(|line| !is_end(line)).collect();
            blocks.push((path.take(), json!({"old_string": old.join("\n"), "new_string": new.join("\n")})));
        } else if let Some(info) = line.trim().strip_prefix(FENCE) {
            path = path_on(info).filter(|name| name.contains(['.', '/'])).or(path);
        } else if tags::leading(&line.replacen("</", "<", 1)).is_none() {
            path = path_on(line);
        }
    }
    blocks
}

/// Whether a line is a row of one of `signs`, and then `word`.
fn is_rule(line: &str, signs: &[char], word: &str) -> bool {
    let (line, rest) = (line.trim(), line.trim().trim_start_matches(signs));
    line.len() - rest.len() >= 5 && rest.trim().trim_end_matches('>') == word
}
