//! A small file that is its own lock, and is overwritten in place.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::Path;
use std::process;

use super::{folder, lock};
use crate::Error;
use crate::snapshot::{Checksum, USUAL_SIZE};

pub(super) struct StateFile {
    pub file: File,
    /// The process that opened it. One that is forked off shares its lock, and must open the file again.
    opener: u32,
    /// Of what was last written through this handle.
    written: Option<Checksum>,
}

impl StateFile {
    /// Opens it and waits for its lock, which goes when it is dropped.
    pub fn lock(path: &Path) -> Result<Self, Error> {
        Self::open(path, false)
    }

    /// As [`lock`](Self::lock), for a file that is only a cache: a holder that is frozen loses it.
    pub fn seize(path: &Path) -> Result<Self, Error> {
        Self::open(path, cfg!(unix))
    }

    /// As [`lock`](Self::lock), but none if that cannot be had at once.
    pub fn try_lock(path: &Path) -> Option<Self> {
        let file = folder::create(path, File::options().read(true).write(true)).ok()?;
        file.try_lock().is_ok().then(|| Self { file, opener: process::id(), written: None })
    }

    fn open(path: &Path, may_evict: bool) -> Result<Self, Error> {
        loop {
            let file = folder::create(path, File::options().read(true).write(true))?;
            match lock::wait_for(&file) {
                Ok(()) => return Ok(Self { file, opener: process::id(), written: None }),
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) if error.kind() == ErrorKind::TimedOut && may_evict => {
                    lock::evict(&file, path).map_err(Error::at(path))?;
                }
                Err(error) => return Err(Error::at(path)(error)),
            }
        }
    }

    /// Lets go of its lock, and keeps it open.
    pub fn unlock(&self) -> io::Result<()> {
        // Rust unlocks twice on Windows, and Wine answers the second time with this.
        const LOCK_VIOLATION: i32 = 33;
        match self.file.unlock() {
            Err(error) if cfg!(windows) && error.raw_os_error() == Some(LOCK_VIOLATION) => Ok(()),
            unlocked => unlocked,
        }
    }

    /// Whether it has not been removed.
    pub fn is_linked(&self) -> bool {
        self.file.metadata().is_ok_and(|found| lock::is_linked(&found))
    }

    pub fn is_own(&self) -> bool {
        self.opener == process::id()
    }

    /// Its content, usually in one read.
    pub fn read(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(USUAL_SIZE);
        (&self.file).take(1 << 28).read_to_end(&mut bytes).map(|_| bytes)
    }

    pub fn write(&mut self, sealed: &[u8]) -> io::Result<()> {
        self.written = None;
        self.file.rewind()?;
        self.file.write_all(sealed)?;
        self.written = sealed.first_chunk().copied();
        Ok(())
    }

    /// Whether nobody has written it since this handle did.
    pub fn is_as_written(&self) -> bool {
        let mut found = Checksum::default();
        #[cfg(unix)]
        let read = std::os::unix::fs::FileExt::read_exact_at(&self.file, &mut found, 0);
        #[cfg(not(unix))]
        let read = (&self.file).rewind().and_then(|()| (&self.file).read_exact(&mut found));
        read.is_ok() && self.written == Some(found)
    }
}
