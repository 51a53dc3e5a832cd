//! A small file that is its own lock, and is overwritten in place.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process;

use super::{folder, lock};
use crate::Error;
use crate::snapshot::Checksum;

const LARGEST: usize = 1 << 28;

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

    /// Its content, in one read if it is shorter than `usual`.
    pub fn read(&self, usual: usize) -> io::Result<Vec<u8>> {
        let (mut bytes, mut length) = (Vec::new(), 0);
        while length == bytes.len() && length < LARGEST {
            bytes.resize(usual.max(2 * length), 0);
            length += read_at(&self.file, bytes.split_at_mut(length).1, length as u64)?;
        }
        bytes.truncate(length);
        Ok(bytes)
    }

    pub fn write(&mut self, sealed: &[u8]) -> io::Result<()> {
        self.written = None;
        write_over(&self.file, sealed)?;
        self.written = sealed.first_chunk().copied();
        Ok(())
    }

    /// Whether nobody has written it since this handle did.
    pub fn is_as_written(&self) -> bool {
        let mut found = Checksum::default();
        read_at(&self.file, &mut found, 0).is_ok() && self.written == Some(found)
    }
}

fn read_at(file: &File, buffer: &mut [u8], at: u64) -> io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, buffer, at);
    #[cfg(windows)]
    std::os::windows::fs::FileExt::seek_read(file, buffer, at)
}

fn write_over(file: &File, bytes: &[u8]) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::write_all_at(file, bytes, 0);
    #[cfg(windows)]
    io::Seek::rewind(&mut &*file).and_then(|()| io::Write::write_all(&mut &*file, bytes))
}
