//! The files to check.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fs, io};

use checkrein_pointers::walker;
use ignore::DirEntry;

use crate::document::Document;
use crate::project::Projects;
use crate::source::Program;
use crate::suppression::Suppressions;
use crate::{Finding, Host, Kind, Project, RULES, parallel};

const MAX_MIB: u64 = 4;

/// A path that cannot be checked or mended.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    /// The path.
    pub path: PathBuf,
    /// Why not.
    pub cause: io::Error,
}

/// A file that some rule reads.
pub struct File {
    /// As the user would name it.
    pub path: PathBuf,
    /// From the top of the disk.
    pub absolute: PathBuf,
    /// What it is for.
    pub kind: Kind,
    /// The project around it.
    pub project: Arc<Project>,
    text: OnceLock<io::Result<String>>,
    line_ends: OnceLock<Vec<usize>>,
    document: OnceLock<Document>,
    suppressions: OnceLock<Suppressions>,
}

impl File {
    fn new(path: PathBuf, project: Arc<Project>, absolute: PathBuf, kind: Kind) -> Self {
        let (text, line_ends, document, suppressions) = Default::default();
        Self { path, absolute, kind, project, text, line_ends, document, suppressions }
    }

    /// Its text as it was saved, read at the first call. Empty if it cannot be read, which is reported.
    pub(crate) fn saved(&self) -> &str {
        self.text.get_or_init(|| read(&self.absolute)).as_deref().unwrap_or_default()
    }

    /// Its text after any byte order mark.
    pub fn text(&self) -> &str {
        self.saved().strip_prefix('\u{feff}').unwrap_or(self.saved())
    }

    pub(crate) fn failure(&self) -> Option<&io::Error> {
        self.text.get()?.as_ref().err()
    }

    pub(crate) fn document(&self) -> &Document {
        self.document.get_or_init(|| Document::read(self))
    }

    fn line_ends(&self) -> &[usize] {
        self.line_ends.get_or_init(|| memchr::memchr_iter(b'\n', self.text().as_bytes()).collect())
    }

    /// The line, from 1, that holds a byte of the text.
    pub fn line_at(&self, offset: usize) -> usize {
        self.line_ends().partition_point(|end| *end < offset) + 1
    }

    /// The bytes of that line, with its ending.
    pub(crate) fn line_around(&self, offset: usize) -> Range<usize> {
        let (above, below) = self.line_ends().split_at(self.line_at(offset) - 1);
        above.last().map_or(0, |end| end + 1)..below.first().map_or(self.text().len(), |end| end + 1)
    }

    fn suppresses(&self, finding: &Finding) -> bool {
        self.project.settings().is_ok_and(|settings| settings.ignore.iter().any(|rule| rule == finding.rule))
            || self.suppressions.get_or_init(|| Suppressions::of(self)).cover(finding)
    }
}

/// The files under the paths that the user named.
pub struct Tree {
    /// Sorted by path.
    pub files: Vec<File>,
    /// The hosts that checkrein governs for this user, in every project.
    pub governed: Vec<Host>,
    /// The folders that could not be listed.
    unlisted: Vec<Error>,
    pub(crate) program: OnceLock<Program>,
}

impl Tree {
    /// Finds the files under `paths`.
    pub fn walk(paths: &[PathBuf]) -> Result<Self, Error> {
        Self::walk_as(paths, None)
    }

    /// Likewise, taking agents outside any host's folder for those of `host`.
    pub fn walk_as(paths: &[PathBuf], host: Option<Host>) -> Result<Self, Error> {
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

    /// What is wrong with the checkrein.toml of a project in the tree, if anything.
    pub fn bad_settings(&self) -> Option<String> {
        self.files.iter().find_map(|file| file.project.settings().err()).map(str::to_owned)
    }

    /// Each path that could not be read so far, with the reason, and the kind of file that it is.
    pub fn unread(&self) -> Vec<(String, Option<Kind>)> {
        let files = self
            .files
            .iter()
            .filter_map(|it| Some((format!("{}: {}", it.path.display(), it.failure()?), Some(it.kind))));
        self.unlisted.iter().map(|error| (error.to_string(), None)).chain(files).collect()
    }

    /// The files of one kind.
    pub fn of_kind(&self, kind: Kind) -> Vec<&File> {
        self.files.iter().filter(|file| file.kind == kind).collect()
    }

    /// What `check` finds in the files of one kind, in parallel.
    pub fn each(&self, kind: Kind, check: impl Fn(&File) -> Vec<Finding> + Sync) -> Vec<Finding> {
        parallel::map(&self.of_kind(kind), |file| check(file)).into_iter().flatten().collect()
    }

    /// What every rule finds, by file and line.
    pub fn lint(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for rule in RULES {
            findings.extend((rule.check)(self).into_iter().map(|finding| Finding { rule: rule.name, ..finding }));
        }
        findings.retain(|finding| !self.file(finding).is_some_and(|file| file.suppresses(finding)));
        findings.sort_by(|a, b| (a.path.as_os_str(), a.span.start).cmp(&(b.path.as_os_str(), b.span.start)));
        findings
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

/// The text of a regular file of a sane size.
pub(crate) fn read(path: &Path) -> io::Result<String> {
    match fs::metadata(path)? {
        found if !found.is_file() => Err(io::Error::other("it is not a regular file")),
        found if found.len() > MAX_MIB << 20 => Err(io::Error::other(format!("it is larger than {MAX_MIB} MiB"))),
        _ => String::from_utf8(fs::read(path)?).map_err(|_| io::Error::other("it is not UTF-8 text; save it as UTF-8")),
    }
}
