//! Reads records from their files. It takes no lock: a record only ever grows by whole lines.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use checkrein_core::{Entry, RunState};

use super::Disk;
use super::folder::{Folder, SESSIONS, children};
use crate::store::{Name, RunId};
use crate::{Error, Listing, Record, Summary};

impl Disk {
    pub(super) fn listing(&self) -> Listing {
        let mut listing = Listing::default();
        let sessions = self.home.join(SESSIONS);
        let unreadable = fs::read_dir(&sessions).err().filter(|error| error.kind() != io::ErrorKind::NotFound);
        listing.errors.extend(unreadable.map(Error::at(&sessions)));
        for (run, path) in self.records("") {
            let skimmed = skim(&path);
            if skimmed.is_some() || !is_cut_off(&path) {
                listing.add(skimmed, || read(&path, run, &mut |_| {}));
            }
        }
        listing
    }

    /// The records of the sessions whose names start with `prefix`. A copy in the spare home hides the one it came from.
    pub(super) fn records(&self, prefix: &str) -> Vec<(RunId, PathBuf)> {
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

/// Reads a whole record, showing each entry to `visit`.
pub(super) fn read(path: &Path, run: RunId, visit: &mut dyn FnMut(&Entry)) -> Result<Record, Error> {
    let mut record = Record::blank(run);
    read_on(&mut record, path, &mut |run, entry| {
        run.restore(entry);
        visit(entry);
    })?;
    Ok(record)
}

/// Reads what was added since. A last line with no end is a write that was cut off, and is left unread.
pub(super) fn read_on(
    record: &mut Record,
    path: &Path,
    apply: &mut dyn FnMut(&mut RunState, &Entry),
) -> Result<(), Error> {
    let mut file = BufReader::new(File::open(path).map_err(Error::at(path))?);
    file.seek(SeekFrom::Start(record.length)).map_err(Error::at(path))?;
    let mut bytes = Vec::new();
    while file.read_until(b'\n', &mut bytes).map_err(Error::at(path))? > 0 && bytes.ends_with(b"\n") {
        record.take_in(&bytes, apply);
        bytes.clear();
    }
    Ok(())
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
