//! Puts back the protected files that a run changed, and keeps what that replaces.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::journal::Journal;
use super::offences::Open;
use super::store::{self, JOURNAL, Store};
use super::version::{self, Version};
use crate::{Checkout, Governor};

/// Why nothing could be restored.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The start of an id fits these runs.
    #[error("that is the start of several runs: {}; give more of the id", .0.join(", "))]
    Ambiguous(Vec<String>),
}

/// What was done for one run.
#[derive(Debug)]
pub struct Restored {
    /// Its id.
    pub run: String,
    /// Each file that it had changed.
    pub files: Vec<RestoredFile>,
}

/// What was done for one file.
#[derive(Debug)]
pub struct RestoredFile {
    /// Where it is.
    pub path: PathBuf,
    /// Whether the run had created it, so that it is removed.
    pub was_new: bool,
    /// Where what was there has been kept, if anything was; or why the file is left as it is.
    pub outcome: io::Result<Option<PathBuf>>,
}

/// Restores, in the project at `root`, the run whose id starts so, or else the latest. None if no file is left changed.
pub fn restore(governor: &Governor, root: &Path, run: Option<&str>) -> Result<Option<Restored>, Error> {
    let base = store::base(root, Checkout::holding(root).as_ref(), governor.ledger());
    let journals: Vec<(Journal, Store)> =
        Store::all(&base).filter_map(|store| Some((store.load(JOURNAL).ok()?, store))).collect();
    let mut runs = BTreeMap::new();
    for found in &journals {
        for (.., open) in offences(&found.0) {
            for id in [&open.run, &open.owed_by].into_iter().filter(|id| id.starts_with(run.unwrap_or_default())) {
                let (at, _) = runs.entry(id.as_str()).or_insert((open.at, found));
                *at = open.at.max(*at);
            }
        }
    }
    if let Some(start) = run.filter(|_| runs.len() > 1) {
        if !runs.contains_key(start) {
            return Err(Error::Ambiguous(runs.into_keys().map(str::to_owned).collect()));
        }
        runs.retain(|id, _| *id == start);
    }
    let latest = runs.into_iter().max_by_key(|(id, (at, (journal, _)))| (*at, journal.run == *id));
    let Some((run, (_, (journal, store)))) = latest else { return Ok(None) };
    let mut wanted = BTreeMap::new();
    for (root, path, open) in offences(journal).filter(|(.., open)| open.run == run || open.owed_by == run) {
        // What was created goes first, in case it is in the way.
        wanted.entry((open.before.is_some(), root, path)).or_insert(open.before);
    }
    let keep = base.join("replaced").join(format!("{run}-{}", version::now()));
    let file = |((_, root, path), before): ((bool, &Path, &str), Option<Version>)| {
        let outcome =
            put_back(root, path, before, store, &keep.join(root.file_name().unwrap_or_default())).transpose()?;
        Some(RestoredFile { path: root.join(path), was_new: before.is_none(), outcome })
    };
    let files: Vec<_> = wanted.into_iter().filter_map(file).collect();
    // Inside an agent's call, the hook that follows sees what was done.
    if let Some((host, id)) = journal.conversation.split_once('/').filter(|_| !journal.is_in_a_call()) {
        let mut session = governor.session(host, id, root);
        session.take_stock(None);
        let _ = session.commit();
    }
    Ok((!files.is_empty()).then(|| Restored { run: run.to_owned(), files }))
}

fn offences(journal: &Journal) -> impl Iterator<Item = (&Path, &str, &Open)> {
    let files =
        journal.trees.iter().flat_map(|tree| tree.offences.open.iter().map(|(path, open)| (&tree.root, path, open)));
    let all = files.flat_map(|(root, path, open)| open.iter().map(|open| (root.as_path(), path.as_str(), open)));
    all.filter(|(.., open)| open.is_restorable)
}

/// None if it is as it was already; else where the file that it replaces is kept, if there was one.
fn put_back(
    root: &Path,
    path: &str,
    before: Option<Version>,
    store: &Store,
    keep: &Path,
) -> io::Result<Option<Option<PathBuf>>> {
    let place = root.join(path);
    let found = place.symlink_metadata().ok().filter(|found| !found.is_dir());
    let present = found.as_ref().map(|found| Version::read(&place, found, u64::MAX));
    if present.as_ref().map(|(version, _)| *version) == before {
        return Ok(None);
    }
    let no_copy = || io::Error::other("there is no copy of it, as it was too large or unreadable");
    let earlier = before
        .map(|before| store.bytes(&before, root, path).map(|bytes| (before, bytes)).ok_or_else(no_copy))
        .transpose()?;
    let kept = present.map(|(version, bytes)| set_aside(&version, bytes, &keep.join(path), store)).transpose()?;
    match earlier {
        Some((version, bytes)) => write(&place, &version, &bytes)?,
        None => fs::remove_file(&place)?,
    }
    Ok(Some(kept))
}

/// An agent's sandbox may not let it write in `.git`. The watch has then taken a copy already.
fn set_aside(version: &Version, bytes: Option<Vec<u8>>, to: &Path, store: &Store) -> io::Result<PathBuf> {
    let bytes = bytes.ok_or_else(|| io::Error::other("it cannot be read, so it could not be kept"))?;
    let written = store::make_private(to.parent().unwrap_or(to)).and_then(|()| fs::write(to, bytes));
    let copy = store.copy_of(version.id);
    written.map(|()| to.to_owned()).or_else(|error| if copy.exists() { Ok(copy) } else { Err(error) })
}

fn write(place: &Path, version: &Version, bytes: &[u8]) -> io::Result<()> {
    let folder = place.parent().unwrap_or(place);
    fs::create_dir_all(folder)?;
    // An empty folder may have taken its place.
    let _ = fs::remove_dir(place);
    let draft = tempfile::Builder::new().make_in(folder, |draft| create(draft, version, bytes))?;
    draft.persist(place).map_err(|failure| failure.error)
}

#[cfg(unix)]
fn create(path: &Path, version: &Version, bytes: &[u8]) -> io::Result<()> {
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
    if version.is_link() {
        return symlink(std::ffi::OsStr::from_bytes(bytes), path);
    }
    io::Write::write_all(&mut fs::File::options().write(true).create_new(true).mode(0o600).open(path)?, bytes)?;
    fs::set_permissions(path, fs::Permissions::from_mode(version.mode))
}

#[cfg(not(unix))]
fn create(path: &Path, _: &Version, bytes: &[u8]) -> io::Result<()> {
    fs::write(path, bytes)
}
