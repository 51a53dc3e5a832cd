//! The spare home, where counting goes on while the home cannot be written.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::Disk;
use super::folder::{Folder, private_folder};
use super::state::StateFile;
use crate::Error;
use crate::store::Name;

impl Disk {
    /// It is in memory, if the system has a folder there.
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
pub(super) fn is_mine(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|found| {
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::uid(&found) != rustix::process::geteuid().as_raw() {
            return false;
        }
        found.is_dir()
    })
}

/// Moves a session from the `spare` folder back to its `home`, whose `state` is locked.
pub(super) fn bring_back(spare: &Folder, home: &Folder, state: &mut StateFile) -> Result<(), Error> {
    let left = StateFile::seize(&spare.state())?;
    let mut bring = || {
        spare.runs().try_for_each(|run| spare.copy(run, home))?;
        // It may have counts that no record could take.
        state.file.set_len(0)?;
        state.write(&left.read()?)?;
        io::Seek::rewind(&mut state.file)?;
        fs::remove_dir_all(&spare.0)
    };
    bring().map_err(Error::at(&home.0))
}
