//! Finds the shell that runs a person's commands.

use std::env;
use std::path::PathBuf;

/// The system's POSIX shell. On Windows that is the `sh` on the `PATH`, or else the one that comes with Git.
pub fn shell() -> PathBuf {
    if cfg!(unix) {
        return "/bin/sh".into();
    }
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let folders = folders.iter().filter(|folder| folder.is_absolute());
    // Git puts only its `cmd` folder on the `PATH`.
    let with_git = folders.clone().filter(|folder| folder.join("git.exe").is_file());
    let of_git = with_git.filter_map(|folder| Some(folder.parent()?.join("bin")));
    let mut places = folders.cloned().chain(of_git).map(|folder| folder.join("sh.exe"));
    places.find(|shell| shell.is_file()).unwrap_or_else(|| "sh".into())
}
