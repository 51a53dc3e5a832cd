//! What each model API must declare.

use checkrein_core::Unbounded;
use serde_json::Value;

use crate::ending::Reply;
use crate::framing::Framing;
use crate::json::{self, Edits, Object, Unreadable};
use crate::message::Message;
use crate::prices::Quote;
use crate::response::{ModelResponse, is_error};

/// One model API: how it is recognised, read, edited and answered.
pub trait Api: Sync + std::fmt::Debug {
    /// Who serves it.
    fn provider(&self) -> &'static Provider;

    /// What a POST to `path` does, if that is one of its paths.
    fn endpoint(&self, path: &str) -> Option<Endpoint>;

    /// Whether a value of unknown origin has this shape, in a way that no API before it in the list has.
    fn recognises(&self, shape: Shape, value: &Value) -> bool;

    /// Reads one item of a conversation.
    fn message(&self, item: &Value) -> Option<Message>;

    /// Takes in what a response is billed for: its `usage`, and the speed and the searches that either tells of.
    fn read_bill(&self, response: &Value, usage: &Value, answer: &mut ModelResponse);

    /// Takes in a response that is not streamed.
    fn read(&self, response: &Value, answer: &mut ModelResponse);

    /// Takes in one event of a stream, and says what kind it is.
    fn read_event(&self, event: &Value, answer: &mut ModelResponse) -> EventKind;

    /// The body of an error.
    fn error(&self, status: u16, message: &str) -> Value;

    /// The field of a request to `path` that lists the conversation.
    fn history(&self, path: &str) -> &'static str;

    /// What a request to `path` asks for.
    fn terms(&self, request: &Object, path: &str) -> Result<RequestTerms, Unreadable>;

    /// The tools that a request offers, each with its `name` and its schema.
    fn tools(&self, request: &Object) -> Value {
        request.get("tools")
    }

    /// Whether a request asks for JSON, or for a call and nothing else, in a way that only this API has.
    fn is_typed(&self, _request: &Object) -> bool {
        false
    }

    /// Whether a request may write to a long-lived cache.
    fn may_cache_long(&self, _body: &[u8]) -> bool {
        true
    }

    /// Whether a stream that is asked for with this query comes as events, and not as one JSON list.
    fn streams_events(&self, _query: &str) -> bool {
        true
    }

    /// How its streams are framed. Whatever that is, it writes its own events as server-sent ones.
    fn framing(&self) -> Framing {
        Framing::Events
    }

    /// Lowers a request's output cap, or gives it one.
    fn cap(&self, request: &Object, cap: u64, edits: &mut Edits) -> Result<(), Unreadable>;

    /// As [`cap`](Self::cap), for a server that has refused the usual field.
    fn cap_otherwise(&self, request: &Object, cap: u64, edits: &mut Edits) -> Result<(), Unreadable> {
        self.cap(request, cap, edits)
    }

    /// Asks for the usage of a stream that [would have none](RequestTerms::hides_usage).
    fn ask_for_usage(&self, _request: &Object, _edits: &mut Edits) -> Result<(), Unreadable> {
        Ok(())
    }

    /// Makes the edits that any request of this API may need.
    fn prepare(&self, _request: &Object, _terms: &RequestTerms, _edits: &mut Edits) -> Result<(), Unreadable> {
        Ok(())
    }

    /// Adds a note to an item of the conversation: to its tool result, if it has one.
    fn annotate(&self, item: &Object, note: &str, edits: &mut Edits) -> Result<(), Unreadable>;

    /// An event as it must be sent to carry on from what was `sent` of another response. None if it will do as it is.
    fn continued(&self, _event: &mut Value, _sent: &Sent) -> Option<String> {
        None
    }

    /// What to send while a stream is held up, if its clients take anything.
    fn keep_alive(&self) -> &'static str {
        ": checkrein\n\n"
    }

    /// What ends a stream that has begun with an error, which its client will raise.
    fn broken_off(&self, message: &str) -> String {
        format!("event: error\ndata: {}\n\n", self.error(402, message))
    }

    /// The body of a reply that is not streamed.
    fn whole(&self, reply: &Reply) -> Value;

    /// The events that end a stream with `reply`, after what has been `sent` of it.
    fn close(&self, reply: &Reply, sent: &Sent) -> String;
}

impl dyn Api {
    /// Reads the body of a response that is not streamed.
    pub fn response(&self, body: &[u8]) -> Result<ModelResponse, Unreadable> {
        let response = json::value(body).ok_or_else(|| Unreadable("it is not valid JSON".to_owned()))?;
        let has_failed = is_error(&response);
        let mut answer = ModelResponse { is_finished: true, has_failed, ..ModelResponse::default() };
        self.read(&response, &mut answer);
        Ok(answer)
    }
}

/// A maker of APIs, and how its SDKs address it.
#[derive(Debug)]
pub struct Provider {
    /// The name of its upstream.
    pub name: &'static str,
    /// A header that only its SDKs send.
    pub sdk_header: Option<&'static str>,
    /// The header that has the key, if that is not `Authorization`.
    pub key_header: Option<&'static str>,
    /// The query parameter that may have the key instead.
    pub key_parameter: Option<&'static str>,
    /// How the paths begin that are its own, whatever API they are of.
    pub path_prefix: Option<&'static str>,
}

/// What a POST to some path does.
#[derive(Clone, Copy, Debug)]
pub enum Endpoint {
    /// It is a turn of a conversation.
    Turn(&'static dyn Api),
    /// It has a price, and is no step.
    Metered(&'static dyn Api),
    /// It costs nothing.
    Free,
    /// What it costs is not known. It may be of a kind that can spend without bound.
    Unmetered(Option<Unbounded>),
}

impl Endpoint {
    /// The first whose ending `path` has. Compatible servers begin their paths in many ways.
    pub(crate) fn by_ending(path: &str, endings: &[(&str, Self)]) -> Option<Self> {
        let fits = |ending: &str| path.ends_with(ending) || path == ending.trim_start_matches("/v1");
        endings.iter().find(|(ending, _)| fits(ending)).map(|(_, endpoint)| *endpoint)
    }
}

/// What a JSON value may be.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// An item of a conversation.
    Message,
    /// A whole response.
    Response,
    /// An event of a stream.
    Event,
    /// A response's token counts.
    Usage,
}

/// What a request asks for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RequestTerms {
    /// The model.
    pub model: String,
    /// How its cost is found.
    pub pricing: Pricing,
    /// Whether its API is that of a server which runs the model itself, so that nobody bills for it.
    pub is_local: bool,
    /// Whether it asks for the model's dearer, fast mode.
    pub is_fast: bool,
    /// Whether the response is to be streamed.
    pub is_streamed: bool,
    /// Whether a stream's usage is something that the client did not ask for.
    pub hides_usage: bool,
    /// Whether its client expects something other than a model's turn. It then has no messages, and is ended by an error.
    pub takes_no_reply: bool,
    /// Its output cap.
    pub cap: Option<u64>,
    /// The lowest cap with which it is still valid. None if it cannot be given one.
    pub least_cap: Option<u64>,
    /// How many answers it asks for.
    pub copies: u64,
    /// The tokens of instructions that the provider adds to it.
    pub preamble: u64,
    /// The stored response that it carries on from.
    pub parent: Option<String>,
    /// The conversation that the provider stores it in.
    pub conversation: Option<String>,
    /// Whether it names other stored context.
    pub has_stored_context: bool,
}

impl RequestTerms {
    /// Those of a request that can use no more than `quote`.
    pub(crate) fn quoted(model: String, quote: Quote) -> Self {
        Self { model, pricing: Pricing::Quoted(quote), ..Self::default() }
    }

    /// Those of a request whose cost cannot be seen.
    pub fn unmetered(kind: Option<Unbounded>) -> Self {
        Self { pricing: Pricing::Unmetered(kind), takes_no_reply: true, ..Self::default() }
    }
}

/// How a request's cost is found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pricing {
    /// From the tokens of its input and its output.
    #[default]
    Tokens,
    /// From what its response says that it used, or else from this.
    Quoted(Quote),
    /// It is not. The request may be of a kind that can spend without bound.
    Unmetered(Option<Unbounded>),
}

/// What an event of a stream does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    /// It announces the response.
    Opening,
    /// It begins a block, which is sealed if it is only valid after the very conversation that it was made for.
    Begins { is_sealed: bool },
    /// It adds to a block, and begins one if none is open.
    Within { is_sealed: bool },
    /// It adds to a block, or is of no account.
    Content,
    /// It ends a block.
    Ends,
    /// It is of a call that the client is to run.
    Call,
    /// It ends the turn.
    Finish,
    /// It has the usage, and nothing else.
    Usage,
    /// Nothing is to follow it.
    Last,
}

/// What the client has had of a stream.
#[derive(Clone, Debug, Default)]
pub struct Sent {
    pub(crate) is_open: bool,
    pub(crate) events: u64,
    pub(crate) blocks: u64,
    /// Whether the last block is unfinished, and whether it is sealed.
    pub(crate) open_block: Option<bool>,
    pub(crate) has_sealed: bool,
    /// The blocks that have ended, where their last event has them whole.
    pub(crate) items: Vec<Value>,
    /// The unfinished message, where its first event has it as an item, and its words so far.
    pub(crate) open_message: Option<(Value, String)>,
    pub(crate) id: Option<String>,
}
