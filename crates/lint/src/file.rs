//! One file to check. It is read and parsed when a rule first asks.

use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::document::{Document, json, toml, yaml};
use crate::text::read;
use crate::{Kind, Project};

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
}

impl File {
    pub(crate) fn new(path: PathBuf, project: Arc<Project>, absolute: PathBuf, kind: Kind) -> Self {
        let (text, line_ends, document) = Default::default();
        Self { path, absolute, kind, project, text, line_ends, document }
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
