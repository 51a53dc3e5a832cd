//! Finds and lists recorded runs. It takes no lock: a record only ever grows by whole lines.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::{fs, io};

use checkrein_core::Entry;

use crate::folder::{Folder, SESSIONS, children};
use crate::{Error, Ledger, Record, Summary};

/// The runs in a ledger.
#[derive(Debug, Default)]
pub struct Listing {
    /// Newest first.
    pub runs: Vec<Summary>,
    /// What could not be read.
    pub errors: Vec<Error>,
}

impl Ledger {
    /// Every run, in brief.
    pub fn runs(&self) -> Listing {
        let mut listing = Listing::default();
        let sessions = self.home.join(SESSIONS);
        let unreadable = fs::read_dir(&sessions).err().filter(|error| error.kind() != io::ErrorKind::NotFound);
        listing.errors.extend(unreadable.map(Error::at(&sessions)));
        for (folder, number) in self.records("") {
            let path = folder.record(number);
            match Summary::skim(&path)
                .ok_or(())
                .or_else(|()| Record::read(&path, folder.run_id(number), |_| {}).map(|record| Summary::of(&record.run)))
            {
                Ok(summary) => listing.runs.push(summary),
                Err(error) => listing.errors.push(error),
            }
        }
        listing.runs.sort_by_cached_key(|run| Reverse((run.start.at, run.start.id.len(), run.start.id.clone())));
        listing
    }

    /// Reads a run's whole record, showing each entry to `visit`. The start of an id means its session's last run.
    pub fn read(&self, id: &str, visit: impl FnMut(&Entry)) -> Result<Record, Error> {
        let id = id.trim().to_ascii_lowercase();
        let (session, wanted) = id.split_once('-').map_or((id.as_str(), None), |(session, run)| (session, Some(run)));
        let mut found = self.records(session);
        found.retain(|(_, number)| wanted.is_none_or(|wanted| wanted == number.to_string()));
        let (folder, number) =
            found.iter().max_by_key(|(_, number)| number).ok_or_else(|| Error::NoSuchRun(id.clone()))?;
        if found.iter().any(|(other, _)| other.0.file_name() != folder.0.file_name()) {
            return Err(Error::Ambiguous(id));
        }
        Record::read(&folder.record(*number), folder.run_id(*number), visit)
    }

    /// The records of the sessions whose names start with `prefix`. A copy in the spare home hides the one it came from.
    fn records(&self, prefix: &str) -> Vec<(Folder, u64)> {
        let folders = self.homes().flat_map(|home| children(&home.join(SESSIONS)));
        let named = folders
            .filter(|path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(prefix.as_bytes())));
        let records = named.map(Folder).flat_map(|folder| folder.runs().map(move |number| (folder.clone(), number)));
        let mut seen = HashSet::new();
        records.filter(|(folder, number)| seen.insert(folder.run_id(*number))).collect()
    }
}
