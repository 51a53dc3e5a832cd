//! The files to check.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, io};

use checkrein_pointers::walker;
use ignore::DirEntry;

use crate::project::Projects;
use crate::source::Program;
use crate::{File, Finding, Host, Kind, parallel};

/// A path that cannot be checked or mended.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    /// The path.
    pub path: PathBuf,
    /// Why not.
    pub cause: io::Error,
}

/// The files under the paths that the user named.
pub struct Tree {
    /// Sorted by path.
    pub files: Vec<File>,
    /// The hosts that checkrein governs for this user, in every project.
    pub governed: Vec<Host>,
    /// The folders that could not be listed.
    unlisted: Vec<Error>,
    program: OnceLock<Program>,
}

impl Tree {
    /// Finds the files under `paths`, taking agents outside any host's folder for those of `host`.
    pub fn walk(paths: &[PathBuf], host: Option<Host>) -> Result<Self, Error> {
        let (mut files, mut unlisted, mut projects) = (Vec::new(), Vec::new(), Projects::default());
        for top in paths {
            let absolute = located(top).map_err(|cause| Error { path: top.clone(), cause })?;
            let mut add = |(path, place, kind): (_, PathBuf, _)| {
                files.push(File::new(path, projects.around(&place, &absolute), place, kind));
            };
            if !absolute.is_dir() {
                Kind::of(&absolute, true, host).into_iter().for_each(|kind| add((top.clone(), absolute.clone(), kind)));
                continue;
            }
            // One thread walks: more would take longer to start and stop than most projects take to check.
            let mut entries = Vec::new();
            for entry in walker(top).build() {
                match entry {
                    Ok(entry) => entries.push(entry),
                    Err(error) if error.is_io() => {
                        unlisted.push(Error { path: top.clone(), cause: io::Error::other(error) })
                    }
                    Err(_) => {}
                }
            }
            parallel::map(&entries, |entry| classify(entry, top, &absolute, host)).into_iter().flatten().for_each(add);
        }
        let mut seen = HashSet::new();
        files.retain(|file| seen.insert(file.absolute.clone()));
        // CLAUDE.md is often a link to AGENTS.md.
        let is_twin =
            |file: &File| file.absolute.canonicalize().is_ok_and(|it| it != file.absolute && seen.contains(&it));
        files.retain(|file| file.kind != Kind::Instructions || !is_twin(file));
        files.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        Ok(Self { files, governed: Vec::new(), unlisted, program: OnceLock::new() })
    }

    /// The file that a finding is in.
    pub fn file(&self, finding: &Finding) -> Option<&File> {
        self.files.get(self.files.binary_search_by(|it| it.path.as_os_str().cmp(finding.path.as_os_str())).ok()?)
    }

    /// Each path that could not be read so far, with the reason, and the kind of file that it is.
    pub fn unread(&self) -> Vec<(String, Option<Kind>)> {
        let files = self
            .files
            .iter()
            .filter_map(|it| Some((format!("{}: {}", it.path.display(), it.failure()?), Some(it.kind))));
        self.unlisted.iter().map(|error| (error.to_string(), None)).chain(files).collect()
    }

    /// Its source files as one program, which is read once.
    pub(crate) fn program(&self) -> &Program {
        self.program.get_or_init(|| Program::read(&self.files))
    }

    /// The files of one kind.
    pub fn of_kind(&self, kind: Kind) -> Vec<&File> {
        self.files.iter().filter(|file| file.kind == kind).collect()
    }

    /// What `check` finds in the files of one kind, in parallel.
    pub fn each<I: IntoIterator<Item = Finding> + Send>(&self, kind: Kind, check: fn(&File) -> I) -> Vec<Finding> {
        parallel::map(&self.of_kind(kind), |file| check(file)).into_iter().flatten().collect()
    }
}

/// A path from the top of the disk. A link to a file stays where it is, since a host reads it there.
fn located(path: &Path) -> io::Result<PathBuf> {
    let absolute = std::path::absolute(path)?;
    match (absolute.parent(), absolute.file_name()) {
        (Some(folder), Some(name)) if !fs::metadata(path)?.is_dir() => Ok(folder.canonicalize()?.join(name)),
        _ => path.canonicalize(),
    }
}

/// A walked file's path for the user, its absolute path and its kind.
fn classify(entry: &DirEntry, top: &Path, absolute: &Path, host: Option<Host>) -> Option<(PathBuf, PathBuf, Kind)> {
    let (path, form) = (entry.path(), entry.file_type()?);
    let absolute = absolute.join(path.strip_prefix(top).ok()?);
    let kind =
        (form.is_file() || (form.is_symlink() && path.is_file())).then(|| Kind::of(&absolute, false, host))??;
    Some((path.strip_prefix(".").unwrap_or(path).to_owned(), absolute, kind))
}
