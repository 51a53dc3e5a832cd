//! Finds and lists recorded runs.

use std::path::{Path, PathBuf};

use checkrein_core::{Entry, RunState};

use crate::id::RunId;
use crate::{Error, Ledger, Record, Search, Summary};

/// The runs in a ledger.
#[derive(Debug, Default)]
pub struct Listing {
    /// Newest first.
    pub runs: Vec<Summary>,
    /// What could not be read.
    pub errors: Vec<Error>,
}

impl Listing {
    pub(crate) fn add(&mut self, run: Result<Summary, Error>) {
        match run {
            Ok(summary) => self.runs.push(summary),
            Err(error) => self.errors.push(error),
        }
    }
}

impl Summary {
    /// That of a whole record, where its ends are not enough.
    pub(crate) fn of_whole(record: Record) -> Result<Self, Error> {
        known(record).map(|record| Self::of(&record.run))
    }
}

impl Ledger {
    /// Every run, in brief. Where only some are wanted, a [search](Self::search) is quicker.
    pub fn runs(&self) -> Listing {
        self.search(Search::of(|_| true).thorough(true), usize::MAX)
    }

    /// Reads a run's whole record, showing each entry to `visit`. The start of an id means its session's last run.
    pub fn read(&self, id: &str, mut visit: impl FnMut(&Entry)) -> Result<Record, Error> {
        self.store()?.read(self.resolve(id)?, &mut visit).and_then(known)
    }

    /// The run whose id starts so, as its writer has it. None unless it is the last of its session.
    pub fn peek_run(&self, id: &str) -> Result<Option<RunState>, Error> {
        let run = self.resolve(id)?;
        let last = self.store()?.last_runs(&[run.session], &|_| None)?.pop();
        Ok(last.filter(|(_, record)| record.number == run.number).map(|(_, record)| *record.run))
    }

    /// Whether one run's id starts so.
    pub fn has(&self, id: &str) -> bool {
        self.resolve(id).is_ok()
    }

    fn resolve(&self, id: &str) -> Result<RunId, Error> {
        let id = id.trim().to_ascii_lowercase();
        let (session, wanted) = id.split_once('-').map_or((id.as_str(), None), |(session, run)| (session, Some(run)));
        let mut found = self.store()?.find(session)?;
        found.retain(|run| wanted.is_none_or(|wanted| wanted == run.number.to_string()));
        let last = *found.iter().max_by_key(|run| run.number).ok_or_else(|| Error::NoSuchRun(id.clone()))?;
        if found.iter().any(|other| other.session != last.session) {
            return Err(Error::Ambiguous(id));
        }
        Ok(last)
    }

    /// A folder that has every run's record as a file: its own, or a copy in the empty folder `scratch`.
    pub fn files(&self, scratch: &Path) -> Result<PathBuf, Error> {
        self.store()?.files(scratch)
    }
}

fn known(record: Record) -> Result<Record, Error> {
    Error::check_format(&record).map(|()| record)
}
