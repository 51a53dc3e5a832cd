//! What each text protocol must declare.

use serde_json::Value;

use super::prompt::Prompt;
use crate::message::ToolCall;

/// One way in which a model writes its actions.
pub trait Protocol: Sync {
    /// Whether the prompt tells the model to act in this way.
    fn is_taught(&self, prompt: &Prompt) -> bool;

    /// The actions in one turn of the model.
    fn read(&self, prompt: &Prompt, words: &str) -> Actions;

    /// What an action or a final answer can begin with. A stream waits from the first of these on.
    fn openers(&self, prompt: &Prompt) -> Vec<String>;

    /// A turn that ends the agent's run with `text`.
    fn last_word(&self, _prompt: &Prompt, text: &str) -> String {
        text.to_owned()
    }
}

/// What a model's turn asks its client to do.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Actions {
    /// The calls that could be read.
    pub calls: Vec<ToolCall>,
    /// Why it may do more than those, if it may.
    pub unread: Option<&'static str>,
}

impl Actions {
    pub(super) const GARBLED: &str = "the agent wrote an action that checkrein could not read";

    pub(super) fn add(&mut self, tool: &str, args: Value) {
        self.calls.push(ToolCall { id: None, tool: tool.to_owned(), args });
    }

    pub(super) fn miss(&mut self, why: &'static str) {
        self.unread.get_or_insert(why);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.calls.is_empty() && self.unread.is_none()
    }
}

impl From<Vec<ToolCall>> for Actions {
    fn from(calls: Vec<ToolCall>) -> Self {
        Self { calls, unread: None }
    }
}

pub(super) fn owned(marks: &[&str]) -> Vec<String> {
    marks.iter().map(|&mark| mark.to_owned()).collect()
}
