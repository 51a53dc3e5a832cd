//! Requests that spend tokens and hold no conversation to judge. They are metered, and refused with an error.

use serde_json::Value;

use crate::api::{Api, Endpoint, EventKind, Provider, RequestTerms, Sent, Shape};
use crate::ending::{Reply, data};
use crate::json::{Edits, Object, Unreadable};
use crate::message::Message;
use crate::response::ModelResponse;

#[derive(Debug)]
pub(super) struct MeteredOnly {
    /// The API whose shapes it shares.
    pub like: &'static dyn Api,
    pub history: &'static str,
    /// What it asks for, given what that API would take it to.
    pub terms: fn(RequestTerms, &Object) -> RequestTerms,
}

impl MeteredOnly {
    pub const fn embeddings(like: &'static dyn Api) -> Self {
        Self { like, history: "prompt", terms: |terms, _| RequestTerms { cap: Some(0), ..terms } }
    }
}

impl Api for MeteredOnly {
    fn provider(&self) -> &'static Provider {
        self.like.provider()
    }

    fn endpoint(&self, path: &str) -> Option<Endpoint> {
        self.like.endpoint(path)
    }

    fn recognises(&self, _: Shape, _: &Value) -> bool {
        false
    }

    fn error(&self, status: u16, message: &str) -> Value {
        self.like.error(status, message)
    }

    fn history(&self) -> &'static str {
        self.history
    }

    fn message(&self, _: &Value) -> Option<Message> {
        None
    }

    fn terms(&self, request: &Object, path: &str) -> Result<RequestTerms, Unreadable> {
        Ok((self.terms)(RequestTerms { takes_no_reply: true, ..self.like.terms(request, path)? }, request))
    }

    fn cap(&self, request: &Object, cap: u64, edits: &mut Edits) -> Result<(), Unreadable> {
        edits.set(request, "max_tokens", cap);
        Ok(())
    }

    fn prepare(&self, request: &Object, terms: &RequestTerms, edits: &mut Edits) -> Result<(), Unreadable> {
        self.like.prepare(request, terms, edits)
    }

    fn annotate(&self, _: &Object, _: &str, _: &mut Edits) -> Result<(), Unreadable> {
        Ok(())
    }

    fn read_bill(&self, response: &Value, usage: &Value, answer: &mut ModelResponse) {
        self.like.read_bill(response, usage, answer);
    }

    fn read(&self, response: &Value, answer: &mut ModelResponse) {
        self.like.read(response, answer);
    }

    fn read_event(&self, event: &Value, answer: &mut ModelResponse) -> EventKind {
        self.like.read_event(event, answer)
    }

    fn whole(&self, reply: &Reply) -> Value {
        self.error(402, &reply.ending.text())
    }

    fn close(&self, reply: &Reply, _: &Sent) -> String {
        data([self.whole(reply)])
    }
}
