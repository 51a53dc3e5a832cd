//! Asks git.

use std::path::Path;
use std::process::Command;

use crate::Error;

/// What git prints when it is run in `folder`.
pub(crate) fn git(folder: &Path, args: &[&str]) -> Result<String, Error> {
    // In a linked worktree's hook GIT_DIR is set, and would make git take `folder` for the top of the tree.
    let output = Command::new("git").current_dir(folder).env_remove("GIT_DIR").args(args).output();
    let output = output.map_err(|error| Error::Git(format!("{error}; check that it is installed")))?;
    let text = |bytes| String::from_utf8_lossy(bytes).trim_end_matches('\n').to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(Error::Git(text(&output.stderr))) }
}
