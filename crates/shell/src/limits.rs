//! The limits that keep time, memory and stack bounded, and the reasons why a line is unreadable.

/// The longest line that is read, in bytes.
pub const MAX_BYTES: usize = 1 << 20;
/// The most words and operators in a script. A quotation or a here-document is one word.
pub const MAX_WORDS: usize = 20_000;
/// How deep groups, loops, substitutions, wrappers and function calls may nest. A `case` counts as six.
pub const MAX_NESTING: usize = 32;
/// How much text a line may come to once its variables, loops and functions are expanded.
pub(crate) const MAX_WORK: usize = 8 * MAX_BYTES;
/// The most numbers that `{1..n}` or `seq` stands for. More are read as one unknown value.
pub(crate) const MAX_RANGE: usize = 256;

#[derive(Debug, Clone, Copy, thiserror::Error)]
pub(crate) enum Unreadable {
    #[error("it is longer than {} MiB", MAX_BYTES >> 20)]
    TooLong,
    #[error("it has more than {MAX_WORDS} words")]
    TooManyWords,
    #[error("it nests more than {MAX_NESTING} levels deep")]
    TooDeep,
    #[error("it expands to more than {} MiB", MAX_WORK >> 20)]
    TooMuchWork,
    #[error("a closing {0} is missing")]
    Unclosed(char),
    #[error("it is not valid Bash")]
    Syntax,
    #[error("it is not valid PowerShell")]
    PowerShell,
}
