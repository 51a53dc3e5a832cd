//! The files of a work tree as they were last seen, and what has changed since.
//!
//! A look asks the system for each known file's and folder's stamp. It reads only those whose stamp has moved.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::path::Path;
use std::{io, panic, thread};

use serde::{Deserialize, Serialize};

use super::sieve::Sieve;
use super::store::Store;
use super::version::{self, Id, Micros, Version};

/// With fewer files than this for each, threads cost more than they save.
const FILES_A_THREAD: usize = 300;

/// Both lists are sorted by path.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Snapshot {
    files: Vec<Entry<File>>,
    folders: Vec<Entry<()>>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Entry<T> {
    path: String,
    stamp: u64,
    /// Whether it was seen so soon after a change that the next one may leave the same stamp.
    is_racy: bool,
    what: T,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct File {
    version: Version,
    is_tracked: bool,
}

/// One file that differs from the snapshot.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    pub path: String,
    pub before: Option<Version>,
    pub after: Option<Version>,
    /// When, by the file system.
    pub at: Micros,
    /// Whether git tracked it when the watch began.
    pub is_tracked: bool,
}

/// One look, and what it has found so far.
pub struct Look<'a> {
    pub root: &'a Path,
    pub sieve: Sieve<'a>,
    pub store: &'a Store,
    pub now: Micros,
    /// A larger file is not read, and has no copy.
    pub most_bytes: u64,
    /// Past this many files and folders, the look gives up.
    pub most_entries: usize,
    pub found: Found,
}

#[derive(Debug, Default)]
pub struct Found {
    pub changes: Vec<Change>,
    /// Whether any file was written, even with the bytes that it had.
    pub has_stirred: bool,
    /// Whether the snapshot has to be saved.
    pub is_news: bool,
    pub is_too_large: bool,
}

impl Snapshot {
    /// How many files and folders it has.
    pub fn size(&self) -> usize {
        self.files.len() + self.folders.len()
    }

    pub fn files(&self) -> impl Iterator<Item = (&str, &Version)> {
        self.files.iter().map(|file| (file.path.as_str(), &file.what.version))
    }

    pub fn version(&self, path: &str) -> Option<&Version> {
        Some(&find(&self.files, path)?.what.version)
    }

    /// Whether git tracked this file when the watch began.
    pub fn is_tracked(&self, path: &str) -> bool {
        find(&self.files, path).is_some_and(|file| file.what.is_tracked)
    }

    /// Drops what the sieve no longer admits, and has the next look list every folder.
    pub fn sift(&mut self, sieve: &mut Sieve) {
        self.files.retain(|file| sieve.admits(&file.path, false));
        self.folders.clear();
    }

    /// Brings it up to date. `seeds` are the files and folders to start from, which need not exist.
    pub fn look<'s>(&mut self, look: &mut Look, seeds: impl Iterator<Item = &'s str>) -> io::Result<()> {
        self.review_files(look)?;
        let mut unknown: BTreeSet<_> = seeds.map(str::to_owned).collect();
        for (at, found) in moved(look.root, &self.folders).into_iter().rev() {
            look.found.is_news = true;
            match found.filter(Metadata::is_dir).zip(self.folders.get_mut(at)) {
                Some((found, folder)) => {
                    folder.renew(&found, look.now);
                    // An empty folder may have become a submodule's.
                    if folder.path.is_empty() || !look.root.join(&folder.path).join(".git").exists() {
                        unknown.extend(children(look.root, &folder.path));
                    }
                }
                None => drop(self.folders.remove(at)),
            }
        }
        let (mut files, mut folders) = (Vec::new(), Vec::new());
        while let Some(path) = unknown.pop_first() {
            let is_known = find(&self.files, &path).is_some() || find(&self.folders, &path).is_some();
            let Some(found) = (!is_known).then(|| look.root.join(&path).symlink_metadata().ok()).flatten() else {
                continue;
            };
            if !(found.is_dir() || is_file(&found)) || !look.sieve.admits(&path, found.is_dir()) {
                continue;
            }
            if found.is_dir() {
                unknown.extend(children(look.root, &path));
                folders.push(Entry::new(path, &found, look.now, ()));
            } else {
                files.push((path, found));
            }
            if self.size() + files.len() + folders.len() > look.most_entries {
                look.found.is_too_large = true;
                return Ok(());
            }
        }
        look.found.is_news |= !folders.is_empty() || !files.is_empty();
        let files = files.into_iter().map(|(path, found)| look.take_in(path, &found)).collect::<io::Result<_>>()?;
        merge(&mut self.files, files);
        merge(&mut self.folders, folders);
        Ok(())
    }

    fn review_files(&mut self, look: &mut Look) -> io::Result<()> {
        let mut has_lost = false;
        for (at, found) in moved(look.root, &self.files) {
            let Some(file) = self.files.get_mut(at) else { continue };
            let (found, File { version: before, is_tracked }) = (found.filter(is_file), file.what);
            look.found.is_news = true;
            look.found.has_stirred |= found.as_ref().is_none_or(|found| version::stamp(found) != file.stamp);
            let after = found.as_ref().map(|found| look.read(&file.path, found, Some(&before))).transpose()?;
            if after != Some(before) {
                let at = found.as_ref().map_or_else(|| removed_at(look.root, &file.path), version::changed_at);
                look.found.changes.push(Change {
                    path: file.path.clone(),
                    before: Some(before),
                    after,
                    at,
                    is_tracked,
                });
            }
            match found.zip(after) {
                Some((found, after)) => {
                    file.renew(&found, look.now);
                    file.what.version = after;
                }
                None => (file.path, has_lost) = (String::new(), true),
            }
        }
        if has_lost {
            self.files.retain(|file| !file.path.is_empty());
        }
        Ok(())
    }
}

impl Look<'_> {
    fn take_in(&mut self, path: String, found: &Metadata) -> io::Result<Entry<File>> {
        let version = match self.sieve.tracked.clean(&path) {
            Some(id) => Version::named(id, found),
            None => self.read(&path, found, None)?,
        };
        let (at, is_tracked) = (version::changed_at(found), self.sieve.tracked.has(&path));
        self.found.has_stirred = true;
        self.found.changes.push(Change { path: path.clone(), before: None, after: Some(version), at, is_tracked });
        Ok(Entry::new(path, found, self.now, File { version, is_tracked }))
    }

    /// Reads a file, and keeps a copy.
    fn read(&self, path: &str, found: &Metadata, before: Option<&Version>) -> io::Result<Version> {
        let (version, bytes) = Version::read(&self.root.join(path), found, self.most_bytes);
        let Some(bytes) = bytes.filter(|_| self.most_bytes > 0) else { return Ok(version) };
        // git may have named it by its text with other line ends.
        let as_in_git = || Id::of(String::from_utf8_lossy(&bytes).replace("\r\n", "\n").as_bytes());
        if let Some(before) =
            before.filter(|it| it.size == version.size && (it.id == version.id || it.id == as_in_git()))
        {
            return Ok(Version { id: before.id, ..version });
        }
        self.store.keep(version.id, &bytes).map(|()| version)
    }
}

impl<T> Entry<T> {
    fn new(path: String, found: &Metadata, now: Micros, what: T) -> Self {
        Self { path, stamp: version::stamp(found), is_racy: version::is_racy(found, now), what }
    }

    fn renew(&mut self, found: &Metadata, now: Micros) {
        (self.stamp, self.is_racy) = (version::stamp(found), version::is_racy(found, now));
    }
}

/// The places of the entries that may have changed, with what is there now.
fn moved<T: Sync>(root: &Path, entries: &[Entry<T>]) -> Vec<(usize, Option<Metadata>)> {
    let review = |start: usize, part: &[Entry<T>]| {
        let found = part.iter().map(|entry| (entry, root.join(&entry.path).symlink_metadata().ok())).zip(start..);
        let has_moved = |entry: &Entry<T>, found: &Option<Metadata>| {
            entry.is_racy || found.as_ref().is_none_or(|found| version::stamp(found) != entry.stamp)
        };
        found
            .filter(|((entry, found), _)| has_moved(entry, found))
            .map(|((_, found), at)| (at, found))
            .collect::<Vec<_>>()
    };
    if entries.len() < 2 * FILES_A_THREAD {
        return review(0, entries);
    }
    let size = entries.len().div_ceil(thread::available_parallelism().map_or(1, usize::from)).max(FILES_A_THREAD);
    thread::scope(|scope| {
        let parts = entries.chunks(size).enumerate();
        let threads: Vec<_> = parts.map(|(index, part)| scope.spawn(move || review(index * size, part))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap_or_else(|why| panic::resume_unwind(why))).collect()
    })
}

fn children(root: &Path, folder: &str) -> Vec<String> {
    let names = fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
    let names = names.filter_map(|entry| entry.file_name().into_string().ok());
    names.map(|name| if folder.is_empty() { name } else { format!("{folder}/{name}") }).collect()
}

/// When the nearest folder that is left was changed.
fn removed_at(root: &Path, path: &str) -> Micros {
    let left = root.join(path).ancestors().skip(1).find_map(|folder| folder.metadata().ok());
    left.as_ref().map_or(0, version::changed_at)
}

fn is_file(found: &Metadata) -> bool {
    found.is_file() || found.is_symlink()
}

fn find<'e, T>(entries: &'e [Entry<T>], path: &str) -> Option<&'e Entry<T>> {
    entries.get(entries.binary_search_by(|entry| entry.path.as_str().cmp(path)).ok()?)
}

fn merge<T>(entries: &mut Vec<Entry<T>>, new: Vec<Entry<T>>) {
    if !new.is_empty() {
        entries.extend(new);
        entries.sort_by(|one, other| one.path.cmp(&other.path));
    }
}
