//! The dependencies that a call would add: those that the project does not have yet.

use std::collections::BTreeSet;
use std::path::Path;

use checkrein_core::rules::paths;
use checkrein_shell::Reading;

use super::changes::{Change, text_of};
use super::{Disk, manifests};

/// Those that a change to one of the project's manifests adds.
pub(super) fn declared(changes: &[Change], disk: &Disk) -> Vec<String> {
    let mut added = Vec::new();
    for change in changes {
        let name = disk.name(&change.path);
        if let Some(read) = manifests::reader(&name).filter(|_| !paths::is_outside(&name)) {
            let (before, after) = change.before_and_after();
            added.extend(new_among(read(&after), read(&before)));
        }
    }
    added
}

/// Those that a package manager is told to add, and that no manifest in or above `cwd` lists.
pub(super) fn installed(reading: &Reading, disk: &Disk, cwd: &Path) -> Vec<String> {
    if reading.installs.is_empty() {
        return Vec::new();
    }
    let programs: Vec<_> = reading.runs.iter().filter_map(|command| command.words.first()).collect();
    let folders = cwd.ancestors().take_while(|folder| folder.starts_with(disk.root()));
    let files = folders.flat_map(|folder| manifests::kept_by(&programs).map(move |file| (folder, file)));
    let listed =
        files.filter_map(|(folder, file)| Some(manifests::reader(file)?(&text_of(&folder.join(file))?))).flatten();
    new_among(reading.installs.iter().map(|typed| manifests::name_in(typed).to_owned()).collect(), listed.collect())
}

fn new_among(names: Vec<String>, known: Vec<String>) -> Vec<String> {
    let plain = |name: &str| name.to_lowercase().replace('_', "-");
    let mut known: BTreeSet<_> = known.iter().map(|name| plain(name)).collect();
    names.into_iter().filter(|name| known.insert(plain(name))).collect()
}
