//! Finds the files to audit.

use std::collections::HashSet;
use std::path::PathBuf;

use walkdir::WalkDir;

use crate::{Error, Fault};

/// One file.
#[derive(Debug)]
pub(crate) struct Source {
    pub path: PathBuf,
    pub bytes: u64,
}

/// The files to audit.
#[derive(Debug, Default)]
pub struct Sources {
    pub(crate) files: Vec<Source>,
    pub(crate) faults: Vec<Fault>,
}

impl Sources {
    /// These files, and all the files in these folders, each once.
    pub fn at(paths: &[PathBuf]) -> Result<Self, Error> {
        let (mut sources, mut seen) = (Self::default(), HashSet::new());
        for path in paths {
            path.metadata().map_err(|cause| Error { path: path.clone(), cause })?;
            let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
            for entry in walk.filter_entry(|entry| entry.file_name() != ".git") {
                match entry {
                    // A pipe is read only if it is asked for by name.
                    Ok(entry) if entry.file_type().is_file() || (entry.depth() == 0 && !entry.file_type().is_dir()) => {
                        if seen.insert(entry.path().canonicalize().unwrap_or_else(|_| entry.path().to_owned())) {
                            let bytes = entry.metadata().map_or(0, |metadata| metadata.len());
                            sources.files.push(Source { path: entry.into_path(), bytes });
                        }
                    }
                    Ok(_) => {}
                    Err(error) => sources.faults.push(Fault::new(error.path().unwrap_or(path), &error)),
                }
            }
        }
        Ok(sources)
    }

    /// Their size on disk.
    pub fn bytes(&self) -> u64 {
        self.files.iter().map(|file| file.bytes).sum()
    }
}
