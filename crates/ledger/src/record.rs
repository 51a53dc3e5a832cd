//! A run's record: one line of JSON for each update, so that an update is all there or not at all.

use std::collections::BTreeMap;
use std::path::Path;

use checkrein_core::{Amounts, Entry, RunState, Start, Status};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::store::RunId;

/// The version of the record's format that this release writes.
pub const FORMAT: u32 = 1;

/// What a session's caller remembers between updates, such as how far it has read a transcript.
pub(crate) type Memo = BTreeMap<String, String>;

/// One update. The first of a record also has `format` and `start`.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Line {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub format: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start: Option<Start>,
    /// The changes to the memo. An empty value removes its key.
    #[serde(default, skip_serializing_if = "Memo::is_empty")]
    pub memo: Memo,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub entries: Vec<Entry>,
    pub spent: Amounts,
    pub status: Status,
}

/// A run as far as its record has been read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    /// The engine's state.
    pub run: RunState,
    /// How many lines could not be read.
    pub damaged: u64,
    pub(crate) memo: Memo,
    /// The bytes read, up to the end of the last whole line.
    pub(crate) length: u64,
}

impl Record {
    pub(crate) fn new(start: Start) -> Self {
        Self { run: RunState::new(start), damaged: 0, memo: Memo::new(), length: 0 }
    }

    /// A run of which nothing is read yet. It has its id should its first line be lost.
    pub(crate) fn blank(run: RunId) -> Self {
        Self::new(Start { id: run.to_string(), ..Start::default() })
    }

    /// Takes in the next line of the record at `path`, and has `apply` bring each entry to the run.
    pub(crate) fn take_in(
        &mut self,
        bytes: &[u8],
        path: &Path,
        apply: &mut dyn FnMut(&mut RunState, &Entry),
    ) -> Result<(), Error> {
        if self.length == 0 {
            check_format(bytes, path)?;
        }
        self.length += bytes.len() as u64;
        let Ok(line) = serde_json::from_slice::<Line>(bytes) else {
            self.damaged += u64::from(!bytes.trim_ascii().is_empty());
            return Ok(());
        };
        if let Some(start) = line.start {
            self.run = RunState::new(start);
        }
        line.memo.into_iter().for_each(|(key, value)| self.remember(key, value));
        line.entries.iter().for_each(|entry| apply(&mut self.run, entry));
        self.run.restore_totals(line.spent);
        Ok(())
    }

    pub(crate) fn remember(&mut self, key: String, value: String) {
        if value.is_empty() {
            self.memo.remove(&key);
        } else {
            self.memo.insert(key, value);
        }
    }
}

fn check_format(first_line: &[u8], path: &Path) -> Result<(), Error> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    match serde_json::from_slice(first_line) {
        Ok(Versioned { format }) if format > FORMAT => Err(Error::Newer { path: path.to_owned(), format }),
        _ => Ok(()),
    }
}

/// A run in brief.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    /// How it began.
    pub start: Start,
    /// What it has spent.
    pub spent: Amounts,
    /// Where it stands.
    pub status: Status,
}

impl Summary {
    /// The summary of a run.
    pub fn of(run: &RunState) -> Self {
        Self { start: run.start().clone(), spent: *run.spent(), status: run.status() }
    }

    /// Reads it from the two ends of a record; none if they are not enough, and the whole must be read.
    pub(crate) fn of_ends(first: &[u8], last: &[u8]) -> Option<Self> {
        let first: Line = serde_json::from_slice(first).ok().filter(|line: &Line| line.format <= Some(FORMAT))?;
        let Line { spent, status, .. } = serde_json::from_slice(last).ok()?;
        Some(Self { start: first.start?, spent, status })
    }
}
