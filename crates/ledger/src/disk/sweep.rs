//! Finds the sessions on disk that have changed, by their files' dates and lengths, so that no writer keeps an index.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::Disk;
use super::folder::{Folder, SESSIONS, children};
use crate::Error;
use crate::id::Name;
use crate::store::{Bookmark, Watcher};

/// Each sweep looks at the sessions that are followed, this many of the latest used, and as many of the rest in turn.
const SOME: usize = 256;
/// A date that is younger than this may be that of the next write too, since a file system's clock is coarse.
const SETTLED: Duration = Duration::from_secs(2);

pub(super) struct Sweep<'d> {
    disk: &'d Disk,
    within: Duration,
    /// The date of each folder of sessions when it was last listed.
    listed: HashMap<PathBuf, Date>,
    /// The latest used first.
    sessions: Vec<Seen>,
    /// The first of those whose turn is next.
    turn: usize,
}

struct Seen {
    session: Name,
    folder: Folder,
    /// Of its snapshot; none if that has yet to be looked at.
    saved: Option<Date>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Date {
    modified: SystemTime,
    is_settled: bool,
}

impl Date {
    fn of(path: &Path) -> Option<Self> {
        let modified = fs::metadata(path).and_then(|found| found.modified()).ok()?;
        Some(Self { modified, is_settled: modified.elapsed().is_ok_and(|age| age > SETTLED) })
    }
}

impl<'d> Sweep<'d> {
    pub fn new(disk: &'d Disk, within: Duration) -> Self {
        Self { disk, within, listed: HashMap::new(), sessions: Vec::new(), turn: 0 }
    }

    /// Lists the sessions again, if any has come or gone. Returns those that have gone.
    fn list(&mut self) -> Vec<Name> {
        let folders = self.disk.homes().map(|home| home.join(SESSIONS));
        let dates: HashMap<_, _> = folders.filter_map(|path| Date::of(&path).map(|date| (path, date))).collect();
        if dates == self.listed && dates.values().all(|date| date.is_settled) {
            return Vec::new();
        }
        let mut known: HashMap<_, _> = self.sessions.drain(..).map(|seen| (seen.folder.0.clone(), seen)).collect();
        self.sessions.extend(dates.keys().flat_map(|path| children(path)).filter_map(|path| {
            let session = Name::parse(path.file_name()?.to_str()?)?;
            Some(known.remove(&path).unwrap_or(Seen { session, folder: Folder(path), saved: None }))
        }));
        self.sessions.sort_by_key(|seen| Reverse(seen.saved));
        self.listed = dates;
        known.into_values().map(|seen| seen.session).collect()
    }
}

impl Watcher for Sweep<'_> {
    fn changed(&mut self, bookmarks: &HashMap<Name, Bookmark>) -> Result<Vec<Name>, Error> {
        let mut changed = self.list();
        let turn = self.turn..self.turn + SOME;
        self.turn = if turn.end < self.sessions.len() { turn.end } else { SOME };
        let mut followed: Vec<_> =
            bookmarks.iter().filter(|(_, it)| it.is_followed).map(|(session, _)| *session).collect();
        followed.sort_unstable();
        for (place, seen) in self.sessions.iter_mut().enumerate() {
            let is_due = place < SOME || turn.contains(&place) || seen.saved.is_none();
            if (is_due || followed.binary_search(&seen.session).is_ok())
                && seen.has_changed(bookmarks.get(&seen.session), self.within)
            {
                changed.push(seen.session);
            }
        }
        if !changed.is_empty() {
            self.sessions.sort_by_key(|seen| Reverse(seen.saved));
        }
        Ok(changed)
    }
}

impl Seen {
    fn has_changed(&mut self, bookmark: Option<&Bookmark>, within: Duration) -> bool {
        let Some(date) = Date::of(&self.folder.state()).or_else(|| Date::of(&self.folder.0)) else { return false };
        let is_saved = match self.saved.replace(date) {
            Some(known) => known != date,
            None => date.modified.elapsed().unwrap_or_default() < within,
        };
        // A process that keeps a session open adds many lines for each snapshot that it saves.
        let has_grown = |it: &Bookmark| fs::metadata(self.folder.record(it.run)).is_ok_and(|at| at.len() > it.length);
        is_saved || bookmark.is_some_and(has_grown)
    }
}
