//! Leaves this binary where every hook looks first, so that no settings file has to name a path of this machine.

use std::path::{Path, PathBuf};
use std::{env, fs, io, process};

use checkrein_hosts::setup::Error;

use super::command::on_path;

/// The folders that `npx`, `pnpm dlx` and `uvx` unpack into, and may empty at any time.
const CACHES: [&str; 3] = ["_npx", "dlx", "archive-v0"];

/// [`folder`] in the words of `sh`. The plugins' `link.js` has it in JavaScript.
pub const IN_SHELL: &str = "${CHECKREIN_HOME:-${XDG_STATE_HOME:-~/.local/state}/checkrein}/bin";

pub fn folder() -> PathBuf {
    let folder = checkrein_ledger::user_home().join("bin");
    std::path::absolute(&folder).unwrap_or(folder)
}

pub fn link() -> PathBuf {
    folder().join(format!("checkrein{}", env::consts::EXE_SUFFIX))
}

/// Points the link at the running binary. Where that cannot be done, the PATH will do if it has this binary.
pub fn renew() -> Result<(), Error> {
    let real = env::current_exe().map_err(Error::io("checkrein".as_ref()))?;
    let is_this = |path: &PathBuf| path.canonicalize().ok() == real.canonicalize().ok();
    if is_this(&link()) && !link().is_symlink() {
        return Ok(());
    }
    // A package manager's own link outlives an upgrade.
    let named = on_path("checkrein").filter(|path| *path != link()).find(is_this);
    let is_cached = real.iter().any(|part| CACHES.iter().any(|cache| part == *cache));
    let put = replace(|draft| match &named {
        _ if is_cached => fs::copy(&real, draft).map(drop),
        Some(named) => symlink(named, draft),
        None => symlink(&real, draft).or_else(|_| fs::copy(&real, draft).map(drop)),
    });
    match put {
        Err(_) if named.is_some() && !is_cached && (!link().exists() || fs::remove_file(link()).is_ok()) => Ok(()),
        put => put.map_err(Error::io(&link())),
    }
}

/// A hook may be running the old one, so the new one takes its place in one move.
fn replace(make: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder())?;
    let draft = folder().join(format!(".checkrein-{}", process::id()));
    make(&draft)?;
    fs::rename(draft, link())
}

fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    std::os::windows::fs::symlink_file(target, link)
}
