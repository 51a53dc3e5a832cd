//! What is wrong, where, and the cure: as data, as one line, and as an annotated snippet.

use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};

/// A mistake, apart from where it was made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}; {cure}")]
pub struct Invalid {
    /// What is wrong.
    pub message: String,
    /// How to put it right.
    pub cure: String,
}

impl Invalid {
    pub(crate) fn new(message: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { message: message.into(), cure: cure.into() }
    }

    pub(crate) fn at(self, span: Range<usize>) -> Fault {
        Fault { what: self, span }
    }

    pub(crate) fn in_file(self, path: &Path, place: Option<Place>) -> Error {
        Error { path: path.to_owned(), place: place.map(Box::new), message: self.message, cure: self.cure }
    }
}

/// A mistake in a text whose file is not known yet.
pub(crate) struct Fault {
    pub what: Invalid,
    pub span: Range<usize>,
}

/// A mistake in a file. It displays as `path:line:column: message; cure`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{}: {message}; {cure}", path.display(), place.as_ref().map(|at| format!(":{}:{}", at.line, at.column)).unwrap_or_default())]
pub struct Error {
    /// The file.
    pub path: PathBuf,
    /// Where in it, unless the whole file is at fault.
    pub place: Option<Box<Place>>,
    /// What is wrong.
    pub message: String,
    /// How to put it right.
    pub cure: String,
}

impl Error {
    /// The error over several lines, with the mistake underlined.
    pub fn render(&self) -> String {
        let path = self.path.to_string_lossy();
        let title = Level::ERROR.primary_title(&self.message);
        let report = match &self.place {
            Some(place) => {
                let mark = AnnotationKind::Primary.span(place.span.clone()).label(&self.cure);
                title.element(Snippet::source(&place.text).path(path).annotation(mark))
            }
            None => title.element(Origin::path(path)).element(Level::HELP.message(&self.cure)),
        };
        Renderer::plain().render(&[report])
    }
}

/// A stretch of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// Its bytes, counted from after any byte order mark.
    pub span: Range<usize>,
    /// The line that it starts on, from 1.
    pub line: usize,
    /// The character that it starts at, from 1.
    pub column: usize,
    text: String,
}

impl Place {
    pub(crate) fn new(text: &str, span: Range<usize>) -> Self {
        let span = text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end);
        let (before, _) = text.split_at(span.start);
        let line = before.split('\n').count();
        let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
        Self { span, line, column, text: crate::notify::with_addresses_masked(text) }
    }
}

/// A user's words in backticks, cut short and with control characters spelled out.
pub(crate) fn quoted(words: &str) -> String {
    const MAX_CHARS: usize = 60;
    let shown: String = words.chars().take(MAX_CHARS).collect();
    let rest = if shown.len() < words.len() { "…" } else { "" };
    format!("`{}{rest}`", shown.escape_debug())
}
