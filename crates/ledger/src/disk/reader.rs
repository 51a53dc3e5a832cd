//! Reads records from their files. It takes no lock: a record only ever grows by whole lines.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;

use checkrein_core::{Entry, Policy};

use super::Disk;
use super::folder::{Folder, SESSIONS};
use super::index::{Index, Look};
use super::roll::Roll;
use super::sweep::Sweep;
use crate::id::{Name, RunId};
use crate::store::{Known, Reader, Watcher};
use crate::{Error, Listing, Record, Search, Summary, snapshot};

impl Reader for Disk {
    fn runs(&self, search: &mut Search, most: usize) -> Result<Listing, Error> {
        Ok(self.pick(if search.is_thorough { Look::AtAll } else { Look::AtNews }, search, most))
    }

    fn find(&self, prefix: &str) -> Result<Vec<RunId>, Error> {
        let whole = Name::parse(prefix).filter(|name| name.to_string() == prefix);
        let mut found = Vec::new();
        for home in self.homes() {
            // A home that cannot be listed must not hide the other.
            let all = || Roll::default().catch_up(&home).unwrap_or_default().come;
            let sessions = whole.map_or_else(all, |session| vec![session]);
            for session in sessions.into_iter().filter(|session| session.to_string().starts_with(prefix)) {
                found.extend(Folder::of(&home, session).runs().map(|number| RunId { session, number }));
            }
        }
        Ok(found)
    }

    fn read(&self, run: RunId, visit: &mut dyn FnMut(&Entry)) -> Result<Record, Error> {
        let path = self.homes().map(|home| Folder::of(&home, run.session).record(run.number)).find(|it| it.exists());
        replay(&path.ok_or_else(|| Error::NoSuchRun(run.to_string()))?, &Record::blank(run), None, visit)
    }

    fn last_runs(&self, sessions: &[Name], known: Known) -> Result<Vec<(Name, Record)>, Error> {
        Ok(sessions.iter().filter_map(|&session| Some((session, self.last_run(session, known)?))).collect())
    }

    fn watch(&self, within: Duration) -> Result<Box<dyn Watcher + '_>, Error> {
        let sessions = self.home.join(SESSIONS);
        match fs::read_dir(&sessions) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::at(&sessions)(error)),
            _ => Ok(Box::new(Sweep::new(self, within))),
        }
    }

    fn files(&self, _scratch: &Path) -> Result<PathBuf, Error> {
        Ok(self.home.clone())
    }
}

impl Disk {
    /// A snapshot that is being written fails its checksum, and the record stands in.
    fn last_run(&self, session: Name, known: Known) -> Option<Record> {
        let folder = self.homes().map(|home| Folder::of(&home, session)).find(|folder| folder.0.exists())?;
        let bytes = fs::read(folder.state()).unwrap_or_default();
        let (snapshot, policy) = snapshot::decode(&bytes).unzip();
        let mut record = snapshot.or_else(|| {
            let run = RunId { session, number: folder.runs().max()? };
            Some(known(run).unwrap_or_else(|| Record::blank(run)))
        })?;
        let path = folder.record(record.number);
        if fs::metadata(&path).is_ok_and(|found| found.len() > record.length) {
            record = replay(&path, &record, policy.and_then(|decode| decode()).as_ref(), &mut |_| {}).ok()?;
        }
        (record.length > 0).then_some(record)
    }

    /// The newest runs that `search` takes, at `most` so many of each home. A fallback copy hides its original.
    fn pick(&self, look: Look, search: &mut Search, most: usize) -> Listing {
        let (mut listing, mut seen) = (Listing::default(), HashSet::new());
        for home in self.homes() {
            let (index, enough) =
                (Index::of(&home, look, &mut listing.errors), most.saturating_add(listing.runs.len()));
            for row in index.newest(&mut search.is_from, &search.is_in_time).filter(|row| seen.insert(row.run)) {
                if listing.runs.len() == enough {
                    break;
                }
                match summary(&Folder::of(&home, row.run.session), row.run).transpose() {
                    // The record was replaced, so others may have been too.
                    Some(Ok(run)) if look != Look::Afresh && !row.agrees_with(&run) => {
                        return self.pick(Look::Afresh, search, most);
                    }
                    Some(Ok(run)) if !(search.is_wanted)(&run) => {}
                    Some(run) => listing.add(run),
                    None => {}
                }
            }
        }
        listing
    }
}

/// A run in brief. None if it has been removed, or never began.
pub(super) fn summary(folder: &Folder, run: RunId) -> Result<Option<Summary>, Error> {
    let path = folder.record(run.number);
    match skim(&path) {
        None if matches!(path.try_exists(), Ok(false)) || is_cut_off(&path) => Ok(None),
        None => replay(&path, &Record::blank(run), None, &mut |_| {}).and_then(Summary::of_whole).map(Some),
        skimmed => Ok(skimmed),
    }
}

/// Replays what was added to a record since `saved`, by `policy` if that gives each entry the verdict that it has.
///
/// A last line with no end is a write that was cut off, and is left unread.
pub(super) fn replay(
    path: &Path,
    saved: &Record,
    policy: Option<&Policy>,
    visit: &mut dyn FnMut(&Entry),
) -> Result<Record, Error> {
    let mut file = BufReader::new(File::open(path).map_err(Error::at(path))?);
    file.seek(SeekFrom::Start(saved.length)).map_err(Error::at(path))?;
    let (mut record, mut bytes) = (saved.clone(), Vec::new());
    while file.read_until(b'\n', &mut bytes).map_err(Error::at(path))? > 0 && bytes.ends_with(b"\n") {
        if !record.replay(&bytes, policy, visit) {
            return replay(path, saved, None, visit);
        }
        bytes.clear();
    }
    Ok(record)
}

/// Whether a record is what a killed process leaves of its first line: a run that never began.
pub(super) fn is_cut_off(record: &Path) -> bool {
    fs::read(record).is_ok_and(|bytes| bytes.first().is_none_or(|&first| first == b'{') && !bytes.contains(&b'\n'))
}

/// A run in brief from the two ends of its record; none if they are not enough.
fn skim(path: &Path) -> Option<Summary> {
    const TAIL: u64 = 16 * 1024;
    let mut file = BufReader::new(File::open(path).ok()?);
    let (mut first, mut tail) = (Vec::new(), Vec::new());
    file.read_until(b'\n', &mut first).ok()?;
    let length = file.get_ref().metadata().ok()?.len();
    file.seek(SeekFrom::Start(length.saturating_sub(TAIL))).ok()?;
    file.read_to_end(&mut tail).ok()?;
    Summary::of_ends(&first, tail.strip_suffix(b"\n")?.rsplit(|&byte| byte == b'\n').next()?)
}
