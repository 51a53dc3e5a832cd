//! The way of one model request, from the client's bytes to its reply: admit, relay, judge.

use std::sync::Arc;

use checkrein_models::wire::StreamGate;
use checkrein_models::{Ending, Unreadable};
use serde_json::json;

use crate::billing::Outcome;
use crate::exchange::{End, Exchange, Inbound};
use crate::judgement::Judgement;
use crate::metrics::Fate;
use crate::relay::{self, Arrival};
use crate::reply::{self, Client, Refusal};
use crate::shared::Shared;

/// How often the model is asked again for one request, after a call of its was refused.
const ASKS_AGAIN: usize = 3;
/// The tool that a refused call is turned into, for a host that will say it has no such tool and go on.
const STAND_IN: &str = "checkrein_refused_call";

pub async fn run(shared: Arc<Shared>, inbound: Inbound, mut client: Client) {
    let fate = match Exchange::read(&shared, &inbound) {
        Ok(exchange) => exchange.serve(&mut client).await,
        Err(why) => {
            client.respond(invalid(&why).response(inbound.api)).await;
            Fate::Invalid
        }
    };
    shared.metrics.end(fate);
}

fn invalid(why: &Unreadable) -> Refusal {
    Refusal::new(400, format!("This request cannot be metered, so it is not forwarded: {why}."))
}

impl Exchange<'_> {
    async fn serve(&self, client: &mut Client) -> Fate {
        self.find_run();
        let (mut watch, mut refusal) = (StreamGate::new(&self.request), None);
        for asked in 0.. {
            let end = match self.ask_once(client, &mut watch, asked).await {
                Judgement::Pass if watch.answer.has_failed => return Fate::Rejected,
                Judgement::Pass => break,
                Judgement::Replace(end) => end,
                Judgement::AskAgain(why) => {
                    refusal = Some(why);
                    watch.go_on();
                    continue;
                }
            };
            // In a stream that has begun, an error of the second asking has no way to the client.
            let end = match (end, refusal) {
                (End::Rejected(_), Some(why)) if client.is_streaming() => End::CallRefused(why),
                (end, _) => end,
            };
            return self.end(client, &watch, end).await;
        }
        Fate::Answered
    }

    /// Asks the model, and gives the client the response if it passes.
    async fn ask_once(&self, client: &mut Client, watch: &mut StreamGate, asked: usize) -> Judgement {
        let ticket = match self.admit(client, asked == 0).await {
            Ok(ticket) => ticket,
            Err(end) => return Judgement::Replace(end),
        };
        let arrival = self.relay(&ticket, client, watch).await;
        let can_ask_again = asked < ASKS_AGAIN && watch.can_go_on();
        let outcome = match &arrival {
            Arrival::Whole(_, answer) => Outcome::Answered { answer, can_ask_again },
            Arrival::Streamed(_) if watch.answer.is_rejection() => Outcome::Unbilled,
            Arrival::Streamed(_) => Outcome::Answered { answer: &watch.answer, can_ask_again },
            Arrival::Unbilled(_) => Outcome::Unbilled,
            Arrival::Lost(_) => Outcome::Lost(&watch.answer),
        };
        let judgement = self.judge(&ticket, outcome).await;
        match (arrival, judgement) {
            (Arrival::Whole(response, _), Judgement::Pass) => client.respond(response).await,
            (Arrival::Streamed(rest), Judgement::Pass) => {
                client.send(watch.release()).await;
                if let Some(rest) = rest {
                    relay::drain(rest, client).await;
                }
            }
            (Arrival::Unbilled(end) | Arrival::Lost(end), Judgement::Pass) => return Judgement::Replace(end),
            (Arrival::Whole(_, answer), judgement) => {
                watch.answer = *answer;
                return judgement;
            }
            (_, judgement) => return judgement,
        }
        Judgement::Pass
    }

    async fn end(&self, client: &mut Client, watch: &StreamGate, end: End) -> Fate {
        self.leave_unanswered(false);
        let (refusal, fate) = match end {
            End::Stopped { text, is_news } => return self.conclude(client, watch, text, is_news, Fate::Stopped).await,
            End::CallRefused(_) if self.caller.survives_unknown_tools() && client.is_streaming() => {
                let call = Ending::Call { tool: STAND_IN.to_owned(), args: json!({}) };
                client.send(watch.close(&self.request.reply(call))).await;
                return Fate::CallRefused;
            }
            End::CallRefused(why) => return self.conclude(client, watch, why, true, Fate::CallRefused).await,
            End::OverDailyCost(why) => return self.conclude(client, watch, why, false, Fate::OverDailyCost).await,
            End::Rejected(response) => {
                client.respond(response).await;
                return Fate::Rejected;
            }
            End::Failed(refusal) => (refusal, Fate::Cut),
            End::Forbidden(refusal) => (refusal, Fate::Invalid),
            End::Invalid(why) => (invalid(&why), Fate::Invalid),
            End::NoLedger => {
                (Refusal::new(503, "The ledger cannot be reached, so nothing can be spent."), Fate::NoLedger)
            }
            End::Abandoned => (Refusal::new(503, "The request was given up."), Fate::Cut),
        };
        client.respond(refusal.response(self.request.api)).await;
        fate
    }

    /// Ends the client's run with `text`: as a final message or call if it `may_reply` and will take one, else as an error.
    async fn conclude(
        &self,
        client: &mut Client,
        watch: &StreamGate,
        text: String,
        may_reply: bool,
        fate: Fate,
    ) -> Fate {
        let (api, has_words) = (self.request.api, !watch.answer.words.trim().is_empty());
        let words = if has_words { format!("{}\n\n{text}", watch.unsent_words()) } else { text.clone() };
        match self.request.last_word(&words).filter(|_| may_reply) {
            _ if client.is_streaming() && !may_reply => {
                _ = client.send(api.framing().write(&api.broken_off(&text))).await
            }
            reply if client.is_streaming() => {
                client.send(watch.close(&reply.unwrap_or_else(|| self.request.reply(Ending::Text(words))))).await;
            }
            Some(reply)
                if self.request.terms.is_streamed && api.streams_events(self.head.uri.query().unwrap_or_default()) =>
            {
                client.respond(reply::own(200, api.framing().content_type(), watch.close(&reply))).await;
            }
            Some(reply) => {
                let whole = if self.request.terms.is_streamed { json!([api.whole(&reply)]) } else { api.whole(&reply) };
                client.respond(reply::own(200, "application/json", whole.to_string())).await;
            }
            None => client.respond(Refusal::stop(text).response(api)).await,
        }
        fate
    }
}
