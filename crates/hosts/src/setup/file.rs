//! Reads and removes files that belong to someone else.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use super::error::Error;

const MOST_MIB: u64 = 4;

/// The text of a file, if there is one.
pub fn read(path: &Path) -> Result<Option<String>, Error> {
    let found = match fs::metadata(path) {
        Err(_) if path.is_symlink() => return Err(Error::new(path, "is a broken link", "mend or remove it")),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
        found => found.map_err(Error::io(path))?,
    };
    if !found.is_file() {
        return Err(Error::new(path, "is not a regular file", "replace it with one"));
    }
    if found.len() > MOST_MIB << 20 {
        return Err(Error::new(path, format!("is larger than {MOST_MIB} MiB"), "keep only settings in it"));
    }
    let text = String::from_utf8(fs::read(path).map_err(Error::io(path))?);
    text.map(Some).map_err(|_| Error::new(path, "is not UTF-8 text", "save it as UTF-8"))
}

/// Removes a file, and the folders that this empties, short of those to `keep`.
pub fn remove(path: &Path, keep: &[&Path]) -> io::Result<()> {
    fs::remove_file(path)?;
    let _ = path.ancestors().skip(1).take_while(|folder| !keep.contains(folder)).try_for_each(fs::remove_dir);
    Ok(())
}
