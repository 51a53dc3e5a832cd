//! Replaces a user's file in one step.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// A file's new content, on the disk beside it. Dropped, it leaves no trace.
#[derive(Debug)]
pub struct Draft {
    file: NamedTempFile,
    path: PathBuf,
}

impl Draft {
    /// A draft of `path`, with the mode and owner of the file there. A link there is not followed.
    pub fn of(path: &Path, content: impl AsRef<[u8]>) -> io::Result<Self> {
        let (folder, old) = (path.parent().unwrap_or(path), path.symlink_metadata().ok().filter(fs::Metadata::is_file));
        fs::create_dir_all(folder)?;
        #[cfg_attr(not(unix), expect(unused_mut, reason = "only Unix has modes"))]
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        if old.is_none() {
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        }
        let mut file = builder.tempfile_in(folder)?;
        if let Some(old) = old {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only root can give a file away, and only root needs to.
                let _ = fchown(file.as_file(), Some(old.uid()), Some(old.gid()));
            }
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(content.as_ref())?;
        file.as_file().sync_all()?;
        Ok(Self { file, path: path.to_owned() })
    }

    /// Puts it in the file's place.
    pub fn commit(self) -> io::Result<()> {
        self.file.persist(self.path).map(drop).map_err(|failed| failed.error)
    }
}

/// Writes a file and its folders, through any link.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    Draft::of(path.canonicalize().as_deref().unwrap_or(path), content)?.commit()
}
