//! What a file holds at one moment, and how to tell cheaply that it still does.

use std::fs::{self, Metadata};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};

/// Microseconds since 1970.
pub type Micros = u64;

/// The mode of a symbolic link, as git has it.
const LINK: u32 = 0o120_000;

/// The name that git gives to some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Id(pub [u8; 20]);

/// A file's bytes and mode.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Version {
    pub id: Id,
    pub mode: u32,
    pub size: u64,
}

impl Id {
    pub fn of(bytes: &[u8]) -> Self {
        Self(Sha1::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize().into())
    }

    pub fn parse(hex: &str) -> Option<Self> {
        let mut id = [0; 20];
        base16ct::lower::decode(hex, &mut id).ok().filter(|bytes| bytes.len() == 20)?;
        Some(Self(id))
    }

    pub fn hex(&self) -> String {
        base16ct::lower::encode_string(&self.0)
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        (self.id, self.mode) == (other.id, other.mode)
    }
}

impl Version {
    /// Of a file whose bytes have this name.
    pub fn named(id: Id, found: &Metadata) -> Self {
        Self { id, mode: if found.is_symlink() { LINK } else { mode(found) }, size: found.len() }
    }

    /// Of a blob that was never seen checked out. It takes its mode from the file that stood in its place.
    pub fn in_git(id: Id, like: Option<Self>) -> Self {
        Self { id, mode: like.map_or(0o644, |like| like.mode), size: u64::MAX }
    }

    /// Of the file at `path`, with its bytes. One that is over `most` bytes, or unreadable, goes by its size and date.
    pub fn read(path: &Path, found: &Metadata, most: u64) -> (Self, Option<Vec<u8>>) {
        let bytes = if found.is_symlink() {
            path.read_link().ok().map(|target| target.into_os_string().into_encoded_bytes())
        } else {
            (found.len() <= most).then(|| fs::read(path).ok()).flatten()
        };
        let by_date = || Id::of(format!("\0{} {:?}", found.len(), found.modified().ok()).as_bytes());
        (Self::named(bytes.as_deref().map_or_else(by_date, Id::of), found), bytes)
    }

    pub fn is_link(&self) -> bool {
        self.mode == LINK
    }

    pub fn is_executable(&self) -> bool {
        self.mode & 0o100 != 0
    }
}

pub fn now() -> Micros {
    micros(SystemTime::now())
}

fn micros(time: SystemTime) -> Micros {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_micros().try_into().unwrap_or_default())
}

/// The [`stamp`] of what is at `path`; zero if nothing is.
pub fn stamp_at(path: &Path) -> u64 {
    path.symlink_metadata().map_or(0, |found| stamp(&found))
}

/// Differs once a file has been written, even if its size and date were put back.
pub fn stamp(found: &Metadata) -> u64 {
    let parts = [found.len(), found.modified().map_or(0, micros), changed_at(found), mode(found).into(), inode(found)];
    xxhash_rust::xxh3::xxh3_64(parts.map(u64::to_le_bytes).as_flattened())
}

/// Whether a write right after `now` could leave its stamp as it is, as file systems keep coarse time.
pub fn is_racy(found: &Metadata, now: Micros) -> bool {
    let at = changed_at(found);
    at + if at.is_multiple_of(1_000_000) { 2_000_000 } else { TICK } >= now
}

/// How far a file's time may lag behind the clock.
pub const TICK: Micros = 20_000;

/// When a file was last changed in any way.
#[cfg(unix)]
pub fn changed_at(found: &Metadata) -> Micros {
    use std::os::unix::fs::MetadataExt;
    (found.ctime().saturating_mul(1_000_000).saturating_add(found.ctime_nsec() / 1000)).try_into().unwrap_or_default()
}

#[cfg(not(unix))]
pub fn changed_at(found: &Metadata) -> Micros {
    found.modified().map_or(0, micros)
}

#[cfg(unix)]
fn mode(found: &Metadata) -> u32 {
    std::os::unix::fs::MetadataExt::mode(found) & 0o777
}

#[cfg(not(unix))]
fn mode(found: &Metadata) -> u32 {
    if found.permissions().readonly() { 0o444 } else { 0o644 }
}

#[cfg(unix)]
fn inode(found: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(found)
}

#[cfg(not(unix))]
fn inode(_: &Metadata) -> u64 {
    0
}
