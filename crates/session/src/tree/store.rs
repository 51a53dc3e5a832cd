//! The private folder of one conversation's watch: in the repository's `.git`, and never in the ledger.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use checkrein_ledger::Ledger;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::version::{Id, Version};
use crate::{Checkout, git};

pub const JOURNAL: &str = "journal";
/// A file of another layout fails its checksum.
const LAYOUT: u64 = 1;
/// A conversation's folder is removed once it has been left alone for this long.
const KEPT_FOR: Duration = Duration::from_hours(7 * 24);

#[derive(Debug)]
pub struct Store {
    pub folder: PathBuf,
}

/// The folder with the stores of the project at `root`. Without a repository, it is beside the ledger.
pub fn base(root: &Path, checkout: Option<&Checkout>, ledger: &Ledger) -> PathBuf {
    checkout.map_or_else(
        || beside(ledger.home()).join(name_for(root.as_os_str().as_encoded_bytes())),
        |checkout| checkout.common_dir.join("checkrein"),
    )
}

/// The folder with the stores of all projects that have no repository.
pub fn beside(ledger: &Path) -> PathBuf {
    ledger.with_added_extension("trees")
}

pub fn name_for(bytes: &[u8]) -> String {
    format!("{:016x}", xxh3_64(bytes))
}

/// Makes a folder that only its owner can enter.
pub fn make_private(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

impl Store {
    pub fn all(base: &Path) -> impl Iterator<Item = Self> {
        fs::read_dir(base).into_iter().flatten().flatten().map(|entry| Self { folder: entry.path() })
    }

    /// Makes its folder, and clears away those of old conversations.
    pub fn create(&self) -> io::Result<()> {
        make_private(&self.folder)?;
        let others = self.folder.parent().into_iter().flat_map(Self::all);
        others.filter(|store| store.age() > Some(KEPT_FOR)).for_each(|store| drop(fs::remove_dir_all(store.folder)));
        Ok(())
    }

    /// How long it has been left alone.
    pub fn age(&self) -> Option<Duration> {
        Some(self.folder.join(JOURNAL).metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default())
    }

    pub fn load<T: DeserializeOwned>(&self, name: &str) -> io::Result<T> {
        let bytes = fs::read(self.folder.join(name))?;
        let read = postcard::from_bytes::<(u64, &[u8])>(&bytes).ok();
        let body = read.filter(|(sum, body)| *sum == xxh3_64_with_seed(body, LAYOUT));
        body.and_then(|(_, body)| postcard::from_bytes(body).ok())
            .ok_or_else(|| io::Error::new(ErrorKind::InvalidData, format!("its {name} is damaged")))
    }

    /// Writes in place: to replace or shorten a file would make the file system flush it.
    pub fn save(&self, name: &str, value: &impl Serialize) -> io::Result<()> {
        let body = postcard::to_stdvec(value).map_err(io::Error::other)?;
        let head = postcard::to_stdvec(&(xxh3_64_with_seed(&body, LAYOUT), body.len())).map_err(io::Error::other)?;
        let mut file = File::options().write(true).create(true).truncate(false).open(self.folder.join(name))?;
        file.write_all(&[head, body].concat())
    }

    pub fn copy_of(&self, id: Id) -> PathBuf {
        self.folder.join(id.hex())
    }

    pub fn keep(&self, id: Id, bytes: &[u8]) -> io::Result<()> {
        let copy = self.copy_of(id);
        if copy.metadata().is_ok_and(|found| found.len() == bytes.len() as u64) {
            Ok(())
        } else {
            fs::write(copy, bytes)
        }
    }

    /// The bytes that the file at `path` in the work tree at `root` once had: from a copy, or else from git.
    pub fn bytes(&self, version: &Version, root: &Path, path: &str) -> Option<Vec<u8>> {
        let copy = fs::read(self.copy_of(version.id)).ok().filter(|bytes| Id::of(bytes) == version.id);
        let id = version.id.hex();
        let as_stored = || git::output(root, &["cat-file", "blob", &id]).ok();
        let as_checked_out = || git::output(root, &["cat-file", "--filters", &format!("--path={path}"), &id]).ok();
        let is_as_it_was = |bytes: &Vec<u8>| bytes.len() as u64 == version.size || version.is_link();
        copy.or_else(|| Some(as_stored()?).filter(is_as_it_was).or_else(as_checked_out))
    }

    /// As [`bytes`](Self::bytes), as text. A file that is not there has none.
    pub fn text(&self, version: Option<&Version>, root: &Path, path: &str) -> Option<String> {
        version.map_or(Some(String::new()), |version| Some(crate::facts::as_text(&self.bytes(version, root, path)?)))
    }
}
