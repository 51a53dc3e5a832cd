//! One atomic update of a session: lock, load, decide, save.

use std::sync::Arc;
use std::{fmt, mem};

use checkrein_core::{Call, Event, Happening, Policy, RunState, Start, Verdict};

use crate::id::{Name, RunId};
use crate::store::{PendingRun, Pin, Store, Transaction, Update};
use crate::{Error, Fault, Ledger, Record, RecordLine};

/// The runs of one conversation, locked against every other thread and process until committed or dropped.
///
/// Dropping it undoes the update, except in memory, where there is no earlier copy to go back to.
pub struct Session<'l> {
    ledger: &'l Ledger,
    name: Name,
    lock: Option<Box<dyn Transaction + 'l>>,
    update: Update,
    /// Why the ledger does not have all of this update.
    failure: Option<Error>,
}

impl Ledger {
    /// Locks and loads the session that `key` names, waiting for whoever has it.
    ///
    /// This does not fail. Counting goes on in the local ledger if a database cannot be reached, and in a temporary
    /// folder if the local ledger cannot be written; [`Session::commit`] says so.
    pub fn session(&self, key: &str) -> Session<'_> {
        let mut session =
            Session { ledger: self, name: Name::of(key), lock: None, update: Update::default(), failure: None };
        session.open();
        session
    }

    /// As [`session`](Self::session), but a database that cannot be reached is an error.
    pub fn try_session(&self, key: &str) -> Result<Session<'_>, Error> {
        self.try_named(Name::of(key))
    }

    /// As [`try_session`](Self::try_session), for the session of the run with this whole id.
    pub fn session_of(&self, run: &str) -> Result<Session<'_>, Error> {
        let name = run.split('-').next().and_then(Name::parse);
        self.try_named(name.ok_or_else(|| Error::NoSuchRun(run.to_owned()))?)
    }

    fn try_named(&self, name: Name) -> Result<Session<'_>, Error> {
        let (lock, update) = self.store()?.open(name)?;
        Ok(Session { ledger: self, name, lock: Some(lock), update, failure: None })
    }

    /// Marks the session that `key` names as in use.
    pub fn pin(&self, key: &str) -> Pin {
        self.store().map(|store| store.pin(Name::of(key))).unwrap_or_default()
    }
}

impl Session<'_> {
    /// The session's last run.
    pub fn run(&self) -> Option<&RunState> {
        self.update.runs.last().map(|pending| &*pending.record.run)
    }

    /// Begins the next run, and gives it its id.
    pub fn begin(&mut self, start: Start) {
        self.update.last += 1;
        let number = self.update.last;
        let start = Start { id: RunId { session: self.name, number }.to_string(), ..start };
        let memo = self.update.runs.last().map(|earlier| earlier.record.memo.clone()).unwrap_or_default();
        let record = Record { memo, ..Record::new(number, start) };
        self.update.runs.push(PendingRun { record, line: RecordLine::default() });
    }

    /// Puts an event to the last run, and records it. With no run there is nothing to decide.
    pub fn decide(&mut self, policy: &Arc<Policy>, event: Event) -> Verdict {
        let Some(PendingRun { record, line }) = self.update.runs.last_mut() else { return Verdict::Proceed };
        // If one of these gets no entry, it only moved the clock, and the next entry moves that as far.
        let is_slight = !record.run.start().attended
            && matches!(
                event.what,
                Happening::Turn
                    | Happening::Resent(_)
                    | Happening::Joined(_)
                    | Happening::Left(_)
                    | Happening::Spawned { .. }
                    | Happening::Caveat(_)
                    | Happening::Outcome(_)
            );
        let (verdict, entry) = record.run.record(policy, event);
        let is_repeatable = entry.as_ref().map_or(is_slight, |entry| !is_abridged(&entry.event));
        line.entries.extend(entry);
        self.update.policy.get_or_insert_with(|| policy.clone());
        self.update.is_unrepeatable |= !is_repeatable || !self.update.is_by(policy);
        verdict
    }

    /// What was remembered under `key`, in this run or an earlier one.
    pub fn recall(&self, key: &str) -> Option<&str> {
        self.update.runs.last()?.record.memo.get(key).map(String::as_str)
    }

    /// Remembers `value` along with this update's events. An empty value forgets the key. It takes a run.
    pub fn remember(&mut self, key: &str, value: &str) {
        let is_new = self.recall(key).unwrap_or_default() != value;
        if let Some(pending) = self.update.runs.last_mut().filter(|_| is_new) {
            pending.record.remember(key.to_owned(), value.to_owned());
            pending.line.memo.insert(key.to_owned(), value.to_owned());
        }
    }

    /// Saves the update so far, and does slow `work` without the lock. The run may have moved on by its end.
    pub fn unlocked<T>(&mut self, work: impl FnOnce() -> T) -> T {
        // What could not be saved is all that there is of the run, so it stays.
        let (is_saved, answer) = (self.save(), work());
        if is_saved {
            let faults = mem::take(&mut self.update.faults);
            self.open();
            self.update.faults.retain(|fault| !faults.contains(fault));
            self.update.faults.extend(faults);
        }
        answer
    }

    /// What has gone wrong so far, for a person to read.
    pub fn faults(&self) -> &[Fault] {
        &self.update.faults
    }

    /// Saves the update and lets go of the lock. Returns all that went wrong.
    #[must_use]
    pub fn commit(mut self) -> Vec<Fault> {
        self.save();
        if matches!(self.failure, Some(Error::Overtaken)) {
            self.retry();
        }
        mem::take(&mut self.update.faults)
    }

    /// As [`commit`](Self::commit), but an update that the ledger did not keep, or may not have, is an error.
    pub fn try_commit(mut self) -> Result<Vec<Fault>, Error> {
        self.save();
        self.failure.take().map_or_else(|| Ok(mem::take(&mut self.update.faults)), Err)
    }

    fn open(&mut self) {
        let opened = self.ledger.store().and_then(|store| store.open(self.name)).or_else(|error| {
            let (lock, mut update) = self.ledger.local.open(self.name)?;
            update.faults.push(Fault::Offline { home: self.ledger.home().to_owned(), cause: error.to_string() });
            self.failure = Some(error);
            Ok((lock, update))
        });
        match opened {
            Ok((lock, update)) => (self.lock, self.update) = (Some(lock), update),
            Err(error) => self.fail(error),
        }
    }

    /// Counts the events of an update that was overtaken, in the run as it now is. Their verdicts are out already.
    fn retry(&mut self) {
        let Update { runs, policy, .. } = mem::take(&mut self.update);
        self.open();
        self.update.faults.push(Fault::Overtaken);
        for PendingRun { record, line } in runs {
            if record.length == 0 {
                self.begin(record.run.start().clone());
            }
            line.memo.iter().for_each(|(key, value)| self.remember(key, value));
            for (policy, entry) in policy.iter().cycle().zip(line.entries) {
                let _ = self.decide(policy, entry.event);
            }
        }
        self.save();
    }

    fn save(&mut self) -> bool {
        self.lock.take().is_some_and(|lock| lock.commit(&mut self.update).map_err(|error| self.fail(error)).is_ok())
    }

    fn fail(&mut self, error: Error) {
        self.update.faults.push(Fault::NotRecorded { cause: error.to_string() });
        self.failure = Some(error);
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        if let Some(lock) = self.lock.take() {
            lock.abandon(&mut self.update);
        }
    }
}

impl fmt::Debug for Session<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Session").field("ledger", self.ledger).field("update", &self.update).finish_non_exhaustive()
    }
}

/// Whether the record has less of a call than the rules saw.
fn is_abridged(event: &Event) -> bool {
    matches!(&event.what, Happening::Call(Call { facts: Some(facts), .. }) if facts.partial || facts.partial_text)
}
