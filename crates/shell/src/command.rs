//! One simple command that a line would run.

use std::sync::Arc;

use crate::pattern::Invocation;

/// One simple command that a line would run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Command {
    /// The program's base name, then its arguments: quotes removed, known variables expanded, unknown ones as typed.
    pub words: Vec<String>,
    /// If the line exits with 0, this command ran and passed. Not so in `pytest | tail` or `pytest || true`.
    pub proven: bool,
    /// The folder that it works in, spelt as a [path](crate::Target::path). None if that is not known.
    pub folder: Option<String>,
    /// The variables that the line sets for it, each as `NAME=value`.
    pub environment: Vec<String>,
    /// The text of its input, as far as that is known.
    pub input: String,
    /// The index of the first command whose output reaches it. That of those in between does too.
    pub fed_from: Option<usize>,
    /// It has effects that are not known.
    pub opaque: bool,
    /// The file that it runs, as it is typed, if it is given by its path or to a shell.
    pub file: Option<String>,
    pub(crate) wrappers: Vec<Arc<[String]>>,
    /// If it is an interpreter, its script and the script's arguments: `artisan migrate` in `php artisan migrate`.
    pub(crate) script: Option<Vec<String>>,
}

impl Command {
    /// Whether one of its [layers](Self::layers) is an instance of a [`Pattern`](crate::Pattern).
    pub fn matches(&self, pattern: &str) -> bool {
        self.layers().any(|words| Invocation { words, environment: &self.environment, input: &self.input }.is(pattern))
    }

    /// The words of each wrapper that runs it, then its own, then those of the script that it interprets.
    pub fn layers(&self) -> impl Iterator<Item = &[String]> {
        self.wrappers.iter().map(Arc::as_ref).chain([self.words.as_slice()]).chain(self.script.as_deref())
    }
}
