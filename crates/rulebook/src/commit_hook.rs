//! Puts `rules lock` in git's pre-commit hook.

use std::fs;
use std::path::{Path, PathBuf};

use checkrein_session::git;

use crate::Error;
use crate::book::{load, save};

const SHEBANG: &str = "#!/bin/sh";
/// Where a hook goes that cannot take another line. The new one calls it.
const MOVED: &str = "pre-commit.before-checkrein";

/// Has git lock the staged rules of the project at `root` before each commit. Returns the hook's path.
/// `program` is where checkrein is, for when it is not on the PATH.
pub fn install(root: &Path, program: &str) -> Result<PathBuf, Error> {
    let path = root.join(git::text(root, &["rev-parse", "--git-path", "hooks"])?).join("pre-commit");
    let folder = quoted(&format!("./{}", git::text(root, &["rev-parse", "--show-prefix"])?));
    // Other branches and repositories may share the hook, and lack the folder.
    let start = format!("[ ! -d {folder} ] || (cd {folder} && ");
    // The hook may be committed, and run by a client with a bare PATH.
    let program = format!("\"$(command -v checkrein || echo {})\"", quoted(program));
    let line = format!("{start}{program} rules lock --staged >/dev/null) || exit 1");
    let old = load(&path)?;
    if old.is_some() && !is_executable(&path) {
        return Err(Error::IdleHook(path));
    }
    let old = String::from_utf8(old.unwrap_or_else(|| format!("{SHEBANG}\n").into()));
    let script = match old.ok().filter(|old| is_shell(old) && !path.is_symlink()) {
        Some(old) => {
            let is_ours = |line: &&str| line.starts_with(&start) && line.contains(" rules lock --staged");
            let mut lines: Vec<_> = old.split('\n').filter(|line| !is_ours(line)).collect();
            // It goes first, since the script may end in `exit` or `exec`.
            lines.insert(usize::from(old.starts_with("#!")), &line);
            lines.join("\n")
        }
        None => {
            let moved = path.with_file_name(MOVED);
            if moved.symlink_metadata().is_ok() {
                return Err(Error::File(moved, std::io::ErrorKind::AlreadyExists.into()));
            }
            fs::rename(&path, &moved).map_err(Error::at(&path))?;
            format!("{SHEBANG}\n{line}\nexec \"$(dirname \"$0\")/{MOVED}\" \"$@\"\n")
        }
    };
    save(&path, script)?;
    #[cfg(unix)]
    if !is_executable(&path) {
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).map_err(Error::at(&path))?;
    }
    Ok(path)
}

fn is_shell(script: &str) -> bool {
    let shebang = script.lines().next().and_then(|line| line.strip_prefix("#!"));
    shebang.is_none_or(|line| line.split([' ', '/']).any(|word| ["sh", "bash", "dash", "zsh", "ksh"].contains(&word)))
}

fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    return path.metadata().is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o100 != 0);
    #[cfg(not(unix))]
    path.exists()
}

fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}
