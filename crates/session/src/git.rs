//! Asks git.

use std::path::Path;
use std::process::Command;
use std::{env, io};

/// Why git gave no answer.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It cannot be started.
    #[error("{0}; check that it is installed")]
    Missing(io::Error),
    /// It failed, with these words.
    #[error("{0}")]
    Failed(String),
}

/// git, ready to run in `folder`.
pub fn command(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new("git");
    // In a linked worktree's hook GIT_DIR is set alone, and would make git take `folder` for the top of the tree.
    if env::var_os("GIT_WORK_TREE").is_none() {
        command.env_remove("GIT_DIR");
    }
    command.args(args).current_dir(folder);
    command
}

/// What it prints.
pub fn output(folder: &Path, args: &[&str]) -> Result<Vec<u8>, Error> {
    run(&mut command(folder, args))
}

fn run(command: &mut Command) -> Result<Vec<u8>, Error> {
    let output = command.output().map_err(Error::Missing)?;
    if output.status.success() { Ok(output.stdout) } else { Err(Error::Failed(trimmed(&output.stderr))) }
}

/// What it prints, as text, without the last line break.
pub fn text(folder: &Path, args: &[&str]) -> Result<String, Error> {
    Ok(trimmed(&output(folder, args)?))
}

/// What it prints, in English, if it can answer. A repository's own settings cannot have this start a program, or lock the index.
pub(crate) fn ask(folder: &Path, args: &[&str]) -> Option<String> {
    let mut command = command(folder, &[&["--no-optional-locks", "-c", "core.fsmonitor=false"], args].concat());
    Some(trimmed(&run(command.env("LC_ALL", "C")).ok()?))
}

/// The id of the commit that `name` names.
pub fn commit(folder: &Path, name: &str) -> Option<String> {
    text(folder, &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")]).ok()
}

/// Whether the clone lacks its early history.
pub fn is_shallow(folder: &Path) -> bool {
    text(folder, &["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true")
}

fn trimmed(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches(['\r', '\n']).to_owned()
}
