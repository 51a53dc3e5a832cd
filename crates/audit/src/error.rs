//! What can go wrong.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use checkrein_core::{one_line, redacted};
use serde::Serialize;

/// What is wrong with a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Fault {
    /// The file.
    pub path: String,
    /// What is wrong.
    pub why: String,
}

impl Fault {
    pub(crate) fn new(path: &Path, why: impl Display) -> Self {
        // A parser's complaint may quote the file.
        Self { path: path.to_string_lossy().into_owned(), why: one_line(&redacted(&why.to_string()), 300) }
    }
}

/// Why an audit cannot begin.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {cause}", path.display())]
pub struct Error {
    pub(crate) path: PathBuf,
    pub(crate) cause: io::Error,
}

/// Why a file is skipped.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unreadable {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("{0}")]
    Json(#[from] serde_json::Error),
    #[error("{0}")]
    Content(String),
}
