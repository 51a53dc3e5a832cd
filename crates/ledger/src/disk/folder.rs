//! Where a session's files are, and who may read them.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

use crate::Error;
use crate::id::Name;

pub(crate) const SESSIONS: &str = "sessions";
pub(crate) const BEGUN: &str = "begun";
pub(crate) const LATEST: &str = "latest";
pub(crate) const ACCOUNTS: &str = "accounts";

/// Opens `path`, making it and its folders, private to the user, if they are missing.
pub(crate) fn create(path: &Path, options: &mut OpenOptions) -> Result<File, Error> {
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
    let opened = options.create(true).open(path).or_else(|error| match (error.kind(), path.parent()) {
        (io::ErrorKind::NotFound, Some(folder)) => {
            private_folder().recursive(true).create(folder).and_then(|()| options.open(path))
        }
        _ => Err(error),
    });
    opened.map_err(Error::at(path))
}

pub(super) fn private_folder() -> DirBuilder {
    #[cfg_attr(not(unix), expect(unused_mut, reason = "only Unix has modes"))]
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
}

/// The paths in a folder; none if it is missing.
pub(crate) fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The folder of one session.
#[derive(Clone, Debug)]
pub(crate) struct Folder(pub PathBuf);

impl Folder {
    pub fn of(home: &Path, session: Name) -> Self {
        Self(home.join(SESSIONS).join(session.to_string()))
    }

    pub fn record(&self, run: u64) -> PathBuf {
        self.0.join(format!("{run}.jsonl"))
    }

    /// The numbers of its runs, in no order.
    pub fn runs(&self) -> impl Iterator<Item = u64> + use<> {
        children(&self.0).filter_map(|path| path.file_name()?.to_str()?.strip_suffix(".jsonl")?.parse().ok())
    }

    /// Gives `other` the record of a run, whole or not at all, unless it has as much of it.
    pub fn copy(&self, run: u64, other: &Self) -> io::Result<()> {
        let (from, to) = (self.record(run), other.record(run));
        if fs::metadata(&to).is_ok_and(|had| fs::metadata(&from).is_ok_and(|found| had.len() >= found.len())) {
            return Ok(());
        }
        let temporary = to.with_extension("copy");
        fs::copy(from, &temporary)
            .and_then(|_| fs::rename(&temporary, to))
            .inspect_err(|_| drop(fs::remove_file(&temporary)))
    }

    pub fn state(&self) -> PathBuf {
        self.0.join("state")
    }
}
