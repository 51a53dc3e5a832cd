//! What a shell line would run, read and write. Start at [`read`] and [`Reading`].
//!
//! A line goes through `lexer` and `syntax` into a tree. `walk` follows the tree as Bash would, down every branch,
//! `expand` turns words into arguments, and `programs` knows what each program does with them. `powershell`
//! does the first steps for that language.
//!
//! ```
//! let reading = checkrein_shell::read("cd docs && sudo rm -r old; git push -uf", "/app".as_ref());
//! assert_eq!(reading.writes[0].path, "/app/docs/old");
//! assert_eq!(reading.external, ["git push"]);
//! assert!(reading.runs.iter().any(|command| command.matches("git push --force")));
//! ```

mod args;
mod braces;
mod command;
mod context;
mod expand;
mod git;
mod lexer;
mod limits;
mod machine;
mod marks;
mod members;
mod patch;
mod pattern;
mod powershell;
mod programs;
mod redirects;
mod scope;
mod search;
mod shell;
mod simple;
mod syntax;
mod target;
mod walk;
mod windows;

use std::path::Path;
use std::time::Duration;

pub use command::Command;
pub use git::{Changes, GitAction, GitStep, Push};
pub use limits::{MAX_BYTES, MAX_NESTING, MAX_WORDS};
pub use machine::Machine;
pub use marks::UNKNOWN;
pub use members::{Members, Workspace};
pub use patch::{Hunk, hunks, patched_files};
pub use pattern::{Flaw, Invocation, Pattern, is_instance};
pub use powershell::Dialect;
pub use programs::{Token, is_formatter, is_idle, is_shell, only_reports, python_tokens, spares_files};
pub use search::Search;
pub use target::{How, Put, Target};

/// The facts about one shell line. Every branch counts, since any might be taken.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reading {
    /// Every simple command that would run, in order, without wrappers such as `sudo` or `bash -c`.
    pub runs: Vec<Command>,
    /// The files whose content it would read. To list or test a file is not to read it.
    pub reads: Vec<Target>,
    /// The files that it would create, change, move, delete or give another mode.
    pub writes: Vec<Target>,
    /// The path of each write in turn, with the index in `runs` of the command that makes it.
    pub order: Vec<(String, usize)>,
    /// The texts that it would put in files, where they stand on the line.
    pub texts: Vec<Put>,
    /// Short names of the commands that act outside the workspace for good, such as `git push`.
    pub external: Vec<String>,
    /// The dependencies that a package manager would add, as typed.
    pub installs: Vec<String>,
    /// What it asks of git, in order, where the outcome depends on the repository's state.
    pub git: Vec<GitStep>,
    /// Time spent in `sleep`. A loop of unknown length counts once.
    pub sleeps: Duration,
    /// It waits on purpose for something else to happen: `wait`, `gh run watch`, a loop that sleeps.
    pub blocks: bool,
    /// It starts something in the background, which may outlive it.
    pub lingers: bool,
    /// It has effects that are not known. If false, `reads`, `writes` and `external` are complete.
    pub opaque: bool,
    /// It reads files in a folder that it has gone to, and that is not known.
    pub reads_astray: bool,
    /// It deletes files in such a folder.
    pub removes_astray: bool,
    /// Why the line could not be read in full. The other fields then hold what could be made out.
    pub unreadable: Option<String>,
}

/// Reads `line` as Bash would in the absolute folder `cwd`, without looking at files or the environment.
pub fn read(line: &str, cwd: &Path) -> Reading {
    read_on(None, Dialect::Bash, line, cwd)
}

/// As [`read`] in any dialect, and asks `machine` for what the line leaves to it, such as the text of a patch.
pub fn read_on(machine: Option<&'static dyn Machine>, dialect: Dialect, line: &str, cwd: &Path) -> Reading {
    let mut shell = shell::Shell::new(cwd, machine);
    match dialect {
        Dialect::Bash => shell.script(line, context::Context::LINE),
        Dialect::PowerShell => shell.powershell(line, context::Context::LINE),
    };
    shell.finish()
}
