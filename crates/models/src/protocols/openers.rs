//! Where in a model's words an action may begin.

use super::syntax::text::{from, up_to};

/// Shows nothing, and no parser takes a mark that has it inside.
const WORD_JOINER: char = '\u{2060}';

/// The marks that a protocol's actions begin with, in lower case.
#[derive(Clone, Debug, Default)]
pub struct Openers(Vec<String>);

/// What the latest words of a stream come to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Prose,
    /// They end in what may be the start of a mark.
    Unclear,
    Action,
}

impl Openers {
    pub fn new(marks: &[String]) -> Self {
        Self(marks.iter().map(|mark| mark.to_ascii_lowercase()).collect())
    }

    /// Looks at the words from `new` on.
    pub fn sign(&self, words: &str, new: usize) -> Sign {
        let longest = self.0.iter().map(String::len).max().unwrap_or(0);
        let start = new.saturating_sub(longest);
        // The first line begins as any other does.
        let latest = format!("{}{}", if start == 0 { "\n" } else { "" }, from(words, start).to_ascii_lowercase());
        let is_begun = |mark: &String| {
            (1..mark.len()).any(|end| !up_to(mark, end).trim().is_empty() && latest.ends_with(up_to(mark, end)))
        };
        if self.0.iter().any(|mark| latest.contains(mark)) {
            Sign::Action
        } else if self.0.iter().any(is_begun) {
            Sign::Unclear
        } else {
            Sign::Prose
        }
    }

    /// `text` as it can be shown to the agent, which must not find an action in what checkrein quotes.
    pub fn defuse(&self, text: &str) -> String {
        let lower = text.to_ascii_lowercase();
        let marks = self.0.iter().map(|mark| mark.trim_start()).filter(|mark| mark.len() > 1);
        let marks: Vec<_> = marks.collect();
        let mut defused = String::new();
        for (at, c) in text.char_indices() {
            defused.push(c);
            defused.extend(marks.iter().any(|mark| from(&lower, at).starts_with(mark)).then_some(WORD_JOINER));
        }
        defused
    }
}
