//! Makes the safe fixes.

use std::path::Path;
use std::{fs, io};

use crate::{Error, Finding, Tree};

impl Tree {
    /// Makes the fixes in findings from [`Tree::lint`], and counts them. Every other byte stays as it was.
    pub fn fix(&self, findings: &[Finding]) -> Result<usize, Error> {
        let mut count = 0;
        for findings in findings.chunk_by(|a, b| a.path == b.path) {
            let Some(file) = findings.first().and_then(|first| self.file(first)) else { continue };
            let (mut mended, mut done) = (file.saved().strip_suffix(file.text()).unwrap_or_default().to_owned(), 0);
            for fix in findings.iter().filter_map(|finding| finding.fix.as_ref()) {
                let Some(kept) = file.text().get(done..fix.span.start) else { continue };
                mended.extend([kept, &fix.text]);
                (done, count) = (fix.span.end, count + 1);
                // Two slips may be for the same key, so the rest wait until the file has been read again.
                if !fix.text.is_empty() {
                    break;
                }
            }
            mended.push_str(file.text().get(done..).unwrap_or_default());
            if mended != file.saved() {
                replace(&file.absolute, file.saved(), &mended)
                    .map_err(|cause| Error { path: file.path.clone(), cause })?;
            }
        }
        Ok(count)
    }
}

/// Replaces a file in one step, through any link, unless someone else has changed it.
fn replace(path: &Path, old: &str, new: &str) -> io::Result<()> {
    let path = path.canonicalize()?;
    if fs::metadata(&path)?.permissions().readonly() {
        return Err(io::Error::other("it is read-only, so it was not fixed"));
    }
    let draft = checkrein_policy::Draft::of(&path, new)?;
    if fs::read(&path)? != old.as_bytes() {
        return Err(io::Error::other("it changed while it was being checked; run this again"));
    }
    draft.commit()
}
