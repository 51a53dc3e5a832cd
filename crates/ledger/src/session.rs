//! One atomic update of a session: lock, load, decide, append, save.

use std::fs::{self, File};
use std::io::Write;
use std::mem;
use std::path::Path;

use checkrein_core::{Amounts, Event, Policy, RunState, Start, Verdict};

use crate::folder::{self, Folder, SESSIONS};
use crate::record::Line;
use crate::{Error, FORMAT, Ledger, Record, snapshot};

/// The runs of one conversation, locked against every other process until committed or dropped.
///
/// Nothing here fails. If the ledger's home cannot be written, the session moves to a spare folder and goes on
/// counting; [`commit`](Self::commit) says what went wrong.
#[derive(Debug)]
pub struct Session<'l> {
    ledger: &'l Ledger,
    name: String,
    folder: Folder,
    /// The state files that it has locked, the one in use last. Empty if no folder could be had.
    locks: Vec<File>,
    number: u64,
    record: Option<Record>,
    unsaved: Line,
    faults: Vec<String>,
}

impl Ledger {
    /// Locks and loads the session that `key` names, waiting for any other process that has it.
    pub fn session(&self, key: &str) -> Session<'_> {
        self.session_named(folder::name_for(key.as_bytes()))
    }

    /// As [`session`](Self::session), but a ledger that cannot be reached is an error.
    pub fn try_session(&self, key: &str) -> Result<Session<'_>, Error> {
        let session = self.session(key);
        if session.locks.is_empty() { Err(Error::Unreachable(session.faults.concat())) } else { Ok(session) }
    }

    fn session_named(&self, name: String) -> Session<'_> {
        let folder = Folder(self.home.join(SESSIONS).join(&name));
        let (locks, faults) = (Vec::new(), Vec::new());
        let mut session =
            Session { ledger: self, name, folder, locks, number: 0, record: None, unsaved: Line::default(), faults };
        match session.folder.lock() {
            Ok(lock) => {
                session.locks.push(lock);
                if session.spare_folder().0.exists() && folder::is_mine(&self.spare_home()) {
                    session.move_to_spare("it could not be written earlier in this session");
                }
            }
            Err(error) => session.move_to_spare(&error.to_string()),
        }
        if let Err(error) = session.load() {
            session.faults.push(format!("checkrein cannot read this run's record ({error}), and counts from zero."));
        }
        session
    }
}

impl Session<'_> {
    /// The session's last run.
    pub fn run(&self) -> Option<&RunState> {
        self.record.as_ref().map(|record| &record.run)
    }

    /// Begins the next run, and gives it its id.
    pub fn begin(&mut self, start: Start) {
        self.save();
        // Were the process to die before the next save, the old snapshot would hide the new record.
        if let Some(lock) = self.locks.last() {
            let _ = lock.set_len(0);
        }
        self.ledger.tidy_now_and_then();
        self.number += 1;
        let start = Start { id: self.folder.run_id(self.number), ..start };
        let memo = self.record.take().map(|earlier| earlier.memo).unwrap_or_default();
        self.record = Some(Record { memo, ..Record::new(start) });
    }

    /// Puts an event to the last run, and records it. With no run there is nothing to decide.
    pub fn decide(&mut self, policy: &Policy, event: Event) -> Verdict {
        let Some(record) = &mut self.record else { return Verdict::Proceed };
        let (verdict, entry) = record.run.record(policy, event);
        self.unsaved.entries.extend(entry);
        verdict
    }

    /// What was remembered under `key`, in this run or an earlier one.
    pub fn recall(&self, key: &str) -> Option<&str> {
        self.record.as_ref()?.memo.get(key).map(String::as_str)
    }

    /// Remembers `value` along with this update's events. An empty value forgets the key. It takes a run.
    pub fn remember(&mut self, key: &str, value: &str) {
        let is_new = self.recall(key).unwrap_or_default() != value;
        if let Some(record) = self.record.as_mut().filter(|_| is_new) {
            record.remember(key.to_owned(), value.to_owned());
            self.unsaved.memo.insert(key.to_owned(), value.to_owned());
        }
    }

    /// Saves the update so far, and does slow `work` without the lock. The run may have moved on by its end.
    pub fn unlocked<T>(&mut self, work: impl FnOnce() -> T) -> T {
        self.save();
        // With no folder to be had, all that there is of the run is here.
        if mem::take(&mut self.locks).is_empty() {
            return work();
        }
        let (answer, faults) = (work(), mem::take(&mut self.faults));
        *self = self.ledger.session_named(mem::take(&mut self.name));
        self.faults.retain(|fault| !faults.contains(fault));
        self.faults.extend(faults);
        answer
    }

    /// What has gone wrong so far, for a person to read.
    pub fn faults(&self) -> &[String] {
        &self.faults
    }

    /// Saves the update and lets go of the lock. Returns all that went wrong.
    #[must_use]
    pub fn commit(mut self) -> Vec<String> {
        self.save();
        self.faults
    }

    /// As [`commit`](Self::commit), but an update that was not kept, or may not have been, is an error.
    pub fn try_commit(mut self) -> Result<Vec<String>, Error> {
        self.save();
        if self.locks.is_empty() { Err(Error::InDoubt(self.faults.concat())) } else { Ok(self.faults) }
    }

    fn load(&mut self) -> Result<(), Error> {
        let (number, mut record) = match self.locks.last().and_then(snapshot::load) {
            Some(saved) => saved,
            None => {
                let Some(number) = self.folder.runs().max() else { return Ok(()) };
                (number, Record::new(Start { id: self.folder.run_id(number), ..Start::default() }))
            }
        };
        self.number = number;
        let path = self.folder.record(number);
        let (length, damaged) = (fs::metadata(&path).map_or(0, |found| found.len()), record.damaged);
        if length > record.length {
            record.read_on(&path, |_| {})?;
        }
        let is_blank = record.run.start().host.is_empty() && *record.run.spent() == Amounts::default();
        if is_blank && (record.damaged > 0 || (record.length == 0 && !is_cut_off(&path))) {
            self.faults.push(format!("{} is damaged beyond reading, so checkrein counts from zero.", path.display()));
            return Ok(());
        }
        if length < record.length || record.damaged > damaged {
            self.faults
                .push(format!("{} is damaged: some steps are lost from it. The limits still hold.", path.display()));
        }
        if length < record.length {
            record.length = Record::read(&path, String::new(), |_| {}).map_or(0, |rest| rest.length);
        }
        // A first line that was cut off is a run that never began.
        self.record = Some(record).filter(|record| record.length > 0 || !record.run.start().host.is_empty());
        Ok(())
    }

    fn save(&mut self) {
        let Some(record) = &self.record else { return };
        let mut line = Line { spent: *record.run.spent(), status: record.run.status(), ..mem::take(&mut self.unsaved) };
        if record.length == 0 {
            (line.format, line.start, line.memo) =
                (Some(FORMAT), Some(record.run.start().clone()), record.memo.clone());
        }
        let is_news = line.start.is_some() || !line.entries.is_empty() || !line.memo.is_empty();
        let mut bytes = Vec::new();
        if is_news && serde_json::to_writer(&mut bytes, &line).is_ok() {
            bytes.push(b'\n');
        }
        if let Err(error) = self.append(&bytes) {
            self.move_to_spare(&error.to_string());
            if let Err(error) = self.append(&bytes) {
                self.give_up(&error);
            }
        }
    }

    /// Adds `line` to the record, then saves the state.
    fn append(&mut self, line: &[u8]) -> Result<(), Error> {
        let (Some(record), Some(lock)) = (&mut self.record, self.locks.last()) else { return Ok(()) };
        let path = self.folder.record(self.number);
        if !line.is_empty() {
            let mut file = folder::create(&path, File::options().append(true))?;
            // Anything past the known length is a line that a killed process left unfinished.
            if file.metadata().map_err(Error::at(&path))?.len() > record.length {
                file.set_len(record.length).map_err(Error::at(&path))?;
            }
            file.write_all(line).map_err(Error::at(&path))?;
            record.length += line.len() as u64;
        }
        // With the line safe, a snapshot that cannot be saved only costs the next update some reading.
        let _ = snapshot::save(lock, self.number, record);
        Ok(())
    }

    fn spare_folder(&self) -> Folder {
        Folder(self.ledger.spare_home().join(SESSIONS).join(&self.name))
    }

    /// Goes on in the spare home, with a copy of the last record if it is not there yet.
    fn move_to_spare(&mut self, cause: &str) {
        let spare = self.spare_folder();
        if spare.0 == self.folder.0 {
            return;
        }
        let lock = match self.ledger.claim_spare_home().and_then(|()| spare.lock()) {
            Ok(lock) => lock,
            Err(error) => return self.give_up(&format!("{cause}; {error}")),
        };
        if let Some(number) = self.folder.runs().max().filter(|_| spare.runs().next().is_none()) {
            let _ = fs::copy(self.folder.record(number), spare.record(number));
        }
        self.faults.push(format!(
            "checkrein cannot use its ledger ({cause}). The limits still hold, but this session is recorded in {}, \
             which a restart empties. Free some space in {}, or set CHECKREIN_HOME to a folder that you can write.",
            self.ledger.spare_home().display(),
            self.ledger.home.display()
        ));
        self.locks.push(lock);
        self.folder = spare;
    }

    fn give_up(&mut self, cause: &dyn std::fmt::Display) {
        // The state file has its room already, so it may still take the count that the record cannot.
        let saved =
            self.locks.last().zip(self.record.as_ref()).map(|(lock, record)| snapshot::save(lock, self.number, record));
        let effect =
            if matches!(saved, Some(Ok(()))) { "steps are counted but not recorded" } else { "NO LIMIT IS ENFORCED" };
        self.faults.push(format!(
            "checkrein cannot write any ledger ({cause}): {effect}. Set CHECKREIN_HOME to a folder that you can write."
        ));
        self.locks.clear();
    }
}

/// Whether a record with no whole line is what a killed process leaves of its first.
fn is_cut_off(record: &Path) -> bool {
    fs::read(record).is_ok_and(|bytes| bytes.first().is_none_or(|&first| first == b'{'))
}
