//! Reads records from their files. It takes no lock: a record only ever grows by whole lines.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;

use checkrein_core::{Entry, Policy};

use super::Disk;
use super::folder::{Folder, SESSIONS, children};
use super::sweep::Sweep;
use crate::id::{Name, RunId};
use crate::store::{Known, Reader, Watcher};
use crate::{Error, Listing, Record, Summary, snapshot};

impl Reader for Disk {
    fn runs(&self) -> Result<Listing, Error> {
        let mut listing = Listing::default();
        let sessions = self.home.join(SESSIONS);
        let unreadable = fs::read_dir(&sessions).err().filter(|error| error.kind() != io::ErrorKind::NotFound);
        listing.errors.extend(unreadable.map(Error::at(&sessions)));
        for (run, path) in self.records("") {
            let skimmed = skim(&path);
            if skimmed.is_some() || !is_cut_off(&path) {
                listing.add(skimmed, || replay(&path, &Record::blank(run), None, &mut |_| {}));
            }
        }
        Ok(listing)
    }

    fn find(&self, prefix: &str) -> Result<Vec<RunId>, Error> {
        Ok(self.records(prefix).into_iter().map(|(run, _)| run).collect())
    }

    fn read(&self, run: RunId, visit: &mut dyn FnMut(&Entry)) -> Result<Record, Error> {
        let found = self.records(&run.session.to_string()).into_iter().find(|(id, _)| *id == run);
        replay(&found.ok_or_else(|| Error::NoSuchRun(run.to_string()))?.1, &Record::blank(run), None, visit)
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

    /// The records of the sessions whose names start with `prefix`. A fallback copy hides the one that it came from.
    fn records(&self, prefix: &str) -> Vec<(RunId, PathBuf)> {
        let name_of = |path: &Path| Name::parse(path.file_name()?.to_str().filter(|name| name.starts_with(prefix))?);
        let is_whole = Name::parse(prefix).is_some_and(|name| name.to_string() == prefix);
        let candidates =
            |sessions: PathBuf| if is_whole { vec![sessions.join(prefix)] } else { children(&sessions).collect() };
        let folders = self.homes().flat_map(|home| candidates(home.join(SESSIONS)));
        let named = folders.filter_map(|path| Some((name_of(&path)?, Folder(path))));
        let records = named.flat_map(|(session, folder)| {
            folder.runs().map(move |number| (RunId { session, number }, folder.record(number)))
        });
        let mut seen = HashSet::new();
        records.filter(|(run, _)| seen.insert(*run)).collect()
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
