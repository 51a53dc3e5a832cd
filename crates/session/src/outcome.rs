//! What came of a tool call, as its caller has it.

use std::borrow::Cow;
use std::fmt;

/// How a tool call ended. Text converts into a success, and a `Result`'s error into a failure.
///
/// ```
/// # use checkrein_session::Outcome;
/// let turned = Outcome::ok("clicked").changed("page 2 of 17");
/// let missing = Outcome::from(std::fs::read_to_string("no such file"));
/// assert!(!turned.failed && missing.failed);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome<'a> {
    /// What the model gets.
    pub text: Cow<'a, str>,
    /// Whether it is an error.
    pub failed: bool,
    /// What the tool says that it changed.
    pub changed: Option<Cow<'a, str>>,
}

impl<'a> Outcome<'a> {
    /// A result.
    pub fn ok(text: impl Into<Cow<'a, str>>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// An error.
    pub fn error(text: impl Into<Cow<'a, str>>) -> Self {
        Self { failed: true, ..Self::ok(text) }
    }

    /// Says what the call changed, such as `page 2 of 17`. The hand-back lists it, and a new one counts as progress.
    #[must_use]
    pub fn changed(self, change: impl Into<Cow<'a, str>>) -> Self {
        Self { changed: Some(change.into()), ..self }
    }
}

impl<'a> From<&'a str> for Outcome<'a> {
    fn from(text: &'a str) -> Self {
        Self::ok(text)
    }
}

impl From<String> for Outcome<'_> {
    fn from(text: String) -> Self {
        Self::ok(text)
    }
}

impl<'a, T: Into<Outcome<'a>>, E: fmt::Display> From<Result<T, E>> for Outcome<'a> {
    fn from(result: Result<T, E>) -> Self {
        result.map_or_else(|error| Self::error(error.to_string()), Into::into)
    }
}
