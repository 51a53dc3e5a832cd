//! One update of a session on disk: lock, load, append, save. If the home cannot be written, it moves to the fallback.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::Instant;

use checkrein_core::Amounts;

use super::cache::{CachedSession, Files};
use super::folder::{self, Folder};
use super::lock::PATIENCE;
use super::state::StateFile;
use super::{Disk, fallback, index, reader};
use crate::id::{Name, RunId};
use crate::slots::Held;
use crate::store::{PendingRun, Transaction, Update};
use crate::{Error, Fault, Record, snapshot};

pub(super) struct Locked<'d> {
    disk: &'d Disk,
    session: Name,
    /// None if no folder could be had.
    files: Option<Files>,
    /// The home's files, which stay locked after a move to the fallback.
    left: Option<Files>,
    is_fallback: bool,
    was_cached: bool,
    /// Why there are no files.
    trouble: String,
    opened: Instant,
    slot: Held<CachedSession>,
}

impl<'d> Locked<'d> {
    pub fn open(disk: &'d Disk, session: Name) -> (Self, Update) {
        let slot = disk.sessions.lock(session);
        let (files, left, is_fallback, was_cached, trouble) = Default::default();
        let mut locked =
            Self { disk, session, files, left, is_fallback, was_cached, trouble, opened: Instant::now(), slot };
        if let Some((files, record)) = locked.slot.resume() {
            (locked.files, locked.was_cached) = (Some(files), true);
            return (locked, Update::of(record.number, Some(record)));
        }
        let (mut faults, mut last) = (Vec::new(), 0);
        let (home, away) = (locked.folder(), locked.fallback_folder());
        match StateFile::seize(&home.state()) {
            Ok(mut state) => {
                let is_away = away.0.exists() && fallback::is_mine(&disk.fallback_home());
                let stays = is_away.then(|| disk.bring_back(session, &mut state).err()).flatten();
                locked.files = Some(Files::new(state));
                if let Some(error) = stays {
                    locked.move_to_fallback(&error.to_string(), &mut faults);
                }
            }
            Err(error) => _ = locked.move_to_fallback(&error.to_string(), &mut faults),
        }
        let record = locked.load(&mut last, &mut faults).unwrap_or_else(|error| {
            faults.push(Fault::Unreadable { cause: error.to_string() });
            None
        });
        let mut update = Update::of(last, record);
        update.faults.extend(faults);
        (locked, update)
    }

    fn folder(&self) -> Folder {
        if self.is_fallback { self.fallback_folder() } else { Folder::of(&self.disk.home, self.session) }
    }

    fn fallback_folder(&self) -> Folder {
        Folder::of(&self.disk.fallback_home(), self.session)
    }

    /// The last run, whose number goes in `last`.
    fn load(&self, last: &mut u64, faults: &mut Vec<Fault>) -> Result<Option<Record>, Error> {
        let bytes =
            self.files.as_ref().and_then(|files| files.state.read(snapshot::USUAL_SIZE).ok()).unwrap_or_default();
        let saved = snapshot::decode(&bytes);
        // The fallback may have had no room for its copy.
        let is_here = |folder: &Folder| saved.is_some() || folder.runs().next().is_some();
        let folder = Some(self.folder()).filter(|it| !self.is_fallback || is_here(it));
        let folder = folder.unwrap_or_else(|| Folder::of(&self.disk.home, self.session));
        let (snapshot, policy) = saved.unzip();
        let number = snapshot.as_ref().map(|record| record.number).or_else(|| folder.runs().max());
        let Some(number) = number else { return Ok(None) };
        *last = number;
        let (run, path) = (RunId { session: self.session, number }, folder.record(number));
        let mut record = snapshot.unwrap_or_else(|| Record::blank(run));
        let (length, damaged) = (fs::metadata(&path).map_or(0, |found| found.len()), record.damaged);
        if length > record.length {
            record = reader::replay(&path, &record, policy.and_then(|decode| decode()).as_ref(), &mut |_| {})?;
        }
        let is_blank = record.run.start().host.is_empty() && *record.run.spent() == Amounts::default();
        if is_blank && (record.damaged > 0 || (record.length == 0 && !reader::is_cut_off(&path))) {
            faults.push(Fault::Lost(path));
            return Ok(None);
        }
        if length < record.length || record.damaged > damaged {
            faults.push(Fault::Damaged(path));
        }
        if length < record.length || folder.0 != self.folder().0 {
            let rest = reader::replay(&self.folder().record(number), &Record::blank(run), None, &mut |_| {});
            record.length = rest.map_or(0, |rest| rest.length);
        }
        // A first line that was cut off is a run that never began.
        Ok(Some(record).filter(|record| record.length > 0 || !record.run.start().host.is_empty()))
    }

    /// Adds the line of a run to its record, here or in the fallback home.
    fn add(&mut self, pending: &mut PendingRun, faults: &mut Vec<Fault>) -> Result<(), String> {
        let Some(line) = pending.take_line() else { return Ok(()) };
        self.append(pending, &line).or_else(|cause| {
            if self.move_to_fallback(&cause, faults) { self.append(pending, &line) } else { Err(cause) }
        })
    }

    fn append(&mut self, pending: &mut PendingRun, line: &[u8]) -> Result<(), String> {
        let is_open = !pending.is_new() && self.files.as_ref().is_some_and(|files| files.record.is_some());
        if !is_open {
            self.open_record(pending)?;
        }
        let appended = self.files.as_mut().map_or(Ok(()), |files| files.append(line));
        appended.map_err(|error| Error::at(&self.folder().record(pending.record.number))(error).to_string())?;
        pending.record.length += line.len() as u64;
        Ok(())
    }

    fn open_record(&mut self, pending: &PendingRun) -> Result<(), String> {
        let path = self.folder().record(pending.record.number);
        let files = self.files.as_mut().ok_or(&self.trouble)?;
        if pending.is_new() && pending.record.number > 1 {
            // Were the process to die before the next snapshot, the old one would hide the new record.
            let _ = files.state.file.set_len(0);
        }
        let open = || {
            if pending.is_new() {
                let home = if self.is_fallback { self.disk.fallback_home() } else { self.disk.home.clone() };
                index::mark(&home, RunId { session: self.session, number: pending.record.number })?;
            }
            let file = folder::create(&path, File::options().read(true).append(true))?;
            drop_unfinished_line(&file, &path, pending.record.length).map_err(Error::at(&path))?;
            Ok(file)
        };
        files.record = Some(open().map_err(|error: Error| error.to_string())?);
        Ok(())
    }

    /// Goes on in the fallback home, with a copy of the last record if it is not there yet. Says whether it moved.
    fn move_to_fallback(&mut self, cause: &str, faults: &mut Vec<Fault>) -> bool {
        if self.is_fallback {
            return false;
        }
        let (home, fallback) = (self.folder(), self.fallback_folder());
        let opened = self.disk.make_fallback_home().and_then(|()| StateFile::seize(&fallback.state()));
        let Ok(state) = opened.map_err(|error| self.trouble = format!("{cause}; {error}")) else { return false };
        if let Some(number) = home.runs().max().filter(|_| fallback.runs().next().is_none()) {
            let _ = home.copy(number, &fallback);
        }
        let (home, fallback) = (self.disk.home.clone(), self.disk.fallback_home());
        faults.push(Fault::Unwritable { home, fallback, cause: cause.to_owned() });
        (self.left, self.is_fallback) = (self.files.replace(Files::new(state)), true);
        // A process that has the session open must notice the move.
        let _ = self.left.as_ref().map(|left| left.state.file.set_len(0));
        true
    }

    /// Unlocks, and keeps the session open if all is well with it.
    fn keep_open(mut self, update: &mut Update) {
        if let Some(mut files) = self.files.take().filter(|_| update.faults.is_empty())
            && let Some(last) = update.runs.pop()
            && files.state.unlock().is_ok()
        {
            // An equal policy takes the place of the snapshot's, so that the next comparison is short.
            files.policy = files.policy.map(|saved| update.policy.take().unwrap_or(saved));
            self.slot.0 = Some((files, last.record));
        }
    }
}

impl Transaction for Locked<'_> {
    fn commit(mut self: Box<Self>, update: &mut Update) -> Result<(), Error> {
        let was_slow = self.opened.elapsed() > PATIENCE / 8;
        if was_slow && self.files.as_ref().is_some_and(|files| !files.state.is_linked()) {
            return Err(Error::Overtaken);
        }
        let can_skip = self.files.as_ref().is_some_and(|files| files.can_skip_snapshot(update));
        let can_skip = can_skip || (self.was_cached && update.is_untouched());
        let (disk, has_begun) = (self.disk, update.runs.iter().any(PendingRun::is_new));
        let added = update.runs.iter_mut().try_for_each(|pending| self.add(pending, &mut update.faults));
        // With the line safe, a snapshot that cannot be saved only costs the next update some reading. Without it, the
        // state file has its room already, so it may still take the count that the record cannot.
        let is_counted = (can_skip && added.is_ok() && !self.is_fallback) || {
            // A process that has been here only once, as a hook has, is not likely to come again.
            let policy = update.policy.clone().filter(|_| self.was_cached);
            let to_save = self.files.as_mut().zip(update.runs.last());
            to_save.is_some_and(|(files, last)| files.save_snapshot(&last.record, policy).is_ok())
        };
        if let Some(cause) = added.err().or_else(|| self.files.is_none().then(|| self.trouble.clone())) {
            let effect = if is_counted { "steps are counted but not recorded" } else { "NO LIMIT IS ENFORCED" };
            // These say that the limits still hold.
            update.faults.retain(|fault| is_counted || !matches!(fault, Fault::Damaged(_) | Fault::Unwritable { .. }));
            let cure = "Set CHECKREIN_HOME to a folder that you can write";
            return Err(Error::Unreachable(format!("checkrein cannot write any ledger, so {effect}: {cause}. {cure}")));
        }
        self.keep_open(update);
        if has_begun {
            disk.tidy_now_and_then();
        }
        Ok(())
    }

    fn abandon(self: Box<Self>, update: &mut Update) {
        if self.was_cached && update.is_untouched() {
            self.keep_open(update);
        }
    }
}

/// Removes what a killed process left past the `known` length. Whole lines there are those of one that took the lock.
fn drop_unfinished_line(mut record: &File, path: &Path, known: u64) -> io::Result<()> {
    let mut rest = Vec::new();
    if record.metadata()?.len() > known {
        record.seek(SeekFrom::Start(known))?;
        record.read_to_end(&mut rest)?;
    }
    // Windows does not let a file be cut through a handle that only appends.
    if rest.is_empty() || rest.contains(&b'\n') {
        Ok(())
    } else {
        File::options().write(true).open(path)?.set_len(known)
    }
}
