//! A run's record: one line of JSON for each update, so that an update is all there or not at all.

use std::collections::BTreeMap;
use std::mem::discriminant;

use checkrein_core::{Amounts, Entry, Held, Moment, Policy, Process, RunState, Start, Status};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::id::RunId;

/// The version of the record's format that this release writes.
pub const FORMAT: u32 = 2;

/// What a session's caller remembers between updates, such as how far it has read a transcript.
pub(crate) type Memo = BTreeMap<String, String>;

/// One update, as a record has it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct RecordLine {
    /// The version of the format, on the first line that is in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub format: Option<u32>,
    /// On the first line, how the run began.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start: Option<Start>,
    /// The changes to the memo. An empty value removes its key.
    #[serde(default, skip_serializing_if = "Memo::is_empty")]
    pub memo: Memo,
    /// The events, each with its verdict.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub entries: Vec<Entry>,
    /// The call about which a person was then being asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    /// Until when the run was then waiting to be extended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waits_until: Option<Moment>,
    /// The process that had taken the run over. It is blank if that is not known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub heir: Option<Process>,
    /// What the run had set aside after the update.
    #[serde(default, skip_serializing_if = "Held::is_empty")]
    pub held: Held,
    /// The run's totals after the update.
    pub spent: Amounts,
    /// Where the run then stood.
    pub status: Status,
}

impl RecordLine {
    /// What can be read of a line that is damaged, or that a later release wrote.
    fn salvage(bytes: &[u8]) -> Self {
        fn field<'v, T: Deserialize<'v> + Default>(line: &'v Value, name: &str) -> T {
            line.get(name).and_then(|value| T::deserialize(value).ok()).unwrap_or_default()
        }
        let line = &serde_json::from_slice(bytes).unwrap_or_default();
        let (format, start, memo) = (field(line, "format"), field(line, "start"), field(line, "memo"));
        // The totals come last, and can be found in what is no longer JSON.
        let after_label = |at| bytes.get(at..)?.strip_prefix(br#""spent":"#);
        let totals = (0..bytes.len()).rev().find_map(after_label).map(serde_json::Deserializer::from_slice);
        let spent = totals.and_then(|mut totals| Amounts::deserialize(&mut totals).ok()).unwrap_or_default();
        Self { format, start, memo, entries: field(line, "entries"), spent, ..Self::default() }
    }
}

/// A run as far as its record has been read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    /// The engine's state. It is large, and changes hands at every update.
    pub run: Box<RunState>,
    /// How many lines could not be read.
    pub damaged: u64,
    /// Which of its session's runs it is.
    pub(crate) number: u64,
    pub(crate) format: u32,
    pub(crate) memo: Memo,
    /// The bytes read, up to the end of the last whole line.
    pub(crate) length: u64,
}

impl Record {
    pub(crate) fn new(number: u64, start: Start) -> Self {
        Self { run: RunState::new(start).into(), damaged: 0, number, format: FORMAT, memo: Memo::new(), length: 0 }
    }

    /// A run of which nothing is read yet. It has its id should its first line be lost.
    pub(crate) fn blank(run: RunId) -> Self {
        Self::new(run.number, Start { id: run.to_string(), ..Start::default() })
    }

    /// Replays the next line of the record, and shows each entry to `visit`. Every run is resumed this way.
    ///
    /// With the `policy` that decided the line, the state is the very one that its writer had. The answer is false if a
    /// verdict differs, and then the state is of no use. With no policy, the recorded verdicts are taken on trust.
    pub(crate) fn replay(&mut self, bytes: &[u8], policy: Option<&Policy>, visit: &mut dyn FnMut(&Entry)) -> bool {
        self.length += bytes.len() as u64;
        let mut line = serde_json::from_slice(bytes).unwrap_or_else(|_| {
            self.damaged += u64::from(!bytes.trim_ascii().is_empty());
            RecordLine::salvage(bytes)
        });
        self.format = line.format.unwrap_or(self.format);
        let before = *self.run.spent();
        if let Some(start) = line.start {
            *self.run = RunState::new(start);
        }
        if self.format == 1 && !line.memo.is_empty() {
            self.damaged += u64::from(!crate::format_1::upgrade(&mut line.memo, &mut self.run));
        }
        line.memo.into_iter().for_each(|(key, value)| self.remember(key, value));
        for entry in &line.entries {
            let was_stopped = matches!(self.run.status(), Status::Stopped(_));
            match policy.map(|policy| self.run.decide(policy, &entry.event).worded()) {
                None => self.run.restore(entry),
                Some(verdict) if was_stopped || discriminant(&verdict) == discriminant(&entry.verdict) => {}
                Some(_) => return false,
            }
            visit(entry);
        }
        // Totals only grow, so a damaged figure gives nothing back.
        self.run.restore_totals(Amounts {
            steps: line.entries.iter().map(|entry| entry.steps).fold(before.steps.max(line.spent.steps), u64::max),
            time: before.time.max(line.spent.time),
            tokens: before.tokens.max(line.spent.tokens),
            cost: before.cost.max(line.spent.cost),
            depth: before.depth.max(line.spent.depth),
            subagents: before.subagents.max(line.spent.subagents),
        });
        true
    }

    pub(crate) fn remember(&mut self, key: String, value: String) {
        if value.is_empty() {
            self.memo.remove(&key);
        } else {
            self.memo.insert(key, value);
        }
    }
}

/// A run in brief.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    /// How it began, but with the process that runs it now.
    pub start: Start,
    /// The call about which a person is being asked.
    pub question: Option<String>,
    /// Until when it waits to be extended. That may be past, if its host was killed.
    pub waits_until: Option<Moment>,
    /// What it has spent.
    pub spent: Amounts,
    /// What it has set aside.
    pub held: Held,
    /// Where it stands.
    pub status: Status,
}

impl Summary {
    /// The summary of a run.
    pub fn of(run: &RunState) -> Self {
        let start = Start { process: run.process().cloned(), ..run.start().clone() };
        let question = run.question().map(str::to_owned);
        Self {
            start,
            question,
            waits_until: run.waits_until(),
            spent: *run.spent(),
            held: Held::of(run.account()),
            status: run.status(),
        }
    }

    /// Reads it from the two ends of a record; none if they are not enough, and the whole must be read.
    pub(crate) fn of_ends(first: &[u8], last: &[u8]) -> Option<Self> {
        let first: RecordLine =
            serde_json::from_slice(first).ok().filter(|line: &RecordLine| line.format <= Some(FORMAT))?;
        let RecordLine { question, waits_until, heir, spent, held, status, .. } = serde_json::from_slice(last).ok()?;
        let mut start = first.start?;
        start.process = heir.or(start.process).filter(|process| *process != Process::default());
        Some(Self { start, question, waits_until, spent, held, status })
    }
}
