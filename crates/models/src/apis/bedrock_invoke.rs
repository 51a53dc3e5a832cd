//! Amazon Bedrock's InvokeModel, whose body is the model's own. That of Anthropic's Messages is read.

use serde_json::{Value, json};

use super::anthropic::API as MESSAGES;
use super::bedrock_converse::{API as CONVERSE, model_in};
use crate::api::{Api, Endpoint, EventKind, Provider, RequestTerms, Sent, Shape};
use crate::ending::Reply;
use crate::framing::Framing;
use crate::json::{Edits, Object, Unreadable};
use crate::message::Message;
use crate::response::ModelResponse;

/// The API.
pub const API: &dyn Api = &Invoke;

#[derive(Debug)]
struct Invoke;

impl Api for Invoke {
    fn provider(&self) -> &'static Provider {
        CONVERSE.provider()
    }

    fn endpoint(&self, path: &str) -> Option<Endpoint> {
        let is_invocation = path.ends_with("/invoke") || path.ends_with("/invoke-with-response-stream");
        (is_invocation && path.contains("/model/")).then_some(Endpoint::Turn(API))
    }

    fn recognises(&self, _: Shape, _: &Value) -> bool {
        false
    }

    fn error(&self, status: u16, message: &str) -> Value {
        CONVERSE.error(status, message)
    }

    fn history(&self, path: &str) -> &'static str {
        MESSAGES.history(path)
    }

    fn message(&self, item: &Value) -> Option<Message> {
        MESSAGES.message(item)
    }

    fn terms(&self, request: &Object, path: &str) -> Result<RequestTerms, Unreadable> {
        if !(request.has("anthropic_version") && request.has("messages")) {
            return Ok(RequestTerms::unmetered(None));
        }
        Ok(RequestTerms {
            model: model_in(path),
            is_streamed: path.ends_with("-stream"),
            ..MESSAGES.terms(request, path)?
        })
    }

    fn may_cache_long(&self, body: &[u8]) -> bool {
        MESSAGES.may_cache_long(body)
    }

    fn framing(&self) -> Framing {
        Framing::AwsChunks
    }

    fn cap(&self, request: &Object, cap: u64, edits: &mut Edits) -> Result<(), Unreadable> {
        MESSAGES.cap(request, cap, edits)
    }

    fn annotate(&self, item: &Object, note: &str, edits: &mut Edits) -> Result<(), Unreadable> {
        MESSAGES.annotate(item, note, edits)
    }

    fn read_bill(&self, response: &Value, usage: &Value, answer: &mut ModelResponse) {
        MESSAGES.read_bill(response, usage, answer);
    }

    fn read(&self, response: &Value, answer: &mut ModelResponse) {
        MESSAGES.read(response, answer);
    }

    fn read_event(&self, event: &Value, answer: &mut ModelResponse) -> EventKind {
        let failure = event["__type"].is_string().then(|| json!({"type": "error", "error": event}));
        MESSAGES.read_event(failure.as_ref().unwrap_or(event), answer)
    }

    fn continued(&self, event: &mut Value, sent: &Sent) -> Option<String> {
        MESSAGES.continued(event, sent).filter(|_| event["__type"].is_null())
    }

    fn whole(&self, reply: &Reply) -> Value {
        MESSAGES.whole(reply)
    }

    fn close(&self, reply: &Reply, sent: &Sent) -> String {
        MESSAGES.close(reply, sent)
    }
}
