//! The fallback home, where counting goes on while the home cannot be written.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::folder::{Folder, private_folder};
use super::state::StateFile;
use super::{Disk, index};
use crate::Error;
use crate::id::{Name, RunId};

impl Disk {
    /// It is in memory, if the system has a folder there.
    pub(crate) fn fallback_home(&self) -> PathBuf {
        let base = if cfg!(target_os = "linux") { PathBuf::from("/dev/shm") } else { env::temp_dir() };
        base.join(format!("checkrein-{}", Name::of(self.home.as_os_str().as_encoded_bytes())))
    }

    /// Makes the fallback home, unless another user got there first.
    pub(crate) fn make_fallback_home(&self) -> Result<(), Error> {
        let path = self.fallback_home();
        let made = private_folder().create(&path);
        if is_mine(&path) {
            Ok(())
        } else {
            Err(Error::at(&path)(made.err().unwrap_or(io::ErrorKind::PermissionDenied.into())))
        }
    }

    /// The homes that may hold runs, the fallback one first.
    pub(crate) fn homes(&self) -> impl Iterator<Item = PathBuf> {
        Some(self.fallback_home()).filter(|fallback| is_mine(fallback)).into_iter().chain([self.home.clone()])
    }

    /// Moves a session from the fallback home back to its own, where its `state` is locked.
    pub(super) fn bring_back(&self, session: Name, state: &mut StateFile) -> Result<(), Error> {
        let (fallback, home) = (Folder::of(&self.fallback_home(), session), Folder::of(&self.home, session));
        let left = StateFile::seize(&fallback.state())?;
        fallback.runs().try_for_each(|number| index::mark(&self.home, RunId { session, number }))?;
        let mut bring = || {
            fallback.runs().try_for_each(|run| fallback.copy(run, &home))?;
            // It may have counts that no record could take.
            state.file.set_len(0)?;
            state.write(&left.read(crate::snapshot::USUAL_SIZE)?)?;
            io::Seek::rewind(&mut state.file)?;
            fs::remove_dir_all(&fallback.0)
        };
        bring().map_err(Error::at(&home.0))
    }
}

/// Whether this is a real folder of this user's.
pub(super) fn is_mine(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|found| {
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::uid(&found) != rustix::process::geteuid().as_raw() {
            return false;
        }
        found.is_dir()
    })
}
