//! One file to check. It is read and parsed when a rule first asks.

use std::ffi::OsStr;
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock, OnceLock};

use crate::document::{Document, json, toml, yaml};
use crate::notebook::Notebook;
use crate::text::{is_notebook, listed, read};
use crate::{Cell, Kind, Project};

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
    is_notebook: bool,
    text: OnceLock<io::Result<String>>,
    notebook: OnceLock<io::Result<Notebook>>,
    line_ends: OnceLock<Vec<usize>>,
    document: OnceLock<Document>,
}

impl File {
    pub(crate) fn new(path: PathBuf, project: Arc<Project>, absolute: PathBuf, kind: Kind) -> Self {
        let (text, notebook, line_ends, document) = Default::default();
        Self { is_notebook: is_notebook(&absolute), path, absolute, kind, project, text, notebook, line_ends, document }
    }

    /// Its text as it was saved, read at the first call. Empty if it cannot be read, which is reported.
    pub(crate) fn saved(&self) -> &str {
        self.text.get_or_init(|| read(&self.absolute)).as_deref().unwrap_or_default()
    }

    /// Its text after any byte order mark. A notebook's is that of its code cells.
    pub fn text(&self) -> &str {
        match self.notebook() {
            Some(notebook) => &notebook.text,
            None => self.saved().strip_prefix('\u{feff}').unwrap_or(self.saved()),
        }
    }

    /// Its code, if it is a notebook. Empty if it cannot be read, which is reported.
    pub(crate) fn notebook(&self) -> Option<&Notebook> {
        static UNREAD: LazyLock<Notebook> = LazyLock::new(Notebook::default);
        let parse = || Notebook::read(read(&self.absolute)?.trim_start_matches('\u{feff}'));
        self.is_notebook.then(|| self.notebook.get_or_init(parse).as_ref().unwrap_or(&UNREAD))
    }

    /// Tests script their models, declarations do not run, and bundles are other people's code.
    pub(crate) fn is_in_use(&self) -> bool {
        let is_apart = |it: &OsStr| listed("tests __tests__ vendor third_party", &it.to_string_lossy().to_lowercase());
        let is_elsewhere = || self.absolute.strip_prefix(&self.project.root).is_ok_and(|it| it.iter().any(is_apart));
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let is_marked = name.starts_with("test_")
            || name.ends_with("_test.py")
            || name
                .rsplit('.')
                .skip(1)
                .take(1)
                .any(|it| listed("test spec d min", it) && name.matches('.').count() > 1);
        !is_marked && !is_elsewhere()
    }

    pub(crate) fn failure(&self) -> Option<&io::Error> {
        self.notebook.get().map_or_else(|| self.text.get()?.as_ref().err(), |it| it.as_ref().err())
    }

    pub(crate) fn document(&self) -> &Document {
        self.document.get_or_init(|| match self.kind {
            Kind::Agent(host) | Kind::Settings(host) if host.is_toml() => toml::read(self.text()),
            Kind::Agent(host) => yaml::read(self.text(), host),
            Kind::Settings(host) => json::read(self.text(), host),
            _ => Document::default(),
        })
    }

    fn line_ends(&self) -> &[usize] {
        self.line_ends.get_or_init(|| memchr::memchr_iter(b'\n', self.text().as_bytes()).collect())
    }

    /// The line, from 1, that holds a byte of the text.
    pub fn line_at(&self, offset: usize) -> usize {
        self.line_ends().partition_point(|end| *end < offset) + 1
    }

    /// The line of the saved file that holds a byte of the text, and in a notebook its cell.
    pub(crate) fn place_of(&self, offset: usize) -> (usize, Option<Cell>) {
        let line = self.line_at(offset);
        self.notebook().and_then(|it| it.places.get(line - 1)).map_or((line, None), |(cell, line)| (*line, Some(*cell)))
    }

    /// The bytes of its first line, without the ending.
    pub(crate) fn first_line(&self) -> Range<usize> {
        0..self.text().lines().next().map_or(0, str::len)
    }

    /// The bytes of the line that holds a byte, with its ending.
    pub(crate) fn line_around(&self, offset: usize) -> Range<usize> {
        let (above, below) = self.line_ends().split_at(self.line_at(offset) - 1);
        above.last().map_or(0, |end| end + 1)..below.first().map_or(self.text().len(), |end| end + 1)
    }
}
