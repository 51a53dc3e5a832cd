//! Small files that stay on this machine, wherever the runs are: approvals, trust and the last good settings.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::disk::{folder, lock};
use crate::id::Name;
use crate::{Error, Ledger};

const KEPT: &str = "kept";

impl Ledger {
    /// Keeps `content` as that of the file `of`.
    pub fn keep(&self, of: &Path, content: &(impl AsRef<[u8]> + ?Sized)) -> Result<(), Error> {
        let bytes = content.as_ref();
        if self.kept_bytes(of).as_deref() == Some(bytes) {
            return Ok(());
        }
        let path = self.kept_path(of);
        let temporary = path.with_extension(format!("{}-{:?}", std::process::id(), std::thread::current().id()));
        let mut file = folder::create(&temporary, File::options().write(true).truncate(true))?;
        let kept = file.write_all(bytes).and_then(|()| fs::rename(&temporary, &path));
        kept.inspect_err(|_| drop(fs::remove_file(&temporary))).map_err(Error::at(&path))
    }

    /// Changes what is kept of the file `of`, while no other process does.
    pub fn revise<T>(&self, of: &Path, change: impl FnOnce(&mut Vec<u8>) -> T) -> Result<T, Error> {
        let path = self.kept_path(of).with_extension("lock");
        let turn = folder::create(&path, File::options().write(true))?;
        lock::wait_for(&turn).map_err(Error::at(&path))?;
        let mut bytes = self.kept_bytes(of).unwrap_or_default();
        let answer = change(&mut bytes);
        self.keep(of, &bytes).map(|()| answer)
    }

    /// What is kept of the file `of`.
    pub fn kept(&self, of: &Path) -> Option<String> {
        String::from_utf8(self.kept_bytes(of)?).ok()
    }

    /// As [`kept`](Self::kept), for what is not text.
    pub fn kept_bytes(&self, of: &Path) -> Option<Vec<u8>> {
        fs::read(self.kept_path(of)).ok()
    }

    fn kept_path(&self, of: &Path) -> PathBuf {
        self.home().join(KEPT).join(Name::of(of.as_os_str().as_encoded_bytes()).to_string())
    }
}
