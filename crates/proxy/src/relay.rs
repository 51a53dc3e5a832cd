//! A request on its way: sent, its hold kept alive, and its response taken in.

use std::time::Duration;

use bytes::Bytes;
use checkrein_core::{Hold, Money, Verdict, WindowUse};
use checkrein_models::local::Origin;
use checkrein_models::wire::{Dialect, Request, StreamGate};
use checkrein_models::{ModelResponse, Pricing, Unreadable};
use http_body_util::{BodyExt, Full};
use hyper::body::{Body as _, Incoming};
use hyper::header::{CONTENT_ENCODING, CONTENT_TYPE};
use hyper::http::response::Parts;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use crate::admission::{Ticket, lease};
use crate::estimate::Trip;
use crate::exchange::{End, Exchange};
use crate::reply::{Body, Client, Refusal, Response};
use crate::upstream::Failure;
use crate::{Naming, body, caller};

/// How long an upstream may send nothing.
pub const LONGEST_SILENCE: Duration = Duration::from_mins(15);
const RENEW_EVERY: Duration = Duration::from_secs(10);
/// How often a request in flight looks for a person's stop.
const LOOK_EVERY: Duration = Duration::from_millis(800);
/// How often a client hears something while a call is held back.
const KEEP_ALIVE_EVERY: Duration = Duration::from_secs(10);
const TO_READ_AN_ERROR: Duration = Duration::from_secs(30);
/// How long a stream is still read after its client has gone, for the sake of its real usage.
const LINGER: Duration = Duration::from_secs(2);
/// The same for a response that is not streamed. Its provider goes on anyway, and only its usage shows how far.
const LINGER_UNSTREAMED: Duration = Duration::from_mins(2);

/// The last words of a response that is cut. They do not quote the phrase, which the model would read again.
const CUT: &str = "checkrein cut this response short, since it had become one phrase over and over.";

/// What came of sending a request.
pub enum Arrival {
    /// A response, read whole.
    Whole(Response, Box<ModelResponse>),
    /// A stream, which the watch has seen to its end. What may still follow is in the body.
    Streamed(Option<Incoming>),
    /// The provider did no work.
    Unbilled(End),
    /// It may have done any amount.
    Lost(End),
}

pub fn silence() -> Refusal {
    Refusal::new(504, format!("The upstream sent nothing for {} minutes.", LONGEST_SILENCE.as_secs() / 60))
}

pub fn unreachable(failure: &Failure) -> Refusal {
    Refusal::new(502, format!("The upstream did not answer: {}.", failure.why))
}

fn lost(why: &str) -> Arrival {
    Arrival::Lost(End::Failed(Refusal::new(502, why)))
}

fn unreadable(why: &Unreadable) -> Arrival {
    lost(&format!("The upstream's response cannot be judged: {why}."))
}

/// Does `work`, unless the client has been gone for `linger` first.
async fn while_wanted<T>(
    client: &mut Client,
    left_at: &mut Option<Instant>,
    linger: Duration,
    work: impl Future<Output = T>,
) -> Option<T> {
    let given_up = async {
        client.gone().await;
        sleep_until(*left_at.get_or_insert_with(Instant::now) + linger).await;
    };
    tokio::select! {
        biased;
        done = work => Some(done),
        () = given_up => None,
    }
}

impl Exchange<'_> {
    fn linger(&self) -> Duration {
        if self.request.terms.is_streamed { LINGER } else { LINGER_UNSTREAMED }
    }

    /// Sends the request and takes in its response. The words of a stream go to the client as they come.
    pub async fn relay(&self, ticket: &Ticket<'_>, client: &mut Client, watch: &mut StreamGate) -> Arrival {
        let arrival = tokio::select! {
            biased;
            arrival = self.fetch(ticket, client, watch) => arrival,
            () = self.keep(ticket) => Arrival::Lost(End::Abandoned),
            () = self.shared.ending() => lost("The proxy is shutting down."),
        };
        ticket.trip().end();
        let answer = match &arrival {
            Arrival::Whole(_, answer) => answer,
            _ => &watch.answer,
        };
        let shows_nothing = answer.tokens.is_some() && answer.origin == Origin::Unknown && answer.cost.is_none();
        if shows_nothing && self.server.is_worth_asking() {
            self.server.ask(self.connections, self.head, &self.request.terms.model).await;
        }
        arrival
    }

    /// Renews the hold, until a person stops the run or its time is up. Any other stop lets a paid response arrive.
    async fn keep(&self, ticket: &Ticket<'_>) {
        let mut renewed = Instant::now();
        loop {
            let left = ticket.deadline.checked_duration_since(Instant::now());
            sleep(left.map_or(LOOK_EVERY, |left| (left + Duration::from_millis(2)).min(LOOK_EVERY))).await;
            if self.shared.accounts.update(self.caller, false, crate::judgement::is_stopped_by_person).unwrap_or(false)
            {
                return;
            } else if renewed.elapsed() < RENEW_EVERY && Instant::now() < ticket.deadline {
                continue;
            }
            renewed = Instant::now();
            let hold = Hold { until: lease(checkrein_session::now()), ..ticket.hold.clone() };
            // A hold that cannot be renewed lapses, and is charged in full.
            let _ = ticket.day.as_ref().map(|day| day.renew(&hold));
            let stopped = self.shared.accounts.update(self.caller, false, |session| {
                if session.run().is_some_and(|run| run.account().is_holding(&hold.id)) {
                    let _ = session.set_aside(&self.caller.agent, hold);
                }
                matches!(session.turn(&self.caller.agent), Verdict::Stop(_))
            });
            // A response that is nearly there gets a second more, for the sake of its real usage.
            if stopped.unwrap_or(false) && Instant::now() >= ticket.deadline + Duration::from_secs(1) {
                return;
            }
        }
    }

    async fn fetch(&self, ticket: &Ticket<'_>, client: &mut Client, watch: &mut StreamGate) -> Arrival {
        let (terms, known, mut left_at) = (&self.request.terms, self.server.known().dialect, None);
        let (mut dialect, cap) = (known.unwrap_or_default(), ticket.plan.cap);
        let adds_fields = dialect.adds_to(terms, cap);
        // Each turn leaves out or renames a field of the proxy's, so there are few.
        let (head, body) = loop {
            let (head, mut body) = match self.send(ticket, dialect, client, &mut left_at).await {
                Ok(response) => response,
                Err(arrival) => return arrival,
            };
            if head.status.is_success() {
                break (head, body);
            }
            if !(matches!(head.status.as_u16(), 400 | 422) && dialect.adds_to(terms, cap)) {
                return turned_down(Response::from_parts(head, Body::Passed(body)));
            }
            let Ok(Ok(bytes)) = timeout(TO_READ_AN_ERROR, body::read(&mut body)).await else {
                return Arrival::Unbilled(End::Failed(Refusal::new(502, "The upstream's error was cut off.")));
            };
            let plain = body::decoded(&bytes, &head.headers).ok().flatten();
            let next = dialect.after(&String::from_utf8_lossy(plain.as_ref().unwrap_or(&bytes)), terms, cap);
            match next.or_else(|| dialect.plainer(terms).filter(|_| known.is_none())) {
                Some(next) => dialect = next,
                None => return turned_down(Response::from_parts(head, Body::Whole(Some(bytes)))),
            }
        };
        if adds_fields && known != Some(dialect) {
            self.server.learn(|known| known.dialect = Some(dialect));
        }
        self.take_in(ticket, (head, body), client, &mut left_at, watch).await
    }

    /// Sends the request in `dialect`, and waits for the head of its response.
    async fn send(
        &self,
        ticket: &Ticket<'_>,
        dialect: Dialect,
        client: &mut Client,
        left_at: &mut Option<Instant>,
    ) -> Result<(Parts, Incoming), Arrival> {
        let request = self.outbound(ticket, dialect).map_err(|why| Arrival::Unbilled(End::Invalid(why)))?;
        // A provider learns that nobody waits for an answer only when it streams one.
        *ticket.trip() = Trip::begin(!self.request.terms.is_streamed);
        let sent = timeout(LONGEST_SILENCE, self.connections.send(request));
        let sent = while_wanted(client, left_at, self.linger(), sent).await.ok_or(Arrival::Lost(End::Abandoned))?;
        let sent = sent.map_err(|_| Arrival::Lost(End::Failed(silence())))?;
        ticket.trip().may_go_on = false;
        let (mut head, body) = match sent {
            Ok(response) => response.into_parts(),
            Err(failure) if failure.was_sent => return Err(Arrival::Lost(End::Failed(unreachable(&failure)))),
            Err(failure) => return Err(Arrival::Unbilled(End::Failed(unreachable(&failure)))),
        };
        caller::strip(&mut head.headers);
        head.version = hyper::Version::HTTP_11;
        Ok((head, body))
    }

    /// Takes in the body of a response whose status says that all is well.
    async fn take_in(
        &self,
        ticket: &Ticket<'_>,
        (head, mut body): (Parts, Incoming),
        client: &mut Client,
        left_at: &mut Option<Instant>,
        watch: &mut StreamGate,
    ) -> Arrival {
        let kind = String::from_utf8_lossy(head.headers.get(CONTENT_TYPE).map_or(&[], |kind| kind.as_bytes()))
            .to_ascii_lowercase();
        let is_read = match self.request.terms.pricing {
            Pricing::Tokens => true,
            Pricing::Quoted(_) => kind.contains("json") || kind.contains("event-stream"),
            Pricing::Unmetered(_) => false,
        };
        if !is_read {
            return Arrival::Whole(Response::from_parts(head, Body::Passed(body)), Box::default());
        }
        if kind.contains("event-stream")
            || (self.request.terms.is_streamed && !kind.replace("ndjson", "").contains("json"))
        {
            if head.headers.get(CONTENT_ENCODING).is_some_and(|coding| coding != "identity") {
                return lost("The upstream compressed a stream, though it was asked not to.");
            }
            read_headers(&head, &mut watch.answer);
            watch.answer.plan = self.plan_in(&head);
            client.open(head);
            return stream(body, &self.request, ticket, client, left_at, watch).await;
        }
        match body.size_hint().exact() {
            Some(length) => ticket.trip().unread = length,
            None => ticket.trip().may_go_on = true,
        }
        let bytes =
            match while_wanted(client, left_at, self.linger(), timeout(LONGEST_SILENCE, body::read(&mut body))).await {
                Some(Ok(Ok(bytes))) => bytes,
                _ => return lost("The upstream's response was cut off, or is too large."),
            };
        let plain = body::decoded(&bytes, &head.headers).ok().flatten();
        let answer = self.request.api.response(plain.as_ref().unwrap_or(&bytes));
        ticket.trip().arrived(if answer.is_ok() { 0 } else { bytes.len() as u64 });
        let mut answer = match answer {
            Ok(answer) => answer,
            Err(why) => return unreadable(&why),
        };
        read_headers(&head, &mut answer);
        answer.plan = self.plan_in(&head);
        let response = Response::from_parts(head, Body::Whole(Some(bytes)));
        if answer.is_rejection() { turned_down(response) } else { Arrival::Whole(response, Box::new(answer)) }
    }

    /// What a response's head says of its client's subscription. The clients of a shared proxy each have their own.
    fn plan_in(&self, head: &Parts) -> Vec<WindowUse> {
        let host = checkrein_hosts::named(self.caller.client).filter(|_| self.shared.naming != Naming::ByRequest);
        let header = |name: &str| Some(head.headers.get(name)?.to_str().ok()?.to_owned());
        host.map(|host| (host.client.plan_in_headers)(&header, checkrein_session::now())).unwrap_or_default()
    }

    fn outbound(&self, ticket: &Ticket, dialect: Dialect) -> Result<hyper::Request<Full<Bytes>>, Unreadable> {
        let mut head = self.head.clone();
        let edited = self.request.edited(ticket.plan.cap, dialect, ticket.notes.iter())?;
        if edited.is_some() {
            head.headers.remove(CONTENT_ENCODING);
        }
        Ok(hyper::Request::from_parts(head, Full::new(edited.map_or_else(|| self.sent.clone(), Bytes::from))))
    }
}

/// What comes of a response that is no answer.
fn turned_down(response: Response) -> Arrival {
    match response.status().as_u16() {
        // The client would follow it, out of the proxy's sight.
        300..400 => Arrival::Unbilled(End::Failed(Refusal::new(502, "The upstream redirects. Name its new address."))),
        // A gateway gave up on the model, which was working until then.
        504 | 524 => Arrival::Lost(End::Rejected(response)),
        _ => Arrival::Unbilled(End::Rejected(response)),
    }
}

/// Takes in what a response's head says of its bill.
fn read_headers(head: &Parts, answer: &mut ModelResponse) {
    let text = |name: &str| head.headers.get(name)?.to_str().ok();
    // LiteLLM says zero where it does not know.
    let stated = text("x-litellm-response-cost").and_then(|usd| usd.parse().ok()).filter(|usd| *usd > 0.0);
    answer.cost = answer.cost.or(stated.map(Money::from_usd));
    answer.is_standard |= text("x-gemini-service-tier") == Some("standard");
    if text("server") == Some("llama.cpp") {
        answer.origin = answer.origin.max(Origin::Local);
    }
}

async fn stream(
    mut body: Incoming,
    request: &Request<'_>,
    ticket: &Ticket<'_>,
    client: &mut Client,
    left_at: &mut Option<Instant>,
    watch: &mut StreamGate,
) -> Arrival {
    let (mut heard_at, mut spoke_at) = (Instant::now(), Instant::now());
    while !watch.is_over() {
        let (passed, is_last) =
            match while_wanted(client, left_at, LINGER, timeout(KEEP_ALIVE_EVERY, body.frame())).await {
                Some(Ok(Some(Ok(frame)))) => {
                    heard_at = Instant::now();
                    (watch.feed(frame.data_ref().map_or(&[], |bytes| bytes)), false)
                }
                Some(Ok(None)) => (watch.end(), true),
                Some(Err(_)) if heard_at.elapsed() < LONGEST_SILENCE => (Ok(Vec::new()), false),
                // Some servers break the connection after an error.
                Some(Ok(Some(Err(_)))) if watch.answer.has_failed => return Arrival::Streamed(None),
                _ => return lost("The stream was cut off."),
            };
        ticket.trip().hear(&watch.answer);
        let mut passed = match passed {
            Ok(passed) => passed,
            Err(why) => return unreadable(&why),
        };
        if passed.is_empty() && spoke_at.elapsed() >= KEEP_ALIVE_EVERY {
            passed = watch.keep_alive();
        }
        if !passed.is_empty() {
            spoke_at = Instant::now();
        }
        if !client.send(passed).await || left_at.is_some_and(|then| then.elapsed() > LINGER) {
            return Arrival::Lost(End::Abandoned);
        }
        if !is_last && watch.finds_refrain(request) && ticket.cuts_refrains {
            ticket.trip().saw_all();
            watch.cut(request, CUT);
            // Dropping the body closes the connection, which is what stops the model.
            return Arrival::Streamed(None);
        }
        if is_last {
            return if watch.is_over() || watch.answer.is_finished {
                Arrival::Streamed(None)
            } else {
                lost("The stream was cut off.")
            };
        }
    }
    Arrival::Streamed(Some(body))
}

/// Passes on the `[DONE]` or blank lines that some servers send after their last event. It frees the connection too.
pub async fn drain(mut body: Incoming, client: &mut Client) {
    let rest = async {
        while let Some(Ok(frame)) = body.frame().await {
            let is_idle = |bytes: &Bytes| matches!(bytes.trim_ascii(), b"" | b"data: [DONE]");
            client.send(frame.into_data().ok().filter(is_idle).unwrap_or_default()).await;
        }
    };
    let _ = timeout(LINGER, rest).await;
}
