//! Model APIs on the wire: what a proxy reads in their bytes, the few edits that it makes, and its own replies.
//!
//! Start at [`Request::read`], then [`Answer::read`] or a [`Watch`]. Each API is one implementation of [`Api`].
#![expect(clippy::indexing_slicing, reason = "only JSON values are indexed, which give null for what they lack")]

mod answer;
mod apis;
mod ending;
mod history;
mod json;
mod media;
mod request;
mod watch;

use serde_json::Value;

pub use answer::Answer;
pub use apis::{ANTHROPIC, CHAT, Endpoint, GEMINI, RESPONSES, endpoint};
pub use ending::{Ending, Reply};
pub use history::Mark;
pub use json::{Unreadable, mend_surrogates};
pub use request::{Request, Size, Tail, Terms};
pub use watch::Watch;

use self::json::{Edits, Object};
use self::watch::{Part, Sent};
use crate::Message;

/// One API's shapes.
pub trait Api: Sync + std::fmt::Debug {
    /// Its maker: `openai`, `anthropic` or `gemini`.
    fn provider(&self) -> &'static str;

    /// The body of an error.
    fn error(&self, status: u16, message: &str) -> Value;

    /// The field of a request that lists the conversation.
    fn history(&self) -> &'static str;

    /// Reads one item of that list.
    fn message(&self, item: &Value) -> Option<Message>;

    /// What a request to `path` asks for.
    fn terms(&self, request: &Object, path: &str) -> Result<Terms, Unreadable>;

    /// Lowers a request's output cap, or gives it one.
    fn cap(&self, request: &Object, cap: u64, edits: &mut Edits) -> Result<(), Unreadable>;

    /// Makes the edits that any request of this API may need.
    fn prepare(&self, _request: &Request, _edits: &mut Edits) -> Result<(), Unreadable> {
        Ok(())
    }

    /// Adds a note to an item of the conversation: to its tool result, if it has one.
    fn annotate(&self, item: &Object, note: &str, edits: &mut Edits) -> Result<(), Unreadable>;

    /// Takes in a response that is not streamed.
    fn read(&self, response: &Value, answer: &mut Answer);

    /// Takes in one event of a stream, and says what part of it that is.
    fn watch(&self, event: &Value, answer: &mut Answer) -> Part;

    /// An event as it must be sent to carry on from what was `sent` of another response. None if it will do as it is.
    fn continued(&self, _event: &mut Value, _sent: &Sent) -> Option<String> {
        None
    }

    /// What to send while a stream is held up, if its clients take anything.
    fn keep_alive(&self) -> &'static str {
        ": checkrein\n\n"
    }

    /// The body of a reply that is not streamed.
    fn whole(&self, reply: &Reply) -> Value;

    /// The events that end a stream with `reply`, after what has been `sent` of it.
    fn close(&self, reply: &Reply, sent: &Sent) -> String;
}
