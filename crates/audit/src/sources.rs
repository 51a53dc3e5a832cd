//! Finds the files to audit.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use checkrein_hosts::log;
use walkdir::WalkDir;

use crate::input::Input;
use crate::{Error, Fault, logs};

/// One file.
#[derive(Debug)]
pub(crate) struct Source {
    pub path: PathBuf,
    pub bytes: u64,
    /// Whether it only lies near a file that was asked for, and counts if it is a subagent's of that one.
    pub is_spare: bool,
}

/// The files to audit.
#[derive(Debug, Default)]
pub struct Sources {
    pub(crate) files: Vec<Source>,
    pub(crate) faults: Vec<Fault>,
    seen: HashSet<PathBuf>,
}

impl Sources {
    /// The logs that hosts keep for the user whose folder is `home`.
    pub fn of_hosts(home: &Path) -> Self {
        let mut sources = Self::default();
        let mut places = log::places(home);
        places.sort();
        places.iter().filter(|place| place.exists()).for_each(|place| sources.add(place, false));
        sources
    }

    /// These files, and all the files in these folders, each once. A host's transcript brings those of its subagents.
    pub fn at(paths: &[PathBuf]) -> Result<Self, Error> {
        let mut sources = Self::default();
        for path in paths {
            path.metadata().map_err(|cause| Error { path: path.clone(), cause })?;
            sources.add(path, false);
        }
        let family = |path: &PathBuf| Some(logs::recognise(&mut Input::open(path).ok()?).ok()??.1.family);
        let families: BTreeSet<_> = paths.iter().filter(|path| path.is_file()).filter_map(family).collect();
        families.iter().filter(|family| family.is_dir()).for_each(|family| sources.add(family, true));
        Ok(sources)
    }

    fn add(&mut self, root: &Path, is_spare: bool) {
        let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_beside_the_point(entry.path())) {
            match entry {
                // A pipe is read only if it is asked for by name.
                Ok(entry) if entry.file_type().is_file() || (entry.depth() == 0 && !entry.file_type().is_dir()) => {
                    let is_new =
                        self.seen.insert(entry.path().canonicalize().unwrap_or_else(|_| entry.path().to_owned()));
                    let bytes = entry.metadata().map_or(0, |metadata| metadata.len());
                    self.files.extend(is_new.then(|| Source { path: entry.into_path(), bytes, is_spare }));
                }
                Err(error) if !is_spare => self.faults.push(Fault::new(error.path().unwrap_or(root), &error)),
                _ => {}
            }
        }
    }

    /// Their size on disk.
    pub fn bytes(&self) -> u64 {
        self.files.iter().filter(|file| !file.is_spare).map(|file| file.bytes).sum()
    }
}

/// Whether this lies among recorded runs without being one, as a ledger's own state does.
fn is_beside_the_point(path: &Path) -> bool {
    let is_ledger = |folder: &Path| folder.join("tidied").is_file() && folder.join("sessions").is_dir();
    let is_state =
        path.ends_with("state") && path.ancestors().nth(2).is_some_and(|folder| folder.ends_with("sessions"));
    let is_no_record = !path.ends_with("sessions") && path.parent().is_some_and(is_ledger);
    path.ends_with(".git") || is_state || is_no_record || log::is_companion(path)
}
