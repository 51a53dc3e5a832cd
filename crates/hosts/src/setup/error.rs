//! What is wrong with a host's file, and the cure.

use std::io;
use std::path::{Path, PathBuf};

/// A file that cannot be used as it is. It displays as `path:line: message; cure`.
#[derive(Debug, thiserror::Error)]
#[error("{}{}: {message}; {cure}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct Error {
    /// The file.
    pub path: PathBuf,
    /// The line, from 1, unless the whole file is at fault.
    pub line: Option<usize>,
    /// What is wrong.
    pub message: String,
    /// How to put it right.
    pub cure: &'static str,
}

impl Error {
    /// One for the whole file.
    pub fn new(path: &Path, message: impl Into<String>, cure: &'static str) -> Self {
        Self { path: path.to_owned(), line: None, message: message.into(), cure }
    }

    pub(crate) fn on_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }

    /// On the line that holds this byte of the file's text.
    pub fn at(self, text: &str, offset: usize) -> Self {
        self.on_line(text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1)
    }

    /// Makes one from a failure to read or write.
    pub fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        move |error| Self::new(path, error.to_string(), "check its path and permissions")
    }
}
