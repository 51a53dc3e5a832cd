//! Edits as the whole new text of a file, in a block under its name.

use serde_json::json;

use super::prompt::Prompt;
use super::protocol::{Actions, Protocol};
use super::syntax::fences::{FENCE, blocks};
use super::syntax::tags;
use super::syntax::text::{path_on, up_to};

/// What aider fences a file with when it has backticks in it.
const TAGS: [&str; 5] = ["source", "code", "pre", "codeblock", "sourcecode"];

pub struct WholeFiles;

impl Protocol for WholeFiles {
    fn is_taught(&self, prompt: &Prompt) -> bool {
        const WHOLE: &[&str] = &["entire content", "copy of each file", "whole file", "entire file", "complete file"];
        prompt.is_standing()
            && prompt.says(&[&["return ", "output ", "reply ", "respond "], WHOLE])
            && prompt.has_any(&["filename", "file name", "file path", "copy of each file"])
    }

    fn read(&self, prompt: &Prompt, words: &str) -> Actions {
        let mut listings: Vec<_> = blocks(words).iter().map(|block| (block.before, block.body)).collect();
        if let Some(fence) = tag_of(prompt) {
            let before = |after: &str| up_to(words, words.len() - after.len() - fence.len() - "<>".len());
            let tagged = tags::find(words, |tag| tag.name == fence);
            listings =
                tagged.iter().map(|(tag, content)| (before(tag.after), content.trim_start_matches('\n'))).collect();
        }
        let mut actions = Actions::default();
        for (before, content) in listings {
            match before.lines().next_back().and_then(path_on) {
                Some(path) => actions.add("write_file", json!({"path": path, "content": content})),
                None => actions.miss("the agent wrote a file without naming it"),
            }
        }
        actions
    }

    fn openers(&self, prompt: &Prompt) -> Vec<String> {
        vec![tag_of(prompt).map_or_else(|| FENCE.to_owned(), |tag| format!("<{tag}>"))]
    }
}

fn tag_of(prompt: &Prompt) -> Option<&'static str> {
    TAGS.into_iter().find(|tag| prompt.has(&format!("\n<{tag}>\n")))
}
