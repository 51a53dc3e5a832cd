//! An agent that evidently acts in text, in a way that no other protocol reads.

use super::prompt::Prompt;
use super::protocol::{Actions, Protocol};

pub const UNKNOWN: &str = "the agent acts in a text protocol that checkrein does not know";

pub struct Unknown;

impl Protocol for Unknown {
    fn is_taught(&self, prompt: &Prompt) -> bool {
        const ACTS: &[&str] = &[" tool", " command", " action"];
        let has_tools =
            || prompt.says(&[&["you have access to", "you can use", "you can call"], &["tools", "commands"]]);
        let is_run = || prompt.says(&[ACTS, &["be executed", "is executed", "are executed", "will be run"]]);
        (prompt.has_any(ACTS) && prompt.promises_results()) || (prompt.is_standing() && (has_tools() || is_run()))
    }

    fn read(&self, _: &Prompt, words: &str) -> Actions {
        Actions { calls: Vec::new(), unread: (!words.trim().is_empty()).then_some(UNKNOWN) }
    }

    fn openers(&self, _: &Prompt) -> Vec<String> {
        Vec::new()
    }

    fn last_word(&self, prompt: &Prompt, text: &str) -> String {
        prompt.closing_word().map_or_else(|| text.to_owned(), |word| format!("{text}\n\n{word}"))
    }
}
