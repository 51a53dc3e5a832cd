//! Reads and replaces files that belong to someone else.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use super::Error;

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

/// Replaces a file in one step, through any link, keeping its mode and owner.
pub fn write(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let (folder, old) = (path.parent().unwrap_or(&path), fs::metadata(&path).ok());
    fs::create_dir_all(folder)?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    if old.is_none() {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let mut draft = builder.tempfile_in(folder)?;
    if let Some(old) = old {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root can give a file away, and only root needs to.
            let _ = fchown(draft.as_file(), Some(old.uid()), Some(old.gid()));
        }
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist(path).map(drop).map_err(|failed| failed.error)
}

/// Removes a file, and the folders that this empties, short of those to `keep`.
pub fn remove(path: &Path, keep: &[&Path]) -> io::Result<()> {
    fs::remove_file(path)?;
    let _ = path.ancestors().skip(1).take_while(|folder| !keep.contains(folder)).try_for_each(fs::remove_dir);
    Ok(())
}
