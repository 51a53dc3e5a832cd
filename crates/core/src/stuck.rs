//! Tells when an agent repeats the same calls with the same results.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::recent::Recent;
use crate::run::OpenCall;
use crate::{CallKey, Effect, Outcome, one_line};

const LONGEST_CYCLE: usize = 8;

/// A step that has ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Step {
    number: u64,
    identity: (CallKey, u64),
    waits: bool,
    summary: String,
}

impl Step {
    pub fn of_call(call: &OpenCall, outcome: &Outcome) -> Self {
        Self {
            number: call.step,
            identity: (call.request, xxh3_64(outcome.text.as_bytes())),
            waits: call.effect == Effect::Wait,
            summary: format!("`{}` → {}", call.label, one_line(&outcome.text, 100)),
        }
    }

    pub fn of_words(number: u64, words: &str, reply: &str) -> Self {
        let identity = (CallKey::of_id(words), xxh3_64(reply.as_bytes()));
        Self { number, identity, waits: false, summary: format!("\"{}\"", one_line(words, 100)) }
    }
}

/// What is wrong with an agent's late steps.
pub(crate) enum Finding {
    Repeating(String),
    Stuck { why: String, evidence: Vec<String>, since: u64, told_at: u64 },
}

/// One agent's late steps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Watch {
    steps: Recent<Step, { 4 * LONGEST_CYCLE + 1 }>,
    told_at: Option<u64>,
}

impl Watch {
    /// The length of the cycle that the agent is in, and how many steps it has spent there.
    fn cycle(&self) -> Option<(usize, usize)> {
        let latest = || self.steps.iter().rev();
        let span = |period| {
            period
                + latest().zip(latest().skip(period)).take_while(|(a, b)| a.identity == b.identity && !a.waits).count()
        };
        (1..=LONGEST_CYCLE).map(|period| (period, span(period))).find(|(period, span)| *span >= 3 * period)
    }

    /// The step that would carry that cycle on.
    pub fn next_repeat(&self, number: u64) -> Option<Step> {
        let (period, _) = self.cycle()?;
        Some(Step { number, ..self.steps.iter().rev().nth(period - 1)?.clone() })
    }

    pub fn observe(&mut self, step: &Step) -> Option<Finding> {
        self.steps.add(step.clone());
        let latest = || self.steps.iter().rev();
        let Some((period, span)) = self.cycle() else {
            self.told_at = None;
            return None;
        };
        let why = format!("The same steps gave the same results {} times, with no change in between:", span / period);
        let evidence: Vec<_> = latest().take(period).rev().map(|step| step.summary.clone()).collect();
        let since = latest().nth(span - 1)?.number;
        match self.told_at {
            Some(told_at) => (span > 4 * period).then_some(Finding::Stuck { why, evidence, since, told_at }),
            None => {
                self.told_at = Some(step.number);
                Some(Finding::Repeating(format!(
                    "checkrein: {why}\n{}\nTry something else, or the run will be stopped.",
                    evidence.join("\n")
                )))
            }
        }
    }
}
