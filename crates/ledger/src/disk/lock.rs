//! Waits for a file's lock, but not for ever: its holder may be suspended.

use std::fs::{self, File, Metadata, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

/// How long one holder is waited for. A host gives a hook 30 seconds, in which it may need three locks.
pub(super) const PATIENCE: Duration = Duration::from_secs(8);
const SHORTEST_PAUSE: Duration = Duration::from_micros(50);
const LONGEST_PAUSE: Duration = Duration::from_millis(5);
/// A pause counts for at most this long. If it took longer, this process was suspended too.
const MOST_COUNTED: Duration = Duration::from_millis(200);

/// Locks `file`. Fails with `TimedOut` if it stays locked and unwritten, and with `NotFound` if it is removed meanwhile.
pub(crate) fn wait_for(file: &File) -> io::Result<()> {
    if try_lock(file)? {
        return Ok(());
    }
    let (mut waited, mut written) = (Duration::ZERO, None);
    while waited < PATIENCE {
        let began = Instant::now();
        thread::sleep((waited / 4).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
        waited += began.elapsed().min(MOST_COUNTED);
        let (is_locked, found) = (try_lock(file)?, file.metadata()?);
        if !is_linked(&found) {
            return Err(ErrorKind::NotFound.into());
        } else if is_locked {
            return Ok(());
        } else if std::mem::replace(&mut written, found.modified().ok()) != written {
            // The lock is changing hands. Those who wait keep a slow pace, so that they leave the processor to it.
            waited = waited.min(4 * LONGEST_PAUSE);
        }
    }
    Err(io::Error::new(ErrorKind::TimedOut, "another process keeps it locked; resume or end that process"))
}

/// Removes the locked `file` at `path`, so that a new one can be the lock. Its holder finds it empty and unlinked.
pub(super) fn evict(file: &File, path: &Path) -> io::Result<()> {
    // Of several that give up at once, the second must not remove the new file.
    let folder = File::open(path.parent().unwrap_or(path))?;
    wait_for(&folder)?;
    if is_linked(&file.metadata()?) { file.set_len(0).and_then(|()| fs::remove_file(path)) } else { Ok(()) }
}

fn try_lock(file: &File) -> io::Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

/// Whether an open file has not been removed.
pub(super) fn is_linked(found: &Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::nlink(found) > 0;
    #[cfg(not(unix))]
    found.is_file()
}
