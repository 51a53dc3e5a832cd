//! Looks at runs that are under way. It takes no lock, so a person who watches never holds an agent up.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use checkrein_core::RunState;

use crate::disk::folder::{self, LATEST};
use crate::id::{Name, RunId};
use crate::store::{Bookmark, Store, Watcher};
use crate::{Error, Ledger, Record};

/// How many sessions are read at a time.
const BATCH: usize = 200;

impl Ledger {
    /// The last run of the session that `key` names.
    pub fn peek(&self, key: &str) -> Result<Option<RunState>, Error> {
        self.last_run(Name::of(key))
    }

    /// The last run of the session that began one most lately in `project`, on this machine.
    pub fn peek_latest(&self, project: &Path) -> Result<Option<RunState>, Error> {
        let session = fs::read_to_string(self.pointer(project)).ok().and_then(|name| Name::parse(&name));
        session.map_or(Ok(None), |session| self.last_run(session))
    }

    /// Notes that the session that `key` names has begun a run in `project`, for [`peek_latest`](Self::peek_latest).
    pub fn mark_latest(&self, project: &Path, key: &str) {
        if self.is_on_disk() || self.blocks() {
            // Every name has one length, so this one write replaces the last. A loss costs only a status line.
            let file = folder::create(&self.pointer(project), File::options().write(true));
            let _ = file.map(|mut file| file.write_all(Name::of(key).to_string().as_bytes()));
        }
    }

    /// Follows the last run of each session that was used `within` this time, or is from now on.
    pub fn follow(&self, within: Duration) -> Result<Follower<'_>, Error> {
        let store = self.store()?;
        let (unread, bookmarks, followed) = Default::default();
        Ok(Follower { store, watcher: store.watch(within)?, unread, bookmarks, followed })
    }

    fn last_run(&self, session: Name) -> Result<Option<RunState>, Error> {
        Ok(self.store()?.last_runs(&[session], &|_| None)?.pop().map(|(_, record)| *record.run))
    }

    fn pointer(&self, project: &Path) -> PathBuf {
        self.home().join(LATEST).join(Name::of(project.as_os_str().as_encoded_bytes()).to_string())
    }
}

/// Keeps up with a ledger's runs, and reads only those that have changed.
pub struct Follower<'l> {
    store: &'l dyn Store,
    watcher: Box<dyn Watcher + 'l>,
    /// The sessions that have changed, and have yet to be read.
    unread: Vec<Name>,
    bookmarks: HashMap<Name, Bookmark>,
    followed: HashMap<Name, Record>,
}

impl Follower<'_> {
    /// Shows `keep` each run that has changed. One that it turns down is forgotten until it changes again.
    pub fn poll(&mut self, mut keep: impl FnMut(&RunState) -> bool) -> Result<(), Error> {
        if self.unread.is_empty() {
            self.unread = self.watcher.changed(&self.bookmarks)?;
        }
        while let Some(batch) = self.unread.rchunks(BATCH).next() {
            let known = |run: RunId| self.followed.get(&run.session).filter(|it| it.number == run.number).cloned();
            let records = self.store.last_runs(batch, &known)?;
            for session in self.unread.split_off(self.unread.len().saturating_sub(BATCH)) {
                self.followed.remove(&session);
                self.bookmarks.remove(&session);
            }
            for (session, record) in records {
                let is_followed = keep(&record.run);
                self.bookmarks.insert(session, Bookmark { run: record.number, length: record.length, is_followed });
                self.followed.extend(is_followed.then_some((session, record)));
            }
        }
        Ok(())
    }

    /// Shows `keep` each run that is followed, changed or not, and forgets those that it turns down.
    pub fn review(&mut self, mut keep: impl FnMut(&RunState) -> bool) {
        for (session, _) in self.followed.extract_if(|_, record| !keep(&record.run)) {
            self.bookmarks.entry(session).and_modify(|bookmark| bookmark.is_followed = false);
        }
    }

    /// The runs that are followed, in no order.
    pub fn runs(&self) -> impl Iterator<Item = &RunState> {
        self.followed.values().map(|record| &*record.run)
    }
}
