//! What a place for runs must do.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use checkrein_core::{Account, Entry, Policy};
use xxhash_rust::xxh3::xxh3_64;

use crate::record::Line;
use crate::{Error, FORMAT, Listing, Pin, Record};

/// For how long, and up to what size in all, a store keeps records.
pub(crate) const KEEP_FOR: Duration = Duration::from_hours(90 * 24);
pub(crate) const KEEP_BYTES: u64 = 1 << 30;
/// How often a store is tidied, and for how long after its last step a record counts as in use.
pub(crate) const TIDY_EVERY: Duration = Duration::from_hours(1);

pub(crate) trait Store: Send + Sync {
    /// Where it is, for a person to read.
    fn place(&self) -> String;

    /// Locks a session, and loads its last run.
    fn claim(&self, session: Name) -> Result<(Box<dyn Claim + '_>, Update), Error>;

    /// Calls `change` once, unless it fails first.
    fn account(&self, name: Name, change: &mut dyn FnMut(&mut Account)) -> Result<(), Error>;

    /// Every run, in no order.
    fn runs(&self) -> Result<Listing, Error>;

    /// The runs of the sessions whose names start with `prefix`.
    fn find(&self, prefix: &str) -> Result<Vec<RunId>, Error>;

    fn read(&self, run: RunId, visit: &mut dyn FnMut(&Entry)) -> Result<Record, Error>;

    /// A folder that has its records. `scratch` is an empty one.
    fn files(&self, _scratch: &Path) -> Result<PathBuf, Error> {
        Err(Error::Unreachable(format!("{} has no files to read", self.place())))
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

/// The lock on a session.
pub(crate) trait Claim {
    /// Saves an update and lets go. It may take the drafts, unless it fails.
    fn commit(self: Box<Self>, update: &mut Update) -> Result<(), Error>;

    /// Lets go of an update that was not committed.
    fn abandon(self: Box<Self>, _update: &mut Update) {}
}

/// The name of a session or an account, which any text has one of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Name(u64);

impl Name {
    pub fn of(key: impl AsRef<[u8]>) -> Self {
        Self(xxh3_64(key.as_ref()) >> 16)
    }

    pub fn parse(text: &str) -> Option<Self> {
        u64::from_str_radix(text, 16).ok().map(Self)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:012x}", self.0)
    }
}

/// A session's nth run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RunId {
    pub session: Name,
    pub number: u64,
}

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-{}", self.session, self.number)
    }
}

/// A session between its lock and its commit.
#[derive(Debug, Default)]
pub(crate) struct Update {
    /// The number of its last run, even if that could not be read.
    pub last: u64,
    /// The run that was loaded, and those begun since.
    pub drafts: Vec<Draft>,
    /// What its events were decided by.
    pub policy: Option<Arc<Policy>>,
    /// Whether the state has changed in a way that deciding its entries again, by that policy, would not repeat.
    pub is_unrepeatable: bool,
    pub faults: Vec<String>,
}

impl Update {
    pub fn of(last: u64, record: Option<Record>) -> Self {
        let newer = record.as_ref().and_then(|record| record.check_format().err());
        let faults = newer
            .iter()
            .map(|error| format!("The limits hold, but stuck detection and rules may miss things: {error}."))
            .collect();
        let drafts = record.map(|record| Draft { number: last, record, line: Line::default() }).into_iter().collect();
        Self { last, drafts, faults, ..Self::default() }
    }

    pub fn is_untouched(&self) -> bool {
        self.policy.is_none() && !self.drafts.iter().any(Draft::has_news)
    }
}

/// A run, and what is yet to be added to its record.
#[derive(Debug)]
pub(crate) struct Draft {
    pub number: u64,
    pub record: Record,
    pub line: Line,
}

impl Draft {
    pub fn is_new(&self) -> bool {
        self.record.length == 0
    }

    pub fn has_news(&self) -> bool {
        self.is_new() || !self.line.entries.is_empty() || !self.line.memo.is_empty()
    }

    /// The line to add, with its end, if there is anything to say.
    pub fn take_line(&mut self) -> Option<Vec<u8>> {
        let run = self.has_news().then_some(&self.record.run)?;
        let mut line = Line { spent: *run.spent(), status: run.status(), ..std::mem::take(&mut self.line) };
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

/// A store that was named wrongly, and why.
pub(crate) struct Unusable(pub String);

impl Unusable {
    fn fail<T>(&self) -> Result<T, Error> {
        Err(Error::Unreachable(self.0.clone()))
    }
}

impl Store for Unusable {
    fn place(&self) -> String {
        "the ledger's URL".to_owned()
    }

    fn claim(&self, _: Name) -> Result<(Box<dyn Claim + '_>, Update), Error> {
        self.fail()
    }

    fn account(&self, _: Name, _: &mut dyn FnMut(&mut Account)) -> Result<(), Error> {
        self.fail()
    }

    fn runs(&self) -> Result<Listing, Error> {
        self.fail()
    }

    fn find(&self, _: &str) -> Result<Vec<RunId>, Error> {
        self.fail()
    }

    fn read(&self, _: RunId, _: &mut dyn FnMut(&Entry)) -> Result<Record, Error> {
        self.fail()
    }

    fn reach(&self) -> Result<(), Error> {
        self.fail()
    }
}
