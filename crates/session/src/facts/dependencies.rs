//! The dependencies that a call would add: those that the project does not have yet.

use std::collections::BTreeSet;
use std::path::Path;

use checkrein_core::rules::paths;
use checkrein_shell::Reading;

use super::edits::{Change, text_of};
use super::{Disk, manifests};

/// With one of these a package manager works on another package than that of the working folder.
const ELSEWHERE: [&str; 11] =
    ["cd", "pushd", "workspace", "--prefix", "--filter", "--workspace", "--package", "--project", "-w", "-p", "-C"];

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

/// Those that a package manager is told to add, and that the manifest nearest to `cwd` does not list.
pub(super) fn installed(reading: &Reading, disk: &Disk, cwd: &Path) -> Vec<String> {
    if reading.installs.is_empty() {
        return Vec::new();
    }
    let programs: Vec<_> = reading.runs.iter().filter_map(|command| command.words.first()).collect();
    // What one package of a project has, another may not.
    let goes_elsewhere = reading
        .runs
        .iter()
        .flat_map(|command| &command.words)
        .any(|word| ELSEWHERE.contains(&word.split('=').next().unwrap_or(word)));
    let has_manifest = |folder: &&Path| manifests::kept_by(&programs).any(|file| folder.join(file).exists());
    let folders = cwd
        .ancestors()
        .take_while(|folder| !goes_elsewhere && folder.starts_with(disk.root()))
        .filter(has_manifest)
        .take(1);
    let files = folders.flat_map(|folder| manifests::kept_by(&programs).map(move |file| (folder, file)));
    let listed =
        files.filter_map(|(folder, file)| Some(manifests::reader(file)?(&text_of(&folder.join(file))?))).flatten();
    new_among(reading.installs.iter().map(|typed| manifests::name_in(typed).to_owned()).collect(), listed.collect())
}

/// Those that a script on the line, such as jq's or Python's, assigns in a manifest that the line writes.
pub(super) fn assigned(reading: &Reading, disk: &Disk) -> Vec<String> {
    let known = reading.writes.iter().filter_map(|target| listed_in(&disk.name(target.path.as_ref()), disk.root()));
    let Some(known) = known.reduce(|all, more| [all, more].concat()) else { return Vec::new() };
    let scripts = reading.runs.iter().flat_map(|command| &command.words);
    let names = scripts.flat_map(|script| script.split("ependencies").skip(1)).filter_map(assigned_in);
    new_among(names.map(str::to_owned).collect(), known)
}

/// The name in what follows a table of dependencies: `.a = 1`, `["a"] = 1`, `+= {"a": 1}` or `.append("a>=1")`.
fn assigned_in(code: &str) -> Option<&str> {
    const QUOTES: [char; 2] = ['"', '\''];
    let code = code.trim_start_matches(['"', '\'', ']', ' ']);
    let added = ["+=", ".update(", ".append(", ".push("].iter().find_map(|adds| code.strip_prefix(adds));
    let name = match added {
        Some(item) => {
            item.trim_start_matches([' ', '{', '[']).trim_start_matches(QUOTES).split(['"', '\'', ':']).next()?
        }
        None => {
            let (key, _) =
                code.strip_prefix(['.', '['])?.split_once('=').filter(|(_, value)| !value.starts_with('='))?;
            key.trim_matches(['"', '\'', '[', ']', ' '])
        }
    };
    let name = if added.is_some() { manifests::name_in(name) } else { name };
    (!name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "@/._-".contains(c))).then_some(name)
}

/// What the file of this `name` lists now, if it is a manifest of the project at `root`.
fn listed_in(name: &str, root: &Path) -> Option<Vec<String>> {
    let read = manifests::reader(name).filter(|_| !paths::is_outside(name))?;
    Some(read(&text_of(&root.join(name)).unwrap_or_default()))
}

pub(super) fn new_among(names: Vec<String>, known: Vec<String>) -> Vec<String> {
    let plain = |name: &str| name.to_lowercase().replace('_', "-");
    let mut known: BTreeSet<_> = known.iter().map(|name| plain(name)).collect();
    names.into_iter().filter(|name| known.insert(plain(name))).collect()
}
