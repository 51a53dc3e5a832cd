//! A session that this process keeps open between its updates.
//!
//! Such a process saves a snapshot only now and then, along with its policy. Whoever comes next replays the lines after
//! that snapshot by that policy, and so has the very state that the writer had.

use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;

use checkrein_core::Policy;

use super::lock::is_linked;
use super::state::StateFile;
use crate::store::Update;
use crate::{Record, snapshot};

/// The most lines that a newcomer has to replay.
const MOST_LAG: u32 = 32;

/// A session's open files.
pub(super) struct Files {
    pub state: StateFile,
    /// The last record, once a line has been added to it.
    pub record: Option<File>,
    /// The policy in the snapshot.
    pub policy: Option<Arc<Policy>>,
    /// How many lines the snapshot is behind.
    lag: u32,
}

impl Files {
    pub fn new(state: StateFile) -> Self {
        Self { state, record: None, policy: None, lag: 0 }
    }

    /// Whether the snapshot, with this update's line, will still lead to its state.
    pub fn can_skip_snapshot(&self, update: &Update) -> bool {
        let is_same_policy = self.policy.as_ref().is_some_and(|policy| update.is_by(policy));
        // A line with no entry has the time spent, but not the moment that it was counted up to.
        let is_plain = matches!(update.runs.as_slice(), [only] if only.line.entries.is_empty() != only.has_news());
        is_same_policy && is_plain && !update.is_unrepeatable && self.lag < MOST_LAG
    }

    pub fn append(&mut self, line: &[u8]) -> io::Result<()> {
        self.lag += 1;
        self.record.as_ref().ok_or(io::ErrorKind::NotFound)?.write_all(line)
    }

    pub fn save_snapshot(&mut self, record: &Record, policy: Option<Arc<Policy>>) -> io::Result<()> {
        self.policy = None;
        self.state.write(&snapshot::encode(record, policy.as_deref()))?;
        (self.policy, self.lag) = (policy, 0);
        Ok(())
    }

    /// Whether both files are as this process left them. Any other's first update saves a snapshot, unless it is killed.
    fn are_as_left(&self, record: &Record) -> bool {
        let is_same =
            |file: &File| file.metadata().is_ok_and(|found| found.len() == record.length && is_linked(&found));
        self.state.is_as_written() && self.record.as_ref().is_some_and(is_same)
    }
}

/// A session's files, unlocked, and its last run.
#[derive(Default)]
pub(super) struct CachedSession(pub Option<(Files, Record)>);

impl CachedSession {
    /// Locks it again, unless another process is or has been there.
    pub fn resume(&mut self) -> Option<(Files, Record)> {
        self.0.take().filter(|(files, record)| {
            files.state.is_own() && files.state.file.try_lock().is_ok() && files.are_as_left(record)
        })
    }
}

impl Drop for CachedSession {
    fn drop(&mut self) {
        if self.0.as_ref().is_some_and(|(files, _)| files.lag > 0)
            && let Some((mut files, record)) = self.resume()
        {
            let _ = files.save_snapshot(&record, None);
        }
    }
}
