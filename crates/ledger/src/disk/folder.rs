//! Where a session's files are, and who may read them.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::path::{Path, PathBuf};
use std::{env, io};

use super::Disk;
use crate::Error;
use crate::store::Name;

pub(crate) const SESSIONS: &str = "sessions";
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

fn private_folder() -> DirBuilder {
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
    pub fn record(&self, run: u64) -> PathBuf {
        self.0.join(format!("{run}.jsonl"))
    }

    /// The numbers of its runs, in no order.
    pub fn runs(&self) -> impl Iterator<Item = u64> + use<> {
        children(&self.0).filter_map(|path| path.file_name()?.to_str()?.strip_suffix(".jsonl")?.parse().ok())
    }

    pub fn state(&self) -> PathBuf {
        self.0.join("state")
    }
}

impl Disk {
    /// Where counting goes on while the home cannot be written: in memory if the system has a folder there.
    pub(crate) fn spare_home(&self) -> PathBuf {
        let base = if cfg!(target_os = "linux") { PathBuf::from("/dev/shm") } else { env::temp_dir() };
        base.join(format!("checkrein-{}", Name::of(self.home.as_os_str().as_encoded_bytes())))
    }

    /// Makes the spare home, unless another user got there first.
    pub(crate) fn claim_spare_home(&self) -> Result<(), Error> {
        let path = self.spare_home();
        let made = private_folder().create(&path);
        if is_mine(&path) {
            Ok(())
        } else {
            Err(Error::at(&path)(made.err().unwrap_or(io::ErrorKind::PermissionDenied.into())))
        }
    }

    /// The homes that may hold runs, the spare one first.
    pub(crate) fn homes(&self) -> impl Iterator<Item = PathBuf> {
        Some(self.spare_home()).filter(|spare| is_mine(spare)).into_iter().chain([self.home.clone()])
    }
}

/// Whether this is a real folder of this user's.
pub(crate) fn is_mine(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|found| {
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::uid(&found) != rustix::process::geteuid().as_raw() {
            return false;
        }
        found.is_dir()
    })
}
