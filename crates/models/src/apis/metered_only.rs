//! An API that is metered and holds no conversation: it has no calls to judge, takes no edits, and ends by an error.

use serde_json::Value;

use crate::api::{Api, Endpoint, EventKind, Provider, RequestTerms, Sent, Shape};
use crate::ending::{Reply, data};
use crate::json::{Edits, Object, Unreadable};
use crate::message::Message;
use crate::response::{ModelResponse, is_error};

/// All that such an API must declare.
pub trait MeteredOnly: Sync + std::fmt::Debug + 'static {
    /// The API whose provider and errors it shares.
    const KIN: &'static dyn Api;
    /// How its paths end.
    const ENDPOINTS: &'static [(&'static str, Endpoint)];

    /// What a request to `path` asks for.
    fn terms(request: &Object, path: &str) -> Result<RequestTerms, Unreadable>;

    /// Takes in the usage of a response, or of one event of a stream.
    fn read(response: &Value, answer: &mut ModelResponse);
}

impl<T: MeteredOnly> Api for T {
    fn provider(&self) -> &'static Provider {
        T::KIN.provider()
    }

    fn endpoint(&self, path: &str) -> Option<Endpoint> {
        Endpoint::by_ending(path, T::ENDPOINTS)
    }

    fn recognises(&self, _: Shape, _: &Value) -> bool {
        false
    }

    fn error(&self, status: u16, message: &str) -> Value {
        T::KIN.error(status, message)
    }

    fn history(&self, path: &str) -> &'static str {
        T::KIN.history(path)
    }

    fn message(&self, _: &Value) -> Option<Message> {
        None
    }

    fn terms(&self, request: &Object, path: &str) -> Result<RequestTerms, Unreadable> {
        Ok(RequestTerms { takes_no_reply: true, cap: Some(0), ..T::terms(request, path)? })
    }

    fn cap(&self, _: &Object, _: u64, _: &mut Edits) -> Result<(), Unreadable> {
        Ok(())
    }

    fn annotate(&self, _: &Object, _: &str, _: &mut Edits) -> Result<(), Unreadable> {
        Ok(())
    }

    fn read_bill(&self, response: &Value, _: &Value, answer: &mut ModelResponse) {
        T::read(response, answer);
    }

    fn read(&self, response: &Value, answer: &mut ModelResponse) {
        T::read(response, answer);
    }

    /// A stream may end after any event.
    fn read_event(&self, event: &Value, answer: &mut ModelResponse) -> EventKind {
        T::read(event, answer);
        answer.is_finished = true;
        answer.has_failed |= is_error(event);
        EventKind::Content
    }

    fn whole(&self, reply: &Reply) -> Value {
        self.error(402, &reply.ending.text())
    }

    fn close(&self, reply: &Reply, _: &Sent) -> String {
        data([self.whole(reply)])
    }
}
