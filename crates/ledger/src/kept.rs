//! Last good copies of projects' settings, for when the real ones are broken.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::{Error, Ledger, folder};

const KEPT: &str = "kept";

impl Ledger {
    /// Keeps `text` as the last good content of the file `of`.
    pub fn keep(&self, of: &Path, text: &str) -> Result<(), Error> {
        if self.kept(of).as_deref() == Some(text) {
            return Ok(());
        }
        let path = self.kept_path(of);
        let draft = path.with_extension(std::process::id().to_string());
        let mut file = folder::create(&draft, File::options().write(true).truncate(true))?;
        file.write_all(text.as_bytes()).and_then(|()| fs::rename(&draft, &path)).map_err(Error::at(&path))
    }

    /// The last good content of the file `of`.
    pub fn kept(&self, of: &Path) -> Option<String> {
        fs::read_to_string(self.kept_path(of)).ok()
    }

    fn kept_path(&self, of: &Path) -> PathBuf {
        self.home.join(KEPT).join(folder::name_for(of.as_os_str().as_encoded_bytes()))
    }
}
