//! Atomic updates of a run, and its record, on local disk with no server.
//!
//! Start at [`Ledger::session`], which locks one conversation's runs until [`Session::commit`].
//!
//! ```text
//! sessions/<session>/<n>.jsonl   the record of its nth run: append-only, and the only thing that must last
//! sessions/<session>/state       the lock, and the engine's state as of a known length of the last record
//! kept/<name>                    the last good copy of a project's settings
//! ```

mod account;
mod folder;
mod kept;
mod record;
mod retention;
mod session;
mod shelf;
mod snapshot;

use std::path::{Path, PathBuf};
use std::{env, io};

pub use account::Balance;
pub use record::{FORMAT, Record, Summary};
pub use session::Session;
pub use shelf::Listing;

/// A reason that the ledger cannot be read or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The system refused.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What it said.
        source: io::Error,
    },
    /// A record is of a later format than this release knows.
    #[error("{}: written in ledger format {format}, and this checkrein reads up to {FORMAT}; upgrade it", path.display())]
    Newer {
        /// The record.
        path: PathBuf,
        /// Its format.
        format: u32,
    },
    /// The ledger cannot be reached. Nothing was changed.
    #[error("the ledger cannot be reached ({0})")]
    Unreachable(String),
    /// The ledger went away during a commit, which it may or may not have kept.
    #[error("the ledger did not confirm an update ({0})")]
    InDoubt(String),
    /// No run has this id.
    #[error("no run's id starts with `{0}`; `checkrein runs` lists them")]
    NoSuchRun(String),
    /// Runs of several sessions have ids that start so.
    #[error("several runs' ids start with `{0}`; give more of it")]
    Ambiguous(String),
}

impl Error {
    fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }
}

/// The stored record of runs.
#[derive(Clone, Debug)]
pub struct Ledger {
    home: PathBuf,
}

impl Ledger {
    /// The ledger in the folder `home`, which is made when first written.
    pub fn at(home: impl Into<PathBuf>) -> Self {
        Self { home: home.into() }
    }

    /// The ledger in `$CHECKREIN_HOME`, or else in the user's state directory.
    pub fn of_user() -> Self {
        let folder = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let state = || folder("XDG_STATE_HOME").or_else(|| folder("LOCALAPPDATA"));
        let state = || state().or_else(|| Some(env::home_dir()?.join(".local/state"))).unwrap_or_else(env::temp_dir);
        Self::at(folder("CHECKREIN_HOME").unwrap_or_else(|| state().join("checkrein")))
    }

    /// Whether an update waits on the network. Async code must then make it on a thread that may block.
    pub fn blocks(&self) -> bool {
        false
    }

    /// Its folder.
    pub fn home(&self) -> &Path {
        &self.home
    }
}
