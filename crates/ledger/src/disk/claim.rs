//! One update of a session on disk: lock, load, append, save. If the home cannot be written, it moves to a spare one.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::mem::discriminant;
use std::path::Path;
use std::time::Instant;

use checkrein_core::{Amounts, Policy, RunState, Status};

use super::folder::{self, Folder, SESSIONS};
use super::lock::PATIENCE;
use super::state::StateFile;
use super::warm::{Files, Warm};
use super::{Disk, shelf, spare};
use crate::slots::Held;
use crate::store::{Claim, Draft, Name, RunId, Update};
use crate::{Error, Record, snapshot};

const LIMITS_HOLD: &str = "The limits still hold";

pub(super) struct Locked<'d> {
    disk: &'d Disk,
    session: Name,
    /// None if no folder could be had.
    files: Option<Files>,
    /// The home's files, which stay locked after a move to the spare.
    left: Option<Files>,
    is_spare: bool,
    was_warm: bool,
    /// Why there are no files.
    trouble: String,
    opened: Instant,
    slot: Held<Warm>,
}

impl<'d> Locked<'d> {
    pub fn open(disk: &'d Disk, session: Name) -> (Self, Update) {
        let slot = disk.sessions.lock(session);
        let (files, left, is_spare, was_warm, trouble) = Default::default();
        let mut locked = Self { disk, session, files, left, is_spare, was_warm, trouble, opened: Instant::now(), slot };
        if let Some((files, number, record)) = locked.slot.resume() {
            (locked.files, locked.was_warm) = (Some(files), true);
            return (locked, Update::of(number, Some(record)));
        }
        let (mut faults, mut last) = (Vec::new(), 0);
        let (home, away) = (locked.folder(), locked.spare_folder());
        match StateFile::seize(&home.state()) {
            Ok(mut state) => {
                let is_away = away.0.exists() && spare::is_mine(&disk.spare_home());
                let stays = is_away.then(|| spare::bring_back(&away, &home, &mut state).err()).flatten();
                locked.files = Some(Files::new(state));
                if let Some(error) = stays {
                    locked.move_to_spare(&error.to_string(), &mut faults);
                }
            }
            Err(error) => _ = locked.move_to_spare(&error.to_string(), &mut faults),
        }
        let record = locked.load(&mut last, &mut faults).unwrap_or_else(|error| {
            faults.push(format!("checkrein cannot read this run's record ({error}), and counts from zero."));
            None
        });
        let mut update = Update::of(last, record);
        update.faults.extend(faults);
        (locked, update)
    }

    fn folder(&self) -> Folder {
        if self.is_spare { self.spare_folder() } else { self.folder_in(&self.disk.home) }
    }

    fn spare_folder(&self) -> Folder {
        self.folder_in(&self.disk.spare_home())
    }

    fn folder_in(&self, home: &Path) -> Folder {
        Folder(home.join(SESSIONS).join(self.session.to_string()))
    }

    /// The last run, whose number goes in `last`.
    fn load(&self, last: &mut u64, faults: &mut Vec<String>) -> Result<Option<Record>, Error> {
        let bytes = self.files.as_ref().and_then(|files| files.state.read().ok()).unwrap_or_default();
        let saved = snapshot::decode(&bytes);
        // The spare may have had no room for its copy.
        let is_here = |folder: &Folder| saved.is_some() || folder.runs().next().is_some();
        let folder = Some(self.folder()).filter(|it| !self.is_spare || is_here(it));
        let folder = folder.unwrap_or_else(|| self.folder_in(&self.disk.home));
        let Some(number) = saved.as_ref().map(|saved| saved.0).or_else(|| folder.runs().max()) else { return Ok(None) };
        *last = number;
        let (run, path) = (RunId { session: self.session, number }, folder.record(number));
        let (mut record, policy) = saved.map_or_else(|| (Record::blank(run), None), |saved| (saved.1, Some(saved.2)));
        let (length, damaged) = (fs::metadata(&path).map_or(0, |found| found.len()), record.damaged);
        if length > record.length {
            match policy.and_then(|policy| decide_again(&record, &path, &policy()?)) {
                Some(exact) => record = exact,
                None => shelf::read_on(&mut record, &path, &mut RunState::restore)?,
            }
        }
        let is_blank = record.run.start().host.is_empty() && *record.run.spent() == Amounts::default();
        if is_blank && (record.damaged > 0 || (record.length == 0 && !shelf::is_cut_off(&path))) {
            faults.push(format!("{} is damaged beyond reading, so checkrein counts from zero.", path.display()));
            return Ok(None);
        }
        if length < record.length || record.damaged > damaged {
            faults.push(format!("{} is damaged: some steps are lost from it. {LIMITS_HOLD}.", path.display()));
        }
        if length < record.length || folder.0 != self.folder().0 {
            record.length = shelf::read(&self.folder().record(number), run, &mut |_| {}).map_or(0, |rest| rest.length);
        }
        // A first line that was cut off is a run that never began.
        Ok(Some(record).filter(|record| record.length > 0 || !record.run.start().host.is_empty()))
    }

    /// Adds a draft's line to its record, here or in the spare home.
    fn add(&mut self, draft: &mut Draft, faults: &mut Vec<String>) -> Result<(), String> {
        let Some(line) = draft.take_line() else { return Ok(()) };
        self.append(draft, &line)
            .or_else(|cause| if self.move_to_spare(&cause, faults) { self.append(draft, &line) } else { Err(cause) })
    }

    fn append(&mut self, draft: &mut Draft, line: &[u8]) -> Result<(), String> {
        let is_open = !draft.is_new() && self.files.as_ref().is_some_and(|files| files.record.is_some());
        if !is_open {
            self.open_record(draft)?;
        }
        let appended = self.files.as_mut().map_or(Ok(()), |files| files.append(line));
        appended.map_err(|error| Error::at(&self.folder().record(draft.number))(error).to_string())?;
        draft.record.length += line.len() as u64;
        Ok(())
    }

    fn open_record(&mut self, draft: &Draft) -> Result<(), String> {
        let path = self.folder().record(draft.number);
        let files = self.files.as_mut().ok_or(&self.trouble)?;
        if draft.is_new() && draft.number > 1 {
            // Were the process to die before the next snapshot, the old one would hide the new record.
            let _ = files.state.file.set_len(0);
        }
        let open = || {
            let file = folder::create(&path, File::options().read(true).append(true))?;
            drop_unfinished_line(&file, draft.record.length).map_err(Error::at(&path))?;
            Ok(file)
        };
        files.record = Some(open().map_err(|error: Error| error.to_string())?);
        Ok(())
    }

    /// Goes on in the spare home, with a copy of the last record if it is not there yet. Says whether it moved.
    fn move_to_spare(&mut self, cause: &str, faults: &mut Vec<String>) -> bool {
        if self.is_spare {
            return false;
        }
        let (home, spare) = (self.folder(), self.spare_folder());
        let claimed = self.disk.claim_spare_home().and_then(|()| StateFile::seize(&spare.state()));
        let Ok(state) = claimed.map_err(|error| self.trouble = format!("{cause}; {error}")) else { return false };
        if let Some(number) = home.runs().max().filter(|_| spare.runs().next().is_none()) {
            let _ = home.copy(number, &spare);
        }
        faults.push(format!(
            "checkrein cannot use its ledger ({cause}). {LIMITS_HOLD}, but until it can, this session is \
             recorded in {}, which a restart empties. Free some space in {}, or set CHECKREIN_HOME to a folder that you can write.",
            self.disk.spare_home().display(),
            self.disk.home.display()
        ));
        (self.left, self.is_spare) = (self.files.replace(Files::new(state)), true);
        // A process that has the session open must notice the move.
        let _ = self.left.as_ref().map(|left| left.state.file.set_len(0));
        true
    }

    /// Unlocks, and keeps the session open if all is well with it.
    fn keep_warm(mut self, update: &mut Update) {
        if let Some(files) = self.files.take().filter(|_| update.faults.is_empty())
            && let Some(last) = update.drafts.pop()
            && files.state.file.unlock().is_ok()
        {
            self.slot.0 = Some((files, last.number, last.record));
        }
    }
}

impl Claim for Locked<'_> {
    fn commit(mut self: Box<Self>, update: &mut Update) -> Result<(), Error> {
        let was_slow = self.opened.elapsed() > PATIENCE / 8;
        if was_slow && self.files.as_ref().is_some_and(|files| !files.state.is_linked()) {
            return Err(Error::Overtaken);
        }
        let can_skip = self.files.as_ref().is_some_and(|files| files.can_skip_snapshot(update));
        let can_skip = can_skip || (self.was_warm && update.is_untouched());
        let (disk, has_begun) = (self.disk, update.drafts.iter().any(Draft::is_new));
        let added = update.drafts.iter_mut().try_for_each(|draft| self.add(draft, &mut update.faults));
        // With the line safe, a snapshot that cannot be saved only costs the next update some reading. Without it, the
        // state file has its room already, so it may still take the count that the record cannot.
        let is_counted = (can_skip && added.is_ok() && !self.is_spare) || {
            // A process that has been here only once, as a hook has, is not likely to come again.
            let policy = update.policy.clone().filter(|_| self.was_warm);
            let to_save = self.files.as_mut().zip(update.drafts.last());
            to_save.is_some_and(|(files, last)| files.save_snapshot(last.number, &last.record, policy).is_ok())
        };
        if let Some(cause) = added.err().or_else(|| self.files.is_none().then(|| self.trouble.clone())) {
            let effect = if is_counted { "steps are counted but not recorded" } else { "NO LIMIT IS ENFORCED" };
            update.faults.retain(|fault| is_counted || !fault.contains(LIMITS_HOLD));
            let cure = "Set CHECKREIN_HOME to a folder that you can write";
            return Err(Error::Unreachable(format!("checkrein cannot write any ledger, so {effect}: {cause}. {cure}")));
        }
        self.keep_warm(update);
        if has_begun {
            disk.tidy_now_and_then();
        }
        Ok(())
    }

    fn abandon(self: Box<Self>, update: &mut Update) {
        if self.was_warm && update.is_untouched() {
            self.keep_warm(update);
        }
    }
}

/// The run after the lines past its snapshot, if `policy` gives each entry the verdict that it has.
fn decide_again(saved: &Record, path: &Path, policy: &Policy) -> Option<Record> {
    let (mut record, mut agrees) = (saved.clone(), true);
    let read = shelf::read_on(&mut record, path, &mut |run, entry| {
        let was_stopped = matches!(run.status(), Status::Stopped(_));
        agrees &=
            discriminant(&run.decide(policy, &entry.event).worded()) == discriminant(&entry.verdict) || was_stopped;
    });
    (read.is_ok() && agrees).then_some(record)
}

/// Removes what a killed process left past the `known` length. Whole lines there are those of one that took the lock.
fn drop_unfinished_line(mut record: &File, known: u64) -> io::Result<()> {
    let mut rest = Vec::new();
    if record.metadata()?.len() > known {
        record.seek(SeekFrom::Start(known))?;
        record.read_to_end(&mut rest)?;
    }
    if rest.is_empty() || rest.contains(&b'\n') { Ok(()) } else { record.set_len(known) }
}
