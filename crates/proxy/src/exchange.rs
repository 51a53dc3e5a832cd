//! One model request, and what its client may get in place of a response.

use std::sync::{Arc, Mutex};

use bytes::Bytes;
use checkrein_core::{Resent, Tokens};
use checkrein_models::wire::{Bookmark, Request};
use checkrein_models::{Api, Endpoint, ModelResponse, Pricing, RequestTerms, ToolCall, Unreadable};
use hyper::http::request::Parts;

use crate::accounts::lock;
use crate::body::Received;
use crate::caller::Caller;
use crate::conversations::{Scope, Tip, party_of};
use crate::reply::{Refusal, Response};
use crate::route;
use crate::seen::{Earlier, hash};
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
    /// For whom it is made. No conversation passes from one party to another.
    pub party: u64,
    /// The name that its model is priced under.
    pub model: String,
    pub server: Arc<Server>,
    pub input: Input,
    /// The mark of the request that it goes on from.
    pub before: Option<Bookmark>,
    /// Whether it is an SDK's retry of a request whose response was judged, and then lost on its way.
    pub is_repeat: bool,
    /// Whether it is known to continue a conversation.
    pub is_sequel: bool,
    /// Whether it has come before, with no other request in between.
    pub resent: Option<Resent>,
    /// The end of its conversation, until that is filed again.
    tip: Mutex<Option<Tip>>,
    /// Its body without any compression.
    plain: &'s [u8],
}

/// What a client gets in place of a model's response.
pub enum End {
    /// The run or the agent is stopped, or the budget of a label is spent. A client that has been told before gets an error.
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
        let mut earlier = shared.seen.of(&caller.session);
        let marks: Vec<_> = earlier.iter().map(|earlier| earlier.mark).collect();
        let mut request = Request::read(*api, head.uri.path(), &body.plain, &marks)?;
        if let Endpoint::Unmetered(kind) = endpoint {
            request.terms = RequestTerms::unmetered(*kind);
        }
        if route::signer(&head.headers).is_some() {
            request.seal();
        }
        let is_turn = matches!(endpoint, Endpoint::Turn(_)) && request.terms.pricing == Pricing::Tokens;

        let party = party_of(&caller.labels, &request);
        let (conversations, scope) = (&shared.conversations, scope_of(caller, party));
        let same =
            earlier.first().filter(|last| last.mark == request.mark && last.party == party && !caller.is_nameless);
        let continued = is_turn.then(|| conversations.take(scope, &request, same.is_some())).flatten();
        let repeated = (continued.is_none() && caller.is_retry).then(|| conversations.take_repeated(scope, &request));
        let is_repeat = matches!(repeated, Some(Some(_)));
        let tip =
            continued.or(repeated.flatten()).unwrap_or_else(|| Tip::new(scope, shared.accounts.new_id(), &request));
        caller.set_conversation(tip.id);

        let resent = match (tip.rejections, same.filter(|_| !is_repeat)) {
            (0, same) => same.map(|same| Resent { times: same.times, was_rejected: false }),
            (times, _) => Some(Resent { times, was_rejected: true }),
        };
        earlier.extend(tip.last);
        let (input, model, before) = (Input::of(&request, &earlier), request.billed_as(), request.goes_on_from());
        Ok(Self {
            shared,
            connections,
            caller,
            head,
            sent: &body.sent,
            server: shared.servers.of(&head.uri, &caller.tenant, &request.terms.model),
            request,
            is_turn,
            party,
            model,
            input,
            before,
            is_repeat,
            is_sequel: tip.last.is_some(),
            resent,
            tip: Mutex::new(Some(tip)),
            plain: &body.plain,
        })
    }

    /// Remembers an answer that used these `tokens`. If it `is_delivered`, the conversation goes on from there.
    pub fn remember(&self, answer: &ModelResponse, calls: &[ToolCall], tokens: Tokens, is_delivered: bool) {
        if answer.has_failed {
            return self.leave_unanswered(true);
        }
        let earlier = Earlier {
            mark: self.request.mark,
            party: self.party,
            model: hash(&self.request.terms.model),
            response: hash(answer.id.as_deref().unwrap_or_default()),
            input: tokens.total() - tokens.output,
            output: tokens.output,
            times: self.resent.filter(|resent| !resent.was_rejected).map_or(1, |resent| resent.times + 1),
        };
        self.shared.seen.add(&self.caller.session, earlier, self.before);
        let (mut own, scope) = (lock(&self.tip), scope_of(self.caller, self.party));
        if let Some(tip) = own.take_if(|_| is_delivered && self.is_turn) {
            self.file(tip.after(scope, &self.request, self.plain, earlier, answer, calls));
        } else if let Some((tip, id)) = own.as_mut().zip(answer.id.as_deref()) {
            tip.withhold(scope, id);
        }
    }

    /// Lets the conversation go on from where it was. Its client may try again at once, so this comes before the reply.
    pub fn leave_unanswered(&self, was_rejected: bool) {
        // A first request that was turned away here may come next from somebody else.
        if let Some(mut tip) = lock(&self.tip).take().filter(|_| self.is_turn && (self.is_sequel || was_rejected)) {
            tip.rejections = if was_rejected { tip.rejections + 1 } else { 0 };
            self.file(tip);
        }
    }

    fn file(&self, mut tip: Tip) {
        tip.id = self.caller.conversation();
        self.shared.conversations.put(tip);
    }
}

fn scope_of(caller: &Caller, party: u64) -> Scope<'_> {
    Scope { name: &caller.session, agent: &caller.agent, party, is_shared: caller.is_nameless }
}
