//! One model request, and what its client may get in place of a response.

use std::sync::Arc;

use bytes::Bytes;
use checkrein_models::wire::{Bookmark, Request};
use checkrein_models::{Api, Endpoint, Pricing, RequestTerms, Unreadable};
use hyper::http::request::Parts;

use crate::body::Received;
use crate::caller::Caller;
use crate::reply::{Refusal, Response};
use crate::route;
use crate::servers::Server;
use crate::shared::Shared;
use crate::upstream::Connections;
use crate::worst_case::Input;

/// A model request as it came, with its head made ready for the upstream.
pub struct Inbound {
    pub api: &'static dyn Api,
    pub endpoint: Endpoint,
    pub caller: Caller,
    pub head: Parts,
    pub body: Received,
    pub connections: Arc<Connections>,
}

/// A model request that has been read.
pub struct Exchange<'s> {
    pub shared: &'s Shared,
    pub connections: &'s Connections,
    pub caller: &'s Caller,
    pub head: &'s Parts,
    pub sent: &'s Bytes,
    pub request: Request<'s>,
    pub is_turn: bool,
    /// The name that its model is priced under.
    pub model: String,
    pub server: Arc<Server>,
    pub input: Input,
    /// The mark of the request that it goes on from.
    pub before: Option<Bookmark>,
    /// Whether it is an SDK's retry of a request whose response was judged, and then lost on its way.
    pub is_repeat: bool,
}

/// What a client gets in place of a model's response.
pub enum End {
    /// The run or the agent is stopped. A client that has been told before gets an error.
    Stopped {
        text: String,
        is_news: bool,
    },
    CallRefused(String),
    OverDailyCost(String),
    /// The provider's own error.
    Rejected(Response),
    Failed(Refusal),
    /// It could spend without bound.
    Forbidden(Refusal),
    Invalid(Unreadable),
    NoLedger,
    /// The client has gone, the proxy is going, or the run's time is up.
    Abandoned,
}

impl<'s> Exchange<'s> {
    pub fn read(shared: &'s Shared, inbound: &'s Inbound) -> Result<Self, Unreadable> {
        let Inbound { api, endpoint, caller, head, body, connections } = inbound;
        let earlier = shared.seen.of(&caller.session);
        let marks: Vec<_> = earlier.iter().map(|earlier| earlier.mark).collect();
        let mut request = Request::read(*api, head.uri.path(), &body.plain, &marks)?;
        if let Endpoint::Unmetered(kind) = endpoint {
            request.terms = RequestTerms::unmetered(*kind);
        }
        if route::signer(&head.headers).is_some() {
            request.seal();
        }
        let is_turn = matches!(endpoint, Endpoint::Turn(_)) && request.terms.pricing == Pricing::Tokens;
        let (input, model, before) = (Input::of(&request, &earlier), request.billed_as(), request.goes_on_from());
        let is_repeat = caller.is_retry && marks.contains(&request.mark);
        Ok(Self {
            shared,
            connections,
            caller,
            head,
            sent: &body.sent,
            server: shared.servers.of(&head.uri, &caller.tenant, &request.terms.model),
            request,
            is_turn,
            model,
            input,
            before,
            is_repeat,
        })
    }
}
