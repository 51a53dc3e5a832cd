//! What a line's text leaves to the machine that it runs on.

/// Answers the few questions that a line may raise. It is asked only where the answer tells what the line would do.
///
/// Paths are spelt as a [`Target`](crate::Target)'s are.
pub trait Machine {
    /// The text of a patch, a list of files or a script of SQL. None if it has over [`MAX_BYTES`](crate::MAX_BYTES).
    fn text(&self, path: &str) -> Option<String>;
    /// Whether there is such a file or folder.
    fn has(&self, path: &str) -> bool;
    /// What the alias `name` stands for to git in `folder`.
    fn git_alias(&self, folder: &str, name: &str) -> Option<String>;
}
