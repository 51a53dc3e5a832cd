//! The signed overrides that a change carries.

use std::fs;

use checkrein_policy::rules::join;
use checkrein_session::grants::{Chain, OVERRIDES_FILES, SIGNERS_FILES};
use jiff::Timestamp;

use super::Error;
use super::base::Base;
use super::blobs::Blobs;
use super::git::Span;

/// The overrides at the end of `span`, verified against those at its start and the signers of `base`.
pub fn verify(base: &Base, span: &Span) -> Result<Chain, Error> {
    let signers = first_of(base, Some(&span.base), SIGNERS_FILES)?;
    let before = first_of(base, Some(&span.from), OVERRIDES_FILES)?;
    let after = first_of(base, span.to.as_deref(), OVERRIDES_FILES)?;
    Ok(Chain { package: base.signed.clone(), ..Chain::verify_change(&signers, &before, &after, Timestamp::now()) })
}

/// The text of the first of `files` that is in `commit`, or else in the work tree; empty if neither is.
fn first_of(base: &Base, commit: Option<&str>, files: [&str; 2]) -> Result<String, Error> {
    let files = files.map(|file| join(&base.signed, file));
    let bytes = if let Some(commit) = commit {
        let mut blobs = Blobs::of(&base.git, files.iter().map(|file| base.name_in(commit, file)))?;
        blobs.blob()?.or(blobs.blob()?)
    } else {
        let path = files.iter().map(|file| base.git.folder.join(file)).find(|path| path.is_file());
        path.map(|path| fs::read(&path).map_err(Error::at(&path))).transpose()?
    };
    Ok(String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned())
}
