//! An agent's turns with its model: the check before each, and the bill after.

use std::sync::atomic::Ordering;

use checkrein_core::{Money, RunState, Status, Tokens};
use checkrein_models::by_shape::ResponseReader;
use serde_json::Value;

use crate::run::{Run, Stopped, told};
use checkrein_session::{Response, Session};

/// What the record has in place of a model's name, for what a response costs beyond its text.
const FEES: &str = "searches and media";
const NO_USAGE: &str = "A model response came with no usage, so the real tokens and cost are higher than those counted. \
    To stream Chat Completions, set `stream_options.include_usage`. Count a framework's own response with `used`.";
const CUT_SHORT: &str = "A stream was left with no usage yet, so its tokens are an estimate.";
const BYTES_A_TOKEN: u64 = 4;
const NOTHING_METERED: &str = "No model response has been counted, so the limits on tokens and cost do not hold. \
    Meter each response, or start the program with `checkrein run`.";
/// Some frameworks report usage late, but not after this many steps.
const STEPS_TO_FIRST_USAGE: u64 = 10;

impl Run {
    /// Asks before a model request. `Some` is a note to add to that request.
    ///
    /// If the last response called no tool and the agent goes on regardless, that counts as a step now.
    pub fn turn(&self) -> Result<Option<String>, Stopped> {
        self.turn_after("")
    }

    /// As [`turn`](Self::turn), for a request that ends in this `message` of a user, which may ask for a call again.
    pub fn turn_after(&self, message: &str) -> Result<Option<String>, Stopped> {
        self.agent.turns.fetch_add(1, Ordering::Relaxed);
        let (agent, uncounted) = (&self.agent.id, self.agent.uncounted.lock().take());
        told(self.tell(|session| {
            let said = uncounted.map(|(words, conversation)| {
                self.converse(session, conversation);
                session.said(agent, &words, message)
            });
            self.converse(session, self.conversation);
            said.unwrap_or_default().tighten(session.turn(agent))
        }))
    }

    /// Counts a response just as its API gave it, and keeps its words for the hand-back.
    ///
    /// It may be of any API of OpenAI, Anthropic, Gemini, Bedrock or Ollama that the proxy reads: a whole response,
    /// the last event of a stream, or a list of a stream's events. One with no usage becomes a caveat.
    pub fn meter(&self, response: &Value) {
        self.stream().push(response);
    }

    /// Counts a streamed response: push each event, and drop the stream at its end.
    pub fn stream(&self) -> Stream {
        Stream { run: self.clone(), reader: ResponseReader::default(), request_bytes: 0 }
    }

    /// Counts a response of any other shape. Given again with the same id before the next turn, it counts once.
    ///
    /// With no tokens and no cost it becomes a caveat.
    pub fn used(&self, response: Response) {
        self.count(response, Money(0), "");
    }

    /// Keeps what the model said beside its calls, for the hand-back.
    pub fn words(&self, words: &str) {
        self.update(|session| session.words(&self.agent.id, words));
    }

    /// Counts a turn with no call after which the agent goes on, with what it was answered. `Some` is a note for it.
    pub fn said(&self, words: &str, reply: &str) -> Result<Option<String>, Stopped> {
        self.agent.uncounted.lock().take();
        told(self.tell(|session| session.said(&self.agent.id, words, reply)))
    }

    /// A limit that was given for tokens or cost must not seem to hold while nothing counts them.
    pub(crate) fn mind_missing_usage(&self, session: &mut Session) {
        let is_missing = |run: &RunState| {
            let (limits, spent) = (run.terms().limits, run.spent());
            let is_due = spent.steps >= STEPS_TO_FIRST_USAGE || spent.steps > 0 && run.status() == Status::Finished;
            let is_told = || run.caveats().iter().any(|it| [NOTHING_METERED, NO_USAGE].contains(&it.as_str()));
            let has_limit = limits.tokens.is_some() || limits.cost.is_some();
            has_limit && is_due && (spent.tokens, spent.cost) == (0, Money(0)) && !is_told()
        };
        if !session.has_joined() && session.run().is_some_and(is_missing) {
            session.caveat(NOTHING_METERED);
        }
    }

    fn count(&self, response: Response, fees: Money, words: &str) {
        // Some servers give many responses one id.
        let input = Tokens { output: 0, ..response.tokens }.total();
        let turn = self.agent.turns.load(Ordering::Relaxed);
        let id = response.id.map(|id| format!("{id}/{}/{turn}/{input}", self.agent.id));
        self.update(|session| {
            if response.is_empty() {
                session.caveat(NO_USAGE);
            }
            session.used(&self.agent.id, Response { id: id.as_deref(), ..response });
            let id = id.map(|id| id + "/fees");
            session.used(
                &self.agent.id,
                Response { id: id.as_deref(), model: FEES, cost: Some(fees), ..Response::default() },
            );
            session.words(&self.agent.id, words);
        });
    }
}

/// A response that is being streamed. It is counted when dropped, with what has come of it.
#[derive(Debug)]
pub struct Stream {
    run: Run,
    reader: ResponseReader,
    request_bytes: u64,
}

impl Stream {
    /// Gives the size of its request, from which the input is estimated if it is left before its usage comes.
    pub fn answers(&mut self, request_bytes: u64) {
        self.request_bytes = request_bytes;
    }

    /// Takes in one event, just as its API gave it.
    pub fn push(&mut self, event: &Value) {
        self.reader.add(event);
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let answer = std::mem::take(&mut self.reader).finish();
        if answer.is_rejection() {
            return;
        }
        let model = &answer.billed_as(answer.model.as_deref().unwrap_or("an unnamed model"));
        let response =
            Response { id: answer.id.as_deref(), model, tokens: answer.tokens.unwrap_or_default(), cost: answer.cost };
        let is_cut = answer.tokens.is_none() && answer.model.is_some() && !answer.is_finished;
        let response = if is_cut {
            self.run.caveat(CUT_SHORT);
            let input =
                answer.input.unwrap_or(Tokens { input: self.request_bytes / BYTES_A_TOKEN, ..Tokens::default() });
            Response { tokens: Tokens { output: answer.shown_tokens(), ..input }, ..response }
        } else {
            response
        };
        self.run.count(response, answer.fees(model), &answer.words);
        *self.run.agent.uncounted.lock() = (!answer.has_calls()).then_some((answer.words, self.run.conversation));
    }
}
