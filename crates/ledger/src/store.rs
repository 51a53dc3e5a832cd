//! What a place for runs must do.

use std::any::Any;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use checkrein_core::{Entry, Held, Policy};

use crate::id::{Name, RunId};
use crate::{Error, FORMAT, Fault, Listing, Record, RecordLine, Search};

/// For how long, and up to what size in all, a store keeps records.
pub(crate) const KEEP_FOR: Duration = Duration::from_hours(90 * 24);
pub(crate) const KEEP_BYTES: u64 = 1 << 30;
/// How often a store is tidied, and for how long after its last step a record counts as in use.
pub(crate) const TIDY_EVERY: Duration = Duration::from_hours(1);

/// Changes the bytes of some balances, or names one that is damaged.
pub(crate) type Revision<'r> = &'r mut dyn FnMut(&mut [Vec<u8>]) -> Result<(), Name>;

pub(crate) const DAMAGED: &str = "the balance is damaged; remove it to count from zero";

/// Reads runs, and takes no lock.
pub(crate) trait Reader {
    /// The runs that `search` takes, in no order. All but the newest, at `most` so many, may be left out.
    fn runs(&self, search: &mut Search, most: usize) -> Result<Listing, Error>;

    /// The runs of the sessions whose names start with `prefix`.
    fn find(&self, prefix: &str) -> Result<Vec<RunId>, Error>;

    fn read(&self, run: RunId, visit: &mut dyn FnMut(&Entry)) -> Result<Record, Error>;

    /// The last run of each of these sessions that has one. Where there is no snapshot to be had, the reading goes on
    /// from what is `known` of the run.
    fn last_runs(&self, sessions: &[Name], known: Known) -> Result<Vec<(Name, Record)>, Error>;

    /// A watcher that first reports the sessions that were used `within` this time.
    fn watch(&self, within: Duration) -> Result<Box<dyn Watcher + '_>, Error>;

    /// A folder that has its records. `scratch` is an empty one.
    fn files(&self, scratch: &Path) -> Result<PathBuf, Error>;
}

/// Gives a run as far as it has been read before.
pub(crate) type Known<'a> = &'a dyn Fn(RunId) -> Option<Record>;

pub(crate) trait Watcher {
    /// The sessions that may have changed or gone since it was last asked.
    fn changed(&mut self, bookmarks: &HashMap<Name, Bookmark>) -> Result<Vec<Name>, Error>;
}

/// How far a session has been read.
pub(crate) struct Bookmark {
    pub run: u64,
    pub length: u64,
    /// Whether a change in it is to be seen at once.
    pub is_followed: bool,
}

pub(crate) trait Store: Reader + Send + Sync {
    /// Where it is, for a person to read.
    fn place(&self) -> String;

    /// Locks a session, and loads its last run.
    fn open(&self, session: Name) -> Result<(Box<dyn Transaction + '_>, Update), Error>;

    /// Locks the balances with these names, in this order, and calls `change` on them once, unless it fails first.
    fn revise(&self, names: &[Name], change: Revision) -> Result<(), Error>;

    fn is_on_disk(&self) -> bool {
        false
    }

    fn pin(&self, _session: Name) -> Pin {
        Pin::default()
    }

    fn blocks(&self) -> bool {
        false
    }

    fn reach(&self) -> Result<(), Error> {
        Ok(())
    }
}

/// While this lives, a ledger in memory does not forget its session to make room.
#[derive(Clone, Debug, Default)]
pub struct Pin(#[expect(dead_code, reason = "it is only held")] pub(crate) Option<Arc<dyn Any + Send + Sync>>);

/// The lock on a session.
pub(crate) trait Transaction {
    /// Saves an update and lets go. It may take the runs, unless it fails.
    fn commit(self: Box<Self>, update: &mut Update) -> Result<(), Error>;

    /// Lets go of an update that was not committed.
    fn abandon(self: Box<Self>, _update: &mut Update) {}
}

/// A session between its lock and its commit.
#[derive(Debug, Default)]
pub(crate) struct Update {
    /// The number of its last run, even if that could not be read.
    pub last: u64,
    /// The run that was loaded, and those begun since.
    pub runs: Vec<PendingRun>,
    /// What its events were decided by.
    pub policy: Option<Arc<Policy>>,
    /// Whether the state has changed in a way that a replay of its entries, by that policy, would not repeat.
    pub is_unrepeatable: bool,
    pub faults: Vec<Fault>,
}

impl Update {
    pub fn of(last: u64, record: Option<Record>) -> Self {
        let newer = record.as_ref().and_then(|record| Error::check_format(record).err());
        let faults = newer.iter().map(|error| Fault::Newer { cause: error.to_string() }).collect();
        let runs = record.map(|record| PendingRun { record, line: RecordLine::default() }).into_iter().collect();
        Self { last, runs, faults, ..Self::default() }
    }

    /// Whether its events were decided by this policy. The addresses only save a comparison.
    pub fn is_by(&self, policy: &Arc<Policy>) -> bool {
        self.policy.as_ref().is_some_and(|own| Arc::ptr_eq(own, policy) || own == policy)
    }

    pub fn is_untouched(&self) -> bool {
        self.policy.is_none() && !self.runs.iter().any(PendingRun::has_news)
    }
}

/// A run, and what is yet to be added to its record.
#[derive(Debug)]
pub(crate) struct PendingRun {
    pub record: Record,
    pub line: RecordLine,
}

impl PendingRun {
    pub fn is_new(&self) -> bool {
        self.record.length == 0
    }

    pub fn has_news(&self) -> bool {
        self.is_new() || !self.line.entries.is_empty() || !self.line.memo.is_empty()
    }

    /// The line to add, with its end, if there is anything to say.
    pub fn take_line(&mut self) -> Option<Vec<u8>> {
        let run = self.has_news().then_some(&self.record.run)?;
        let (spent, held, status) = (*run.spent(), Held::of(run.account()), run.status());
        let question = run.question().map(str::to_owned);
        let heir = run.has_changed_hands().then(|| run.process().cloned().unwrap_or_default());
        let mut line = RecordLine {
            question,
            waits_until: run.waits_until(),
            heir,
            spent,
            held,
            status,
            ..std::mem::take(&mut self.line)
        };
        if self.is_new() {
            (line.format, line.start, line.memo) = (Some(FORMAT), Some(run.start().clone()), self.record.memo.clone());
        } else if self.record.format < FORMAT {
            (line.format, self.record.format) = (Some(FORMAT), FORMAT);
        }
        let mut bytes = Vec::with_capacity(1000);
        serde_json::to_writer(&mut bytes, &line).ok()?;
        bytes.push(b'\n');
        Some(bytes)
    }
}
