//! Which sessions a home has. Their folder is listed again only when its date has changed.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::folder::SESSIONS;
use crate::Error;
use crate::id::Name;

/// A date that is younger than this may be that of the next write too, since a file system's clock is coarse.
const SETTLED: Duration = Duration::from_secs(2);

/// When a file or a folder last changed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Date {
    pub modified: SystemTime,
    is_settled: bool,
}

impl Date {
    pub fn of(path: &Path) -> Option<Self> {
        let modified = fs::metadata(path).and_then(|found| found.modified()).ok()?;
        Some(Self { modified, is_settled: modified.elapsed().is_ok_and(|age| age > SETTLED) })
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Roll {
    listed: Option<Date>,
    /// In order.
    pub sessions: Vec<Name>,
}

/// The sessions that have come and gone, each in order.
#[derive(Default)]
pub(super) struct Turnover {
    pub come: Vec<Name>,
    pub gone: Vec<Name>,
}

impl Roll {
    pub fn catch_up(&mut self, home: &Path) -> Result<Turnover, Error> {
        let folder = home.join(SESSIONS);
        let date = Date::of(&folder);
        if date == self.listed && date.is_some_and(|date| date.is_settled) {
            return Ok(Turnover::default());
        }
        let sessions = list(&folder).map_err(Error::at(&folder))?;
        let turnover = Turnover { come: without(&sessions, &self.sessions), gone: without(&self.sessions, &sessions) };
        (self.listed, self.sessions) = (date, sessions);
        Ok(turnover)
    }
}

fn list(folder: &Path) -> io::Result<Vec<Name>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut sessions = Vec::new();
    for entry in entries {
        sessions.extend(entry?.file_name().to_str().and_then(Name::parse));
    }
    sessions.sort_unstable();
    sessions.dedup();
    Ok(sessions)
}

/// Those of `all` that are not among `others`. Both are in order.
fn without(all: &[Name], others: &[Name]) -> Vec<Name> {
    let mut others = others.iter().peekable();
    let is_apart = |name: &&Name| {
        while others.next_if(|other| other < name).is_some() {}
        others.peek() != Some(name)
    };
    all.iter().filter(is_apart).copied().collect()
}
