//! What a command is run in, and what it hands on.

/// What a command prints, if that is known.
pub type Output = Option<String>;

/// What surrounds a command.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// If the line passes, this command ran and passed.
    pub proven: bool,
    /// Its status is being tested, so `set -e` does not apply within it.
    pub tested: bool,
    /// The line does not wait for it.
    pub background: bool,
    /// Its input is a pipe.
    pub piped: bool,
    /// The text of its input, if that is known.
    pub stdin: Option<&'a str>,
    /// The absolute path of the file that is its input, if one is.
    pub input_file: Option<&'a str>,
    /// The index of the first command whose output reaches it.
    pub fed_from: Option<usize>,
}

impl Context<'_> {
    pub const LINE: Self = Self {
        proven: true,
        tested: false,
        background: false,
        piped: false,
        stdin: None,
        input_file: None,
        fed_from: None,
    };
    /// For a command that has no bearing on the line's status.
    pub const ASIDE: Self = Self { proven: false, ..Self::LINE };

    pub fn proven_if(self, condition: bool) -> Self {
        Self { proven: self.proven && condition, ..self }
    }
}
