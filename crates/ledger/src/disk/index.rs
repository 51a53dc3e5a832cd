//! How each run of a home began, so that a search reads only the records that it may want.
//!
//! The index holds nothing that a step can change, and it only picks records: what is shown of a run is always read from
//! its record. Readers keep it, and one that is damaged or missing is made again. They learn of new runs in three ways:
//!
//! - A writer leaves a [`mark`] before it begins a record, so no crash comes between the two.
//! - The [`Roll`] has the sessions that were copied in or removed.
//! - For records that came into a known session with no mark, the latest sessions are looked into each time, and all of
//!   them by a full listing and by the hourly tidy.

use std::collections::{BTreeSet, BinaryHeap};
use std::fs::{self, File};
use std::iter;
use std::path::{Path, PathBuf};

use checkrein_core::Moment;
use serde::{Deserialize, Serialize};

use super::folder::{self, BEGUN, Folder, children};
use super::reader::summary;
use super::roll::Roll;
use super::state::StateFile;
use crate::id::{Name, RunId};
use crate::snapshot::{seal, unseal};
use crate::{Error, Origin, Summary};

pub(super) const INDEX: &str = "index";
/// Changes with the fields below, and with what is made of a record's first line.
const LAYOUT: u64 = 1;
/// The sessions of this many of the newest runs are always looked into.
const LATEST: usize = 100;
/// Marks are cleared only when there are this many, since that has to wait for the disk.
const MANY_MARKS: usize = 64;

/// Which sessions are looked into.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Look {
    AtNews,
    AtAll,
    /// At all, and nothing that the index has is believed.
    Afresh,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Index {
    roll: Roll,
    /// The sessions that had no record, or one that could not be read. They are always looked into.
    unsettled: Vec<Name>,
    /// The runs and their times, by their origins, which are in order.
    groups: Vec<(Origin, Vec<(Moment, RunId)>)>,
}

/// What the index has of one run.
pub(super) struct Row<'i> {
    pub run: RunId,
    at: Moment,
    origin: &'i Origin,
}

impl Row<'_> {
    pub fn agrees_with(&self, run: &Summary) -> bool {
        self.at == run.start.at && *self.origin == Origin::of(&run.start)
    }
}

/// Says that `run` is about to have a record in `home`.
pub(super) fn mark(home: &Path, run: RunId) -> Result<(), Error> {
    folder::create(&mark_of(home, run), File::options().write(true)).map(drop)
}

pub(super) fn marks(home: &Path) -> impl Iterator<Item = RunId> + use<> {
    children(&home.join(BEGUN)).filter_map(|path| RunId::parse(path.file_name()?.to_str()?))
}

pub(super) fn mark_of(home: &Path, run: RunId) -> PathBuf {
    home.join(BEGUN).join(run.to_string())
}

impl Index {
    /// The index of `home`, up to date. What cannot be read goes in `errors`.
    ///
    /// It waits for nobody. Of readers who race, the one with the lock saves what it found.
    pub fn of(home: &Path, look: Look, errors: &mut Vec<Error>) -> Self {
        let path = home.join(INDEX);
        let file = home.join(folder::SESSIONS).is_dir().then(|| StateFile::try_lock(&path)).flatten();
        // Before the index is read, so that a mark which is cleared meanwhile is in one or the other.
        let mut marks: BTreeSet<_> = marks(home).collect();
        let length = |file: &File| file.metadata().map_or(0, |found| found.len() as usize);
        let saved =
            file.as_ref().map_or_else(|| fs::read(&path), |file| file.read(length(&file.file) + 1)).unwrap_or_default();
        let believed = unseal(&saved, LAYOUT).filter(|_| look != Look::Afresh);
        let mut index: Self = believed.and_then(|bytes| postcard::from_bytes(bytes).ok()).unwrap_or_default();
        match index.catch_up(home, look, &marks, errors) {
            Ok(read) => marks.retain(|run| read.contains(run)),
            Err(error) => {
                errors.push(error);
                return Self::default();
            }
        }
        let Some(mut file) = file else { return index };
        let sealed = seal(&index, LAYOUT, saved.len());
        let is_saved =
            saved == sealed || file.write(&sealed).and_then(|()| file.file.set_len(sealed.len() as u64)).is_ok();
        if is_saved && marks.len() >= MANY_MARKS && file.file.sync_data().is_ok() && file.is_linked() {
            marks.into_iter().for_each(|run| drop(fs::remove_file(mark_of(home, run))));
        }
        index
    }

    /// The runs that these tests pick, the newest first.
    pub fn newest(
        &self,
        is_from: &mut dyn FnMut(&Origin) -> bool,
        is_in_time: &dyn Fn(Moment) -> bool,
    ) -> impl Iterator<Item = Row<'_>> + use<'_> {
        let mut heap = BinaryHeap::new();
        for (origin, runs) in self.groups.iter().filter(|(origin, _)| is_from(origin)) {
            let runs = runs.iter().filter(|(at, _)| is_in_time(*at));
            heap.extend(runs.map(|&(at, run)| (at, run.number.checked_ilog10(), run, origin)));
        }
        iter::from_fn(move || heap.pop()).map(|(at, _, run, origin)| Row { run, at, origin })
    }

    /// Returns the runs whose records it has read.
    fn catch_up(
        &mut self,
        home: &Path,
        look: Look,
        marks: &BTreeSet<RunId>,
        errors: &mut Vec<Error>,
    ) -> Result<BTreeSet<RunId>, Error> {
        let turnover = self.roll.catch_up(home)?;
        let mut due = if look == Look::AtNews { turnover.come } else { self.roll.sessions.clone() };
        due.extend(self.newest(&mut |_| true, &|_| true).take(LATEST).map(|row| row.run.session));
        due.extend(marks.iter().map(|run| run.session).chain(turnover.gone).chain(self.unsettled.drain(..)));
        due.sort_unstable();
        due.dedup();

        let mut unread = BTreeSet::new();
        for &session in &due {
            let known = unread.len();
            unread.extend(Folder::of(home, session).runs().map(|number| RunId { session, number }));
            let is_empty = unread.len() == known && self.roll.sessions.binary_search(&session).is_ok();
            self.unsettled.extend(is_empty.then_some(session));
        }
        // A marked run is read again, since the id of one that was removed can be used again.
        let mut stays =
            |run: &RunId| due.binary_search(&run.session).is_err() || (!marks.contains(run) && unread.remove(run));
        self.groups.retain_mut(|(_, runs)| {
            runs.retain(|(_, run)| stays(run));
            !runs.is_empty()
        });

        unread.retain(|&run| match summary(&Folder::of(home, run.session), run) {
            Ok(Some(Summary { start, .. })) => {
                self.groups.push((Origin::of(&start), vec![(start.at, run)]));
                true
            }
            other => {
                errors.extend(other.err());
                self.unsettled.push(run.session);
                false
            }
        });
        self.groups.sort_by(|one, other| one.0.cmp(&other.0));
        self.groups.dedup_by(|next, kept| next.0 == kept.0 && (kept.1.append(&mut next.1), true).1);
        Ok(unread)
    }
}
