//! Last good copies of projects' settings, for when the real ones are broken.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::disk::{folder, lock};
use crate::store::Name;
use crate::{Error, Ledger};

const KEPT: &str = "kept";

impl Ledger {
    /// Keeps `text` as the last good content of the file `of`.
    pub fn keep(&self, of: &Path, text: &str) -> Result<(), Error> {
        self.keep_bytes(of, text.as_bytes())
    }

    /// As [`keep`](Self::keep), for what is not text.
    pub fn keep_bytes(&self, of: &Path, bytes: &[u8]) -> Result<(), Error> {
        if self.kept_bytes(of).as_deref() == Some(bytes) {
            return Ok(());
        }
        let path = self.kept_path(of);
        let draft = path.with_extension(format!("{}-{:?}", std::process::id(), std::thread::current().id()));
        let mut file = folder::create(&draft, File::options().write(true).truncate(true))?;
        let kept = file.write_all(bytes).and_then(|()| fs::rename(&draft, &path));
        kept.inspect_err(|_| drop(fs::remove_file(&draft))).map_err(Error::at(&path))
    }

    /// Changes what is kept of the file `of`, while no other process does.
    pub fn revise<T>(&self, of: &Path, change: impl FnOnce(&mut Vec<u8>) -> T) -> Result<T, Error> {
        let path = self.kept_path(of).with_extension("lock");
        let turn = folder::create(&path, File::options().write(true))?;
        lock::wait_for(&turn).map_err(Error::at(&path))?;
        let mut bytes = self.kept_bytes(of).unwrap_or_default();
        let answer = change(&mut bytes);
        self.keep_bytes(of, &bytes).map(|()| answer)
    }

    /// The last good content of the file `of`.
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
