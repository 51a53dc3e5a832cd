//! A store on local disk, with no server.
//!
//! ```text
//! sessions/<session>/<n>.jsonl   the record of its nth run: append-only, and the only thing that must last
//! sessions/<session>/state       the lock, and the engine's state as of a known length of the last record
//! accounts/<name>                a balance, and its lock
//! kept/<name>                    the last good copy of a project's settings
//! ```

mod account;
mod claim;
pub(crate) mod folder;
pub(crate) mod lock;
mod retention;
mod shelf;
mod spare;
mod state;
mod warm;

use std::path::{Path, PathBuf};
use std::sync::mpsc::Receiver;

use checkrein_core::{Account, Entry};
use parking_lot::Mutex;

use self::state::StateFile;
use self::warm::Warm;
use crate::slots::Slots;
use crate::store::{Claim, Name, RunId, Store, Update};
use crate::{Error, Listing, Record};

const MOST_WARM: u64 = 256;

pub(crate) struct Disk {
    pub home: PathBuf,
    sessions: Slots<Warm>,
    accounts: Slots<Option<StateFile>>,
    /// Is disconnected when the last tidy has ended.
    tidying: Mutex<Option<Receiver<()>>>,
}

impl Disk {
    pub fn new(home: PathBuf) -> Self {
        // A session keeps two files open and an account one. Together they take under a third of what a process may have.
        let room = (most_open_files() / 8).min(MOST_WARM) as usize;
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

    fn claim(&self, session: Name) -> Result<(Box<dyn Claim + '_>, Update), Error> {
        let (claim, update) = claim::Locked::open(self, session);
        Ok((Box::new(claim), update))
    }

    fn account(&self, name: Name, change: &mut dyn FnMut(&mut Account)) -> Result<(), Error> {
        self.change_account(name, change)
    }

    fn runs(&self) -> Result<Listing, Error> {
        Ok(self.listing())
    }

    fn find(&self, prefix: &str) -> Result<Vec<RunId>, Error> {
        Ok(self.records(prefix).into_iter().map(|(run, _)| run).collect())
    }

    fn read(&self, run: RunId, visit: &mut dyn FnMut(&Entry)) -> Result<Record, Error> {
        let found = self.records(&run.session.to_string()).into_iter().find(|(id, _)| *id == run);
        shelf::read(&found.ok_or_else(|| Error::NoSuchRun(run.to_string()))?.1, run, visit)
    }

    fn files(&self, _scratch: &Path) -> Result<PathBuf, Error> {
        Ok(self.home.clone())
    }
}
