//! Reads values whose API is known only by their shape, as an SDK hands them over or a log keeps them.

use serde_json::Value;

use crate::api::{Api, Shape};
use crate::apis::{APIS, openai_chat};
use crate::message::Message;
use crate::response::{ModelResponse, is_error};

/// A stream's words past this many bytes are not kept.
const MOST_WORDS: usize = 64 * 1024;

fn api_of(shape: Shape, value: &Value) -> Option<&'static dyn Api> {
    APIS.iter().copied().find(|api| api.recognises(shape, value))
}

/// One message, if that is what this is.
pub fn message(value: &Value) -> Option<Message> {
    api_of(Shape::Message, value).unwrap_or(openai_chat::API).message(value)
}

/// What `response` is billed for, given its `usage`.
pub fn bill(response: &Value, usage: &Value) -> ModelResponse {
    let mut answer = ModelResponse::default();
    if let Some(api) = api_of(Shape::Usage, usage) {
        api.read_bill(response, usage, &mut answer);
    }
    answer
}

/// Gathers one response, from the whole of it or from the events of its stream.
#[derive(Debug, Default)]
pub struct ResponseReader(ModelResponse);

impl ResponseReader {
    /// Takes in a response, an event, or a list of events. Anything else is passed over.
    pub fn add(&mut self, part: &Value) {
        if let Value::Array(events) = part {
            return events.iter().filter(|event| event.is_object()).for_each(|event| self.add(event));
        }
        let (kept, answer) = (self.0.words.len(), &mut self.0);
        answer.has_failed |= is_error(part);
        if let Some(api) = api_of(Shape::Event, part) {
            api.read_event(part, answer);
        } else if let Some(api) = api_of(Shape::Response, part) {
            api.read(part, answer);
        }
        answer.thoughts.truncate(answer.thoughts.floor_char_boundary(MOST_WORDS));
        if kept >= MOST_WORDS {
            answer.words.truncate(kept);
        }
    }

    /// The response. If its stream was left unfinished, its tokens are the last that were told.
    pub fn finish(self) -> ModelResponse {
        let tokens = self.0.tokens.or_else(|| bill(&Value::Null, &self.0.usage).tokens);
        ModelResponse { tokens, ..self.0 }
    }
}
