//! What a request can have used, when no usage came: what has arrived, and what the model had time to write unseen.

use std::time::Duration;

use checkrein_core::{Money, Tokens};
use checkrein_models::ModelResponse;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use crate::memo::Kept;
use crate::worst_case::{Input, Plan};

/// The tokens a second that are allowed for until a model has finished a response, and the least after that.
const UNKNOWN_SPEED: f64 = 2_000.0;
const LEAST_SPEED: f64 = 500.0;
/// How many times its fastest so far a model may be.
const MARGIN: f64 = 2.0;
/// How far a model may be ahead of what has arrived.
const LAG: Duration = Duration::from_millis(100);
/// A longer pause between the pieces of an answer may be reasoning.
const LONGEST_PAUSE: Duration = Duration::from_millis(250);
/// The bytes that a token of output takes in a body, at the least.
const BYTES_A_TOKEN: u64 = 3;
/// The tokens of an answer that frame it, and never show.
const FRAMING: u64 = 32;
/// Input is never taken to have fewer tokens a byte than plain prose has.
const LEAST_DENSITY: f64 = 0.25;

/// What was seen of a request on its way.
#[derive(Clone, Copy, Debug, Default)]
pub struct Trip {
    /// How long the model showed no words or calls.
    silence: Duration,
    /// How long it took to show its first reasoning.
    lead: Option<Duration>,
    /// How long it took in all.
    time: Duration,
    /// When it was sent, or last showed more.
    since: Option<Instant>,
    /// The [`ModelResponse::progress`] at that time.
    progress: usize,
    /// The size of a body that could not be read.
    pub unread: u64,
    /// Whether the model may still be working on it.
    pub may_go_on: bool,
}

impl Trip {
    /// That of a request that is sent now.
    pub fn begin(may_go_on: bool) -> Self {
        Self { since: Some(Instant::now()), may_go_on, ..Self::default() }
    }

    /// Its body has come whole, and so many bytes of it could not be read.
    pub fn arrived(&mut self, unread: u64) {
        (self.unread, self.may_go_on) = (unread, false);
    }

    /// Takes in how far its streamed answer has come.
    pub fn hear(&mut self, answer: &ModelResponse) {
        let progress = answer.progress();
        if self.lead.is_none() && answer.has_thoughts() {
            self.lead = self.since.map(|since| self.silence + since.elapsed());
        }
        let before = std::mem::replace(&mut self.progress, progress);
        if progress != before {
            let pause = self.lap();
            self.silence += if before == 0 || pause > LONGEST_PAUSE { pause } else { Duration::ZERO };
        }
    }

    /// Its answer ran away in plain sight. If that was in its reasoning, then the reasoning was no summary of more.
    pub fn saw_all(&mut self) {
        if let Some(lead) = self.lead.filter(|_| self.progress == 0) {
            self.lap();
            self.silence = lead;
        }
    }

    /// Nothing more is to come.
    pub fn end(&mut self) {
        let pause = self.lap();
        self.silence += pause;
    }

    /// Whether more tokens were billed `unseen` than an estimate could allow for, with its margin, in that time.
    pub fn outran_the_clock(&self, unseen: u64) -> bool {
        unseen as f64 * MARGIN > UNKNOWN_SPEED * self.time.as_secs_f64()
    }

    fn lap(&mut self) -> Duration {
        let lap = self.since.replace(Instant::now()).map(|since| since.elapsed()).unwrap_or_default();
        self.time += lap;
        lap
    }
}

/// The tokens of each answer in a finished response that were billed and did not show.
pub fn unseen(answer: &ModelResponse, used: &Tokens, plan: &Plan) -> u64 {
    (used.output.saturating_sub(answer.shown_tokens()) / plan.copies).saturating_sub(FRAMING)
}

/// What a run was spared by estimates for models that had not yet finished a response. It is charged after all if a
/// response then outruns the clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spared {
    pub output: u64,
    pub cost: Money,
}

impl Spared {
    /// Takes out as much as fits. The rest stays due.
    pub fn take(&mut self, tokens: u64, money: Money) -> Self {
        let taken = Self { output: self.output.min(tokens), cost: self.cost.min(money) };
        *self = Self { output: self.output - taken.output, cost: Money(self.cost.0 - taken.cost.0) };
        taken
    }
}

impl Kept for Spared {
    const KEY: &str = "proxy spared";
}

/// The most that a model's finished responses have shown it to do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pace {
    /// Tokens a second of output that did not show.
    speed: Option<f64>,
    /// Tokens a byte of input.
    density: Option<f64>,
    /// Tokens of one input.
    largest: u64,
    /// Tokens in one answer.
    pub longest: u64,
}

impl Pace {
    pub fn learn(&mut self, input: &Input, trip: &Trip, used: &Tokens, unseen: u64) {
        let speed = unseen as f64 / trip.silence.as_secs_f64().max(0.001);
        self.speed = Some(self.speed.unwrap_or(0.0).max(speed));
        if let Some(bytes) = input.bytes() {
            let density = (used.total() - used.output) as f64 / bytes as f64;
            self.density = Some(self.density.unwrap_or(LEAST_DENSITY).max(density));
        }
        self.largest = self.largest.max(used.total() - used.output);
        self.longest = self.longest.max(used.output);
    }

    pub fn is_known(&self) -> bool {
        self.speed.is_some()
    }

    /// A high estimate of a request's input: a tenth denser than any before it.
    pub fn input(&self, input: &Input, plan: &Plan) -> u64 {
        let by_density = input.bytes().zip(self.density).map(|(bytes, density)| (bytes as f64 * density * 1.1).ceil());
        let tokens = by_density.map(|tokens| tokens as u64).or_else(|| input.open_estimate(self.largest));
        tokens.map_or(plan.input, |tokens| tokens.saturating_add(plan.notes).min(plan.input))
    }

    /// A high estimate of its output: what has arrived, and what its silence had time for.
    pub fn output(&self, trip: &Trip, answer: &ModelResponse, plan: &Plan) -> u64 {
        if trip.may_go_on {
            return plan.output;
        }
        let speed = self.speed.map_or(UNKNOWN_SPEED, |speed| (MARGIN * speed).max(LEAST_SPEED));
        // A body of known size was whole before it was sent.
        let lag = if trip.unread > 0 { Duration::ZERO } else { LAG };
        let unseen = (speed * (trip.silence + lag).as_secs_f64()) as u64;
        let shown = answer.shown_tokens().saturating_add(trip.unread / BYTES_A_TOKEN);
        unseen.saturating_mul(plan.copies).saturating_add(shown).min(plan.output)
    }
}
