//! What a rule found, and where.

use std::ops::Range;
use std::path::PathBuf;

use checkrein_hosts::schema::Severity;
use serde::Serialize;

use crate::{Cell, File};

/// A fault at a place in a file.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// The file, as the user would name it.
    pub path: PathBuf,
    /// The line, from 1.
    pub line: usize,
    /// In a notebook, the cell and the line in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cell: Option<Cell>,
    /// The rule's name. [`Tree::lint`](crate::Tree::lint) fills it in.
    pub rule: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// What is wrong, and what will come of it.
    pub message: String,
    /// The cure.
    pub help: String,
    /// Its bytes in [`File::text`].
    #[serde(skip)]
    pub span: Range<usize>,
    /// A safe cure that `--fix` can make.
    #[serde(skip)]
    pub fix: Option<Fix>,
}

/// A stretch of a file, and what to put in its place.
#[derive(Clone, Debug)]
pub struct Fix {
    /// The bytes of [`File::text`] to take out.
    pub span: Range<usize>,
    /// What goes in.
    pub text: String,
}

impl Finding {
    /// A finding at some bytes of a file's text, with its cure.
    pub fn new(file: &File, span: Range<usize>, severity: Severity, message: impl Into<String>, help: &str) -> Self {
        let (path, (line, cell)) = (file.path.clone(), file.place_of(span.start));
        Self { path, line, cell, rule: "", severity, message: message.into(), help: help.to_owned(), span, fix: None }
    }
}
