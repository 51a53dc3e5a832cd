//! The stops that a proxy has met: a line in its log for each, and a count for each reason.

use std::collections::VecDeque;
use std::sync::Mutex;

use checkrein_core::{HandBack, Reason, Start, one_line};
use checkrein_session::Session;
use serde_json::json;

use crate::accounts::{lock, log};

/// How many stops by a person are remembered, so that each counts once.
const MOST_KNOWN: usize = 1024;
/// These are counted from zero, since an alert cannot see the rise of a series that has only just appeared.
const REASONS: [Reason; 13] = [
    Reason::Steps,
    Reason::Time,
    Reason::Tokens,
    Reason::Cost,
    Reason::Depth,
    Reason::Subagents,
    Reason::Stuck,
    Reason::Rule,
    Reason::Person,
    Reason::Day,
    Reason::Week,
    Reason::Month,
    Reason::Plan,
];

pub struct Stops {
    is_logged: bool,
    counts: Mutex<Vec<(Reason, u64)>>,
    /// The run and the step of the latest stops by a person.
    known: Mutex<VecDeque<(String, u64)>>,
}

/// A stop that may be news.
pub struct Met(HandBack, Start);

impl Met {
    /// The stop that this update made; or else one by a person, which no proxy makes.
    pub fn in_update(session: &Session) -> Option<Self> {
        let run = session.run()?;
        let by_person = || run.hand_back().filter(|hand_back| hand_back.stop.reason == Reason::Person);
        Some(Self(session.new_stop().cloned().or_else(by_person)?, run.start().clone()))
    }

    /// It as `key=value` pairs, which log collectors read. It has nothing of the task.
    fn line(&self) -> String {
        let Self(HandBack { run, stop, spent, .. }, start) = self;
        let (reason, step, tokens, cost) = (stop.reason.name(), stop.step, spent.tokens, spent.cost.usd());
        let mut line = format!("stopped run={run} reason={reason} step={step} tokens={tokens} cost_usd={cost}");
        let (name, labels) = (start.name.as_deref().unwrap_or_default(), start.labels.join(","));
        let texts = [("name", name), ("labels", &labels), ("why", &stop.why)];
        for (key, text) in texts.into_iter().filter(|(_, text)| !text.is_empty()) {
            line += &format!(" {key}={}", json!(one_line(text, 400)));
        }
        line
    }
}

impl Stops {
    pub fn new(is_logged: bool) -> Self {
        Self { is_logged, counts: Mutex::new(REASONS.map(|reason| (reason, 0)).into()), known: Mutex::default() }
    }

    /// Takes in a stop that the ledger has.
    pub fn add(&self, met: &Met) {
        let HandBack { run, stop, .. } = &met.0;
        if stop.reason == Reason::Person {
            let (mut known, this) = (lock(&self.known), (run.clone(), stop.step));
            if known.contains(&this) {
                return;
            }
            known.truncate(MOST_KNOWN);
            known.push_front(this);
        }
        lock(&self.counts).iter_mut().filter(|(reason, _)| *reason == stop.reason).for_each(|(_, count)| *count += 1);
        if self.is_logged {
            log(&met.line());
        }
    }

    pub fn counts(&self) -> Vec<(Reason, u64)> {
        lock(&self.counts).clone()
    }
}
