//! Keeps a copy of a binary that runs from a package runner's cache, which may be emptied at any time.

use std::path::{Path, PathBuf};
use std::{env, fs, io, process};

use checkrein_hosts::setup::Error;

/// The folders that `npx`, `pnpm dlx` and `uvx` unpack into.
const CACHES: [&str; 3] = ["_npx", "dlx", "archive-v0"];

/// The path for hooks to run: `binary` itself, or a fresh copy under `home`.
pub(super) fn lasting(binary: PathBuf, home: &Path) -> Result<PathBuf, Error> {
    if !binary.iter().any(|part| CACHES.iter().any(|cache| part == *cache)) {
        return Ok(binary);
    }
    let folder = home.join("bin");
    copy(&binary, &folder).map_err(Error::io(&folder))
}

/// A hook may be running the old copy, so the new one takes its place in one move.
fn copy(binary: &Path, folder: &Path) -> io::Result<PathBuf> {
    fs::create_dir_all(folder)?;
    let draft = folder.join(format!(".checkrein-{}", process::id()));
    let copy = std::path::absolute(folder.join(format!("checkrein{}", env::consts::EXE_SUFFIX)))?;
    fs::copy(binary, &draft)?;
    fs::rename(draft, &copy)?;
    Ok(copy)
}
