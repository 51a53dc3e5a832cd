//! What a shell line would run, read and write. Start at [`read`].

use std::path::Path;
use std::time::Duration;

/// The facts about one shell line.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reading {
    /// Every simple command that would run.
    pub runs: Vec<Command>,
    /// The files whose content it would read.
    pub reads: Vec<Target>,
    /// The files that it would change.
    pub writes: Vec<Target>,
    /// Short names of the commands that act outside the workspace for good.
    pub external: Vec<String>,
    /// The dependencies that a package manager would add.
    pub installs: Vec<String>,
    /// Time spent in `sleep`.
    pub sleeps: Duration,
    /// It blocks on purpose until something else happens.
    pub blocks: bool,
    /// It runs a program whose effects are not known.
    pub opaque: bool,
    /// Why the line could not be read.
    pub unreadable: Option<String>,
}

/// One simple command.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Command {
    /// The program's base name, then its arguments.
    pub words: Vec<String>,
    /// If the line exits with 0, this command ran and passed.
    pub proven: bool,
}

/// A file, or a set of files.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Target {
    /// The absolute path.
    pub path: String,
    /// The path is a pattern.
    pub glob: bool,
    /// All that lies under the path is covered too.
    pub tree: bool,
}

/// Reads `line` as Bash would in the folder `cwd`.
pub fn read(line: &str, cwd: &Path) -> Reading {
    let mut reading = Reading { opaque: true, ..Reading::default() };
    let tokens = brush_parser::uncached_tokenize_str(line, &brush_parser::TokenizerOptions::default());
    let mut words = Vec::new();
    let mut tokens = tokens.iter().flatten();
    while let Some(token) = tokens.next() {
        match token.to_str() {
            ">" | ">>" => reading.writes.extend(tokens.next().map(|file| Target {
                path: cwd.join(file.to_str()).to_string_lossy().into_owned(),
                glob: false,
                tree: false,
            })),
            "&&" | "||" | "|" | ";" | "\n" => {
                reading.runs.push(Command { words: std::mem::take(&mut words), proven: false });
            }
            word => words.push(brush_parser::unquote_str(word)),
        }
    }
    reading.runs.push(Command { words, proven: reading.runs.is_empty() });
    reading
}

/// The files that a patch changes, as it names them.
pub fn patched_files(patch: &str) -> Vec<String> {
    let headers = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ", "+++ b/"];
    patch.lines().filter_map(|line| headers.iter().find_map(|h| line.strip_prefix(h))).map(str::to_owned).collect()
}
