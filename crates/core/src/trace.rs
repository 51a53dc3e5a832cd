//! A run's steps for a person to read, with repeats folded.

use std::collections::HashMap;
use std::fmt;

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use crate::units::grouped;
use crate::{CallKey, Entry, Happening, MAIN, Verdict, one_line};

/// The longest cycle that is folded.
const LONGEST_CYCLE: usize = 32;
const WIDTH: usize = 100;

/// One step.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Step {
    /// Its number in the run. A call refused past a limit has that of the step before.
    pub number: u64,
    /// The agent's name.
    pub agent: String,
    /// The call, or the words of a turn with no call.
    pub call: String,
    /// The start of its result; none if it never came back.
    pub result: Option<String>,
    /// Whether it failed or was refused.
    pub failed: bool,
    #[serde(skip)]
    identity: (CallKey, u64),
}

/// Steps `from` to `to`, which are `steps`, `times` over.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Fold {
    /// The first step.
    pub from: u64,
    /// The last step.
    pub to: u64,
    /// How many times `steps` came in a row.
    pub times: usize,
    /// The steps of the first time.
    pub steps: Vec<Step>,
    /// What the model was told on the way, each with its step.
    pub notes: Vec<(u64, String)>,
}

/// Gathers the steps of a run from its record.
#[derive(Debug, Default)]
pub struct Trace {
    steps: Vec<Step>,
    notes: Vec<(u64, String)>,
    open: HashMap<CallKey, Vec<usize>>,
    names: HashMap<String, String>,
    /// The number of each conversation, and of each agent's current one.
    numbers: HashMap<u64, usize>,
    conversations: HashMap<String, usize>,
}

impl Trace {
    /// Adds the next entry of the record.
    pub fn add(&mut self, entry: &Entry) {
        match (&entry.event.what, &entry.verdict) {
            (Happening::Spawned { name, .. }, _) => {
                drop(self.names.insert(entry.event.agent.clone(), one_line(name, 40)))
            }
            (Happening::InConversation(id), _) => {
                let next = self.numbers.len() + 1;
                let number = *self.numbers.entry(*id).or_insert(next);
                let current = self.conversations.entry(entry.event.agent.clone());
                current.and_modify(|current| *current = number).or_insert(1);
            }
            (Happening::Call(_), Verdict::Stop(_)) => {}
            (Happening::Call(call), verdict) => {
                let refusal = if let Verdict::Refuse(refusal) = verdict { Some(refusal.as_str()) } else { None };
                let replaced = call.replaces.and_then(|key| self.open.get_mut(&key)?.pop());
                let at = replaced.unwrap_or(self.steps.len());
                self.open.entry(call.key()).or_default().extend(refusal.is_none().then_some(at));
                self.push(entry, call.request(), call.label(), refusal, refusal.is_some());
                replaced.into_iter().for_each(|at| drop(self.steps.swap_remove(at)));
            }
            (Happening::Outcome(outcome), _) => {
                let at = self.open.get_mut(&outcome.call).filter(|open| !open.is_empty()).map(|open| open.remove(0));
                if let Some(step) = at.and_then(|at| self.steps.get_mut(at)) {
                    step.answer(&outcome.text, outcome.failed);
                }
            }
            (Happening::Said { words, reply }, _) => self.push_words(entry, words, reply),
            (Happening::Withheld, _) => self.push_words(entry, "", "held back by the host as a repeat"),
            (Happening::Finished(words), Verdict::Refuse(refusal)) => self.push_words(entry, words, refusal),
            (Happening::Finished(words), _) if !words.is_empty() => self.push_words(entry, words, ""),
            (Happening::Extended(more), _) => {
                self.notes.push((entry.steps, format!("a person ran `checkrein extend{}`", more.flags())));
            }
            _ => {}
        }
        if let Verdict::Note(note) = &entry.verdict {
            self.notes.push((entry.steps, one_line(note, 400)));
        }
    }

    fn push_words(&mut self, entry: &Entry, words: &str, reply: &str) {
        self.push(entry, CallKey::of_id(words), format!("\"{}\"", one_line(words, WIDTH)), Some(reply), false);
    }

    fn push(&mut self, entry: &Entry, request: CallKey, call: String, result: Option<&str>, failed: bool) {
        let agent = self.names.get(&entry.event.agent).cloned().unwrap_or_else(|| one_line(&entry.event.agent, 40));
        let agent = match self.conversations.get(&entry.event.agent) {
            Some(number @ 2..) => format!("{agent} #{number}"),
            _ => agent,
        };
        let mut step = Step { number: entry.steps, agent, call, result: None, failed, identity: (request, 0) };
        if let Some(result) = result {
            step.answer(result, failed);
        }
        self.steps.push(step);
    }

    /// The steps, each stretch of repeats as one fold.
    pub fn folded(&self) -> Vec<Fold> {
        let (mut folds, mut rest, mut notes) = (Vec::new(), self.steps.as_slice(), self.notes.iter().peekable());
        while let Some(first) = rest.first() {
            let times = |period: usize| {
                1 + rest.iter().zip(rest.iter().skip(period)).take_while(|(a, b)| a.identity == b.identity).count()
                    / period
            };
            let cycles = (1..=LONGEST_CYCLE).map(|period| (period, times(period))).filter(|&(_, times)| times > 1);
            let (period, times) = cycles.rev().max_by_key(|(period, times)| period * (times - 1)).unwrap_or((1, 1));
            let (stretch, after) = rest.split_at(period * times);
            let to = stretch.last().unwrap_or(first).number;
            let notes = std::iter::from_fn(|| notes.next_if(|(step, _)| *step <= to).cloned()).collect();
            folds.push(Fold {
                from: first.number,
                to,
                times,
                steps: stretch.iter().take(period).cloned().collect(),
                notes,
            });
            rest = after;
        }
        folds
    }
}

impl Step {
    fn answer(&mut self, result: &str, failed: bool) {
        (self.result, self.failed, self.identity.1) =
            (Some(one_line(result, WIDTH)), failed, xxh3_64(result.as_bytes()));
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.agent != MAIN {
            write!(f, "[{}] ", self.agent)?;
        }
        match self.result.as_deref() {
            None => write!(f, "{} (no result seen)", self.call),
            Some(result) if self.failed => write!(f, "{} ✗ {result}", self.call),
            Some("") => write!(f, "{}", self.call),
            Some(result) => write!(f, "{} → {result}", self.call),
        }
    }
}

impl fmt::Display for Fold {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.steps.as_slice() {
            [step] if self.times == 1 => write!(f, "step {}: {step}", grouped(self.from))?,
            steps => {
                let (from, to, times) = (grouped(self.from), grouped(self.to), grouped(self.times as u64));
                let numbers = if from == to { format!("step {from}") } else { format!("steps {from} to {to}") };
                let what = if steps.len() == 1 { "call".to_owned() } else { format!("{} calls", steps.len()) };
                write!(f, "{numbers}: the same {what} {times} times")?;
                steps.iter().try_for_each(|step| write!(f, "\n    {step}"))?;
            }
        }
        self.notes.iter().try_for_each(|(step, note)| write!(f, "\n    note at step {}: {note}", grouped(*step)))
    }
}
