//! Finds the files to audit.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use checkrein_hosts::HOSTS;
use walkdir::WalkDir;

use crate::input::Input;
use crate::{Error, Fault, Period, formats, logs};

const ANY_DEPTH: usize = usize::MAX;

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
    pub(crate) period: Period,
    seen: HashSet<PathBuf>,
}

impl Sources {
    /// The logs that hosts keep for the user whose folder is `home`.
    pub fn of_hosts(home: &Path) -> Self {
        let mut sources = Self::default();
        let logs = HOSTS.iter().filter_map(|host| Some((host.log?.places)(home, &(host.setup.user_folder)(home))));
        let mut places: Vec<_> = logs.flatten().collect();
        places.sort();
        places.iter().filter(|place| place.exists()).for_each(|place| sources.add(place, ANY_DEPTH, false));
        sources
    }

    /// These files, and all the files in these folders, each once. A host's transcript brings those of its subagents.
    pub fn at(paths: &[PathBuf]) -> Result<Self, Error> {
        let mut sources = Self::default();
        for path in paths {
            path.metadata().map_err(|cause| Error { path: path.clone(), cause })?;
            sources.add(path, ANY_DEPTH, false);
        }
        let families: BTreeSet<_> = paths.iter().filter(|path| path.is_file()).filter_map(|it| family_of(it)).collect();
        for (family, depth) in families.iter().filter(|(family, _)| family.is_dir()) {
            sources.add(family, *depth, true);
        }
        Ok(sources)
    }

    /// These, and the records of the ledger in the folder `home`.
    pub fn and_ledger(mut self, home: &Path) -> Self {
        let sessions = home.join("sessions");
        if !matches!(sessions.try_exists(), Ok(false)) {
            self.add(&sessions, ANY_DEPTH, false);
        }
        self
    }

    /// Only the runs in them that began in `period`.
    pub fn during(self, period: Period) -> Self {
        Self { period, ..self }
    }

    fn add(&mut self, root: &Path, depth: usize, is_spare: bool) {
        let walk = WalkDir::new(root).max_depth(depth).follow_links(true).sort_by_file_name().into_iter();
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

/// The folder that holds the subagents of a host's transcript, and how deep in it they may lie.
fn family_of(path: &Path) -> Option<(PathBuf, usize)> {
    let family = logs::recognise(&mut Input::open(path).ok()?).ok()??.1.family;
    // The transcript's own folder may be any that it was copied to, such as the whole home.
    let depth = if path.parent() == Some(&family) { 1 } else { ANY_DEPTH };
    Some((if family.as_os_str().is_empty() { ".".into() } else { family }, depth))
}

/// Whether this lies among recorded runs without being one, as a ledger's own state does.
fn is_beside_the_point(path: &Path) -> bool {
    let is_ledger = |folder: &Path| folder.join("tidied").is_file() && folder.join("sessions").is_dir();
    let is_state =
        path.ends_with("state") && path.ancestors().nth(2).is_some_and(|folder| folder.ends_with("sessions"));
    let is_no_record = !path.ends_with("sessions") && path.parent().is_some_and(is_ledger);
    let is_companion = HOSTS.iter().filter_map(|host| host.log).any(|log| (log.is_companion)(path));
    path.ends_with(".git") || is_state || is_no_record || is_companion || formats::is_beside_a_trajectory(path)
}
