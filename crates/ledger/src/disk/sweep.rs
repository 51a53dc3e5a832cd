//! Finds the sessions on disk that have changed, by their files' dates and lengths, so that a step has nobody to tell.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use super::Disk;
use super::folder::Folder;
use super::roll::{Date, Roll, Turnover};
use crate::Error;
use crate::id::Name;
use crate::store::{Bookmark, Watcher};

/// Each sweep looks at the sessions that are followed, this many of the latest used, and as many of the rest in turn.
const SOME: usize = 256;

pub(super) struct Sweep<'d> {
    disk: &'d Disk,
    within: Duration,
    /// By home.
    rolls: HashMap<PathBuf, Roll>,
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

impl<'d> Sweep<'d> {
    pub fn new(disk: &'d Disk, within: Duration) -> Self {
        Self { disk, within, rolls: HashMap::new(), sessions: Vec::new(), turn: 0 }
    }

    /// Takes in the sessions that have come, and returns those that have gone.
    fn list(&mut self) -> Result<Vec<Name>, Error> {
        self.disk.homes().for_each(|home| _ = self.rolls.entry(home).or_default());
        let mut left = Vec::new();
        for (home, roll) in &mut self.rolls {
            let Turnover { come, gone } = roll.catch_up(home)?;
            if !gone.is_empty() {
                self.sessions
                    .retain(|seen| gone.binary_search(&seen.session).is_err() || !seen.folder.0.starts_with(home));
            }
            let unseen = |session| Seen { session, folder: Folder::of(home, session), saved: None };
            self.sessions.extend(come.into_iter().map(unseen));
            left.extend(gone);
        }
        Ok(left)
    }
}

impl Watcher for Sweep<'_> {
    fn changed(&mut self, bookmarks: &HashMap<Name, Bookmark>) -> Result<Vec<Name>, Error> {
        let mut changed = self.list()?;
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
