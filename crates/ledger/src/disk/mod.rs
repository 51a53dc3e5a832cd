//! A store on local disk, with no server.
//!
//! ```text
//! sessions/<session>/<n>.jsonl   the record of its nth run: append-only, and the only thing that must last
//! sessions/<session>/state       the lock, and the engine's state as of a known length of the last record
//! index                          how each run began: a cache that readers keep
//! begun/<session>-<n>            an empty mark, for a run that the index may lack
//! accounts/<name>                a balance, and its lock
//! latest/<project>               the session that last began a run there
//! kept/<name>                    a small file of this machine, such as a project's last good settings
//! ```

mod account;
mod cache;
mod fallback;
pub(crate) mod folder;
mod index;
pub(crate) mod lock;
mod reader;
mod retention;
mod roll;
mod state;
mod sweep;
mod transaction;

use std::path::PathBuf;
use std::sync::mpsc::Receiver;

use parking_lot::Mutex;

use self::cache::CachedSession;
use self::state::StateFile;
use crate::Error;
use crate::id::Name;
use crate::slots::Slots;
use crate::store::{Revision, Store, Transaction, Update};

const MOST_CACHED: u64 = 256;

pub(crate) struct Disk {
    pub home: PathBuf,
    sessions: Slots<CachedSession>,
    accounts: Slots<Option<StateFile>>,
    /// Is disconnected when the last tidy has ended.
    tidying: Mutex<Option<Receiver<()>>>,
}

impl Disk {
    pub fn new(home: PathBuf) -> Self {
        // A session keeps two files open and an account one. Together they take under a third of what a process may have.
        let room = (most_open_files() / 8).min(MOST_CACHED) as usize;
        Self { home, sessions: Slots::new(room), accounts: Slots::new(room / 2), tidying: Mutex::default() }
    }
}

fn most_open_files() -> u64 {
    #[cfg(unix)]
    return rustix::process::getrlimit(rustix::process::Resource::Nofile).current.unwrap_or(u64::MAX);
    #[cfg(not(unix))]
    u64::MAX
}

impl Store for Disk {
    fn place(&self) -> String {
        self.home.display().to_string()
    }

    fn open(&self, session: Name) -> Result<(Box<dyn Transaction + '_>, Update), Error> {
        let (transaction, update) = transaction::Locked::open(self, session);
        Ok((Box::new(transaction), update))
    }

    fn revise(&self, names: &[Name], change: Revision) -> Result<(), Error> {
        self.change_accounts(names, change)
    }

    fn is_on_disk(&self) -> bool {
        true
    }
}
