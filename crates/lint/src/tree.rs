//! The files to check.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fs, io};

use ignore::WalkBuilder;

use crate::{Finding, Kind, Project, RULES, parallel};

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
}

impl File {
    /// Its text after any byte order mark, read at the first call. Empty if it cannot be read, which is reported.
    pub fn text(&self) -> &str {
        let text = self.text.get_or_init(|| fs::read_to_string(&self.absolute)).as_deref().unwrap_or_default();
        text.strip_prefix('\u{feff}').unwrap_or(text)
    }

    /// The line, from 1, that holds a byte of the text.
    pub fn line_at(&self, offset: usize) -> usize {
        let ends = self.line_ends.get_or_init(|| self.text().match_indices('\n').map(|(at, _)| at).collect());
        ends.partition_point(|end| *end < offset) + 1
    }
}

/// The files under the paths that the user named.
pub struct Tree {
    /// Sorted by path.
    pub files: Vec<File>,
}

impl Tree {
    /// Finds the files under `paths`. None is read yet.
    pub fn walk(paths: &[PathBuf]) -> Result<Self, Error> {
        let (mut files, mut projects) = (Vec::new(), HashMap::new());
        for top in paths {
            let absolute = top.canonicalize().map_err(|cause| Error { path: top.clone(), cause })?;
            let folder = absolute.ancestors().find(|it| it.is_dir()).unwrap_or(&absolute);
            let root = folder.ancestors().find(|it| it.join(".git").exists()).unwrap_or(folder).to_owned();
            let project = projects.entry(root.clone()).or_insert_with(|| Arc::new(Project::new(root)));
            for entry in walker(top).build().flatten().filter(|entry| entry.path().is_file()) {
                let Ok(absolute) = entry.path().canonicalize() else { continue };
                let Some(kind) = Kind::of(&absolute) else { continue };
                let (path, project) = (entry.into_path(), project.clone());
                files.push(File { path, absolute, kind, project, text: OnceLock::new(), line_ends: OnceLock::new() });
            }
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Self { files })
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
        findings.sort_by(|a, b| (&a.path, a.span.start).cmp(&(&b.path, b.span.start)));
        findings
    }
}

/// A walk that sees hidden folders, and keeps out of what git ignores and of other people's code.
pub(crate) fn walker(top: &Path) -> WalkBuilder {
    const FOREIGN: [&str; 4] = [".git", "node_modules", "site-packages", ".venv"];
    let mut walker = WalkBuilder::new(top);
    walker.hidden(false).require_git(false).filter_entry(|it| !FOREIGN.iter().any(|name| it.file_name() == *name));
    walker
}
