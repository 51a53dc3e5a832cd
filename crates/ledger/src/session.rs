//! One atomic update of a session: lock, load, decide, save.

use std::any::Any;
use std::sync::Arc;
use std::{fmt, mem};

use checkrein_core::{Call, Event, Happening, Policy, RunState, Start, Verdict};

use crate::record::Line;
use crate::store::{Claim, Draft, Name, RunId, Store, Update};
use crate::{Error, Ledger, Record};

/// The runs of one conversation, locked against every other thread and process until committed or dropped.
///
/// Dropping it undoes the update, except in memory, where there is no earlier copy to go back to.
pub struct Session<'l> {
    ledger: &'l Ledger,
    name: Name,
    claim: Option<Box<dyn Claim + 'l>>,
    update: Update,
    /// Why the ledger does not have all of this update.
    failure: Option<Error>,
}

/// While this lives, a ledger in memory does not forget its session to make room.
#[derive(Clone, Debug, Default)]
pub struct Pin(#[expect(dead_code, reason = "it is only held")] pub(crate) Option<Arc<dyn Any + Send + Sync>>);

impl Ledger {
    /// Locks and loads the session that `key` names, waiting for whoever has it.
    ///
    /// This does not fail. Counting goes on in the local ledger if a database cannot be reached, and in a spare folder
    /// if the local ledger cannot be written; [`Session::commit`] says so.
    pub fn session(&self, key: &str) -> Session<'_> {
        let mut session =
            Session { ledger: self, name: Name::of(key), claim: None, update: Update::default(), failure: None };
        session.open();
        session
    }

    /// As [`session`](Self::session), but a database that cannot be reached is an error.
    pub fn try_session(&self, key: &str) -> Result<Session<'_>, Error> {
        let name = Name::of(key);
        let (claim, update) = self.store.claim(name)?;
        Ok(Session { ledger: self, name, claim: Some(claim), update, failure: None })
    }

    /// Marks the session that `key` names as in use.
    pub fn pin(&self, key: &str) -> Pin {
        self.store.pin(Name::of(key))
    }
}

impl Session<'_> {
    /// The session's last run.
    pub fn run(&self) -> Option<&RunState> {
        self.update.drafts.last().map(|draft| &draft.record.run)
    }

    /// Begins the next run, and gives it its id.
    pub fn begin(&mut self, start: Start) {
        self.update.last += 1;
        let number = self.update.last;
        let start = Start { id: RunId { session: self.name, number }.to_string(), ..start };
        let memo = self.update.drafts.last().map(|earlier| earlier.record.memo.clone()).unwrap_or_default();
        self.update.drafts.push(Draft { number, record: Record { memo, ..Record::new(start) }, line: Line::default() });
    }

    /// Puts an event to the last run, and records it. With no run there is nothing to decide.
    pub fn decide(&mut self, policy: &Arc<Policy>, event: Event) -> Verdict {
        let Some(Draft { record, line, .. }) = self.update.drafts.last_mut() else { return Verdict::Proceed };
        // If one of these gets no entry, it only moved the clock, and the next entry moves that as far.
        let is_slight = !record.run.start().attended
            && matches!(
                event.what,
                Happening::Turn
                    | Happening::Joined(_)
                    | Happening::Left(_)
                    | Happening::Spawned { .. }
                    | Happening::Caveat(_)
                    | Happening::Outcome(_)
            );
        let (verdict, entry) = record.run.record(policy, event);
        let is_same_policy = Arc::ptr_eq(self.update.policy.get_or_insert_with(|| policy.clone()), policy);
        self.update.is_unrepeatable |= !is_same_policy || (entry.is_none() && !is_slight);
        self.update.is_unrepeatable |= entry.as_ref().is_some_and(|entry| is_abridged(&entry.event));
        line.entries.extend(entry);
        verdict
    }

    /// What was remembered under `key`, in this run or an earlier one.
    pub fn recall(&self, key: &str) -> Option<&str> {
        self.update.drafts.last()?.record.memo.get(key).map(String::as_str)
    }

    /// Remembers `value` along with this update's events. An empty value forgets the key. It takes a run.
    pub fn remember(&mut self, key: &str, value: &str) {
        let is_new = self.recall(key).unwrap_or_default() != value;
        if let Some(draft) = self.update.drafts.last_mut().filter(|_| is_new) {
            draft.record.remember(key.to_owned(), value.to_owned());
            draft.line.memo.insert(key.to_owned(), value.to_owned());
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
    pub fn faults(&self) -> &[String] {
        &self.update.faults
    }

    /// Saves the update and lets go of the lock. Returns all that went wrong.
    #[must_use]
    pub fn commit(mut self) -> Vec<String> {
        self.save();
        if matches!(self.failure, Some(Error::Overtaken)) {
            self.decide_again();
        }
        mem::take(&mut self.update.faults)
    }

    /// As [`commit`](Self::commit), but an update that the ledger did not keep, or may not have, is an error.
    pub fn try_commit(mut self) -> Result<Vec<String>, Error> {
        self.save();
        self.failure.take().map_or_else(|| Ok(mem::take(&mut self.update.faults)), Err)
    }

    fn open(&mut self) {
        let claimed = self.ledger.store.claim(self.name).or_else(|error| {
            let (claim, mut update) = self.ledger.local.claim(self.name)?;
            update.faults.push(format!(
                "checkrein counts this run in {} for now, apart from what it has spent elsewhere: {error}.",
                self.ledger.home().display()
            ));
            self.failure = Some(error);
            Ok((claim, update))
        });
        match claimed {
            Ok((claim, update)) => (self.claim, self.update) = (Some(claim), update),
            Err(error) => self.fail(error),
        }
    }

    /// Counts the events of an update that was overtaken, in the run as it now is. Their verdicts are out already.
    fn decide_again(&mut self) {
        let Update { drafts, policy, .. } = mem::take(&mut self.update);
        self.open();
        self.update.faults.push(format!("checkrein decided this step on an old count: {}.", Error::Overtaken));
        for Draft { record, line, .. } in drafts {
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
        self.claim.take().is_some_and(|claim| claim.commit(&mut self.update).map_err(|error| self.fail(error)).is_ok())
    }

    fn fail(&mut self, error: Error) {
        self.update.faults.push(format!("checkrein has not recorded this step: {error}."));
        self.failure = Some(error);
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        if let Some(claim) = self.claim.take() {
            claim.abandon(&mut self.update);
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
