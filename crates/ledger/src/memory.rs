//! A store that ends with the process. An update moves values, and encodes nothing.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::Duration;

use checkrein_core::Entry;
use parking_lot::Mutex;

use crate::id::{Name, RunId};
use crate::slots::{Held, Slots};
use crate::store::{Known, PendingRun, Reader, Revision, Store, Transaction, Update, Watcher};
use crate::{Error, Listing, Pin, Record, Search, Summary};

const MOST_SESSIONS: usize = 2_000;
const MOST_ACCOUNTS: usize = 100_000;
/// Of the runs that their sessions have moved on from.
const MOST_EARLIER_RUNS: usize = 200;
/// Of all runs together.
const MOST_ENTRIES: usize = 4_000;

pub(crate) struct Memory {
    sessions: Slots<Option<Record>>,
    accounts: Slots<Vec<u8>>,
    past: Mutex<Past>,
}

#[derive(Default)]
struct Past {
    runs: VecDeque<(RunId, Record)>,
    entries: VecDeque<(RunId, Entry)>,
}

impl Default for Memory {
    fn default() -> Self {
        Self { sessions: Slots::new(MOST_SESSIONS), accounts: Slots::new(MOST_ACCOUNTS), past: Mutex::default() }
    }
}

impl Memory {
    /// What `pick` takes from each run of the sessions whose names start with `prefix`.
    fn pick<T>(&self, prefix: &str, pick: impl Fn(RunId, &Record) -> Option<T>) -> Vec<T> {
        let is_wanted = |session: Name| session.to_string().starts_with(prefix);
        let mut picked = Vec::new();
        for (session, slot) in self.sessions.all().into_iter().filter(|(session, _)| is_wanted(*session)) {
            picked.extend(slot.lock().as_ref().and_then(|last| pick(RunId { session, number: last.number }, last)));
        }
        let past = self.past.lock();
        picked.extend(past.runs.iter().filter(|(id, _)| is_wanted(id.session)).filter_map(|(id, run)| pick(*id, run)));
        picked
    }
}

impl Reader for Memory {
    fn runs(&self, search: &mut Search, _: usize) -> Result<Listing, Error> {
        let mut runs = self.pick("", |_, record| Some(Summary::of(&record.run)));
        runs.retain(|run| search.takes(run));
        Ok(Listing { runs, errors: Vec::new() })
    }

    fn find(&self, prefix: &str) -> Result<Vec<RunId>, Error> {
        Ok(self.pick(prefix, |id, _| Some(id)))
    }

    fn read(&self, run: RunId, visit: &mut dyn FnMut(&Entry)) -> Result<Record, Error> {
        let record = self.pick(&run.session.to_string(), |id, record| (id == run).then(|| record.clone())).pop();
        let entries: Vec<_> = self.past.lock().entries.iter().filter(|(id, _)| *id == run).cloned().collect();
        entries.iter().for_each(|(_, entry)| visit(entry));
        record.ok_or_else(|| Error::NoSuchRun(run.to_string()))
    }

    fn last_runs(&self, sessions: &[Name], _known: Known) -> Result<Vec<(Name, Record)>, Error> {
        let wanted = self.sessions.all().into_iter().filter(|(session, _)| sessions.contains(session));
        Ok(wanted.filter_map(|(session, slot)| slot.lock().clone().map(|record| (session, record))).collect())
    }

    fn watch(&self, _within: Duration) -> Result<Box<dyn Watcher + '_>, Error> {
        Err(Error::Unreachable("memory has no other process's runs to watch".to_owned()))
    }

    fn files(&self, _scratch: &Path) -> Result<PathBuf, Error> {
        Err(Error::Unreachable("memory has no files to read".to_owned()))
    }
}

impl Store for Memory {
    fn place(&self) -> String {
        "memory".to_owned()
    }

    fn open(&self, session: Name) -> Result<(Box<dyn Transaction + '_>, Update), Error> {
        let mut slot = self.sessions.lock(session);
        let update = slot.take().map(|last| Update::of(last.number, Some(last))).unwrap_or_default();
        Ok((Box::new(Taken { past: &self.past, session, slot }), update))
    }

    fn revise(&self, names: &[Name], change: Revision) -> Result<(), Error> {
        let mut slots: Vec<_> = names.iter().map(|name| self.accounts.lock(*name)).collect();
        let mut balances: Vec<_> = slots.iter_mut().map(|slot| std::mem::take(&mut **slot)).collect();
        // Nothing damages what is in memory.
        let _ = change(&mut balances);
        slots.iter_mut().zip(balances).for_each(|(slot, balance)| **slot = balance);
        Ok(())
    }

    fn pin(&self, session: Name) -> Pin {
        Pin(Some(self.sessions.slot(session)))
    }
}

/// A session whose last run is out of its slot.
struct Taken<'m> {
    past: &'m Mutex<Past>,
    session: Name,
    slot: Held<Option<Record>>,
}

impl Transaction for Taken<'_> {
    fn commit(self: Box<Self>, update: &mut Update) -> Result<(), Error> {
        self.abandon(update);
        Ok(())
    }

    fn abandon(mut self: Box<Self>, update: &mut Update) {
        let (mut past, session) = (self.past.lock(), self.session);
        for PendingRun { record, line } in update.runs.drain(..) {
            for entry in line.entries {
                push(&mut past.entries, (RunId { session, number: record.number }, entry), MOST_ENTRIES);
            }
            if let Some(earlier) = self.slot.replace(record) {
                push(&mut past.runs, (RunId { session, number: earlier.number }, earlier), MOST_EARLIER_RUNS);
            }
        }
    }
}

fn push<T>(latest: &mut VecDeque<T>, item: T, room: usize) {
    if latest.len() == room {
        latest.pop_front();
    }
    latest.push_back(item);
}
