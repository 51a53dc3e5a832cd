//! What can go wrong with a ledger.

use std::io;
use std::path::{Path, PathBuf};

use crate::record::{FORMAT, Record};

/// A reason that the ledger cannot be read or written. None holds a password.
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
    #[error("run {run} is in ledger format {format}, and this checkrein reads up to {FORMAT}; upgrade it")]
    Newer {
        /// The run's id.
        run: String,
        /// Its format.
        format: u32,
    },
    /// The ledger cannot be reached, or refused. Nothing was changed.
    #[error("the ledger cannot be used ({0})")]
    Unreachable(String),
    /// This process kept a session locked for so long that another took it. Nothing was changed.
    #[error("this process kept its session locked for too long, and another took it")]
    Overtaken,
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
    /// Fails if a record is of a later format, of which only the totals can be believed.
    pub(crate) fn check_format(record: &Record) -> Result<(), Self> {
        let newer = || Self::Newer { run: record.run.start().id.clone(), format: record.format };
        if record.format > FORMAT { Err(newer()) } else { Ok(()) }
    }

    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }
}
