//! The files that a tool other than the shell reads and writes, by its name and its arguments.

use std::path::Path;

use checkrein_core::{Call, Effect};
use checkrein_shell::Target;
use serde_json::Value;

use crate::request::PATH_FIELDS;
use crate::{Request, effect};

const MORE_PATH_FIELDS: [&str; 7] =
    ["paths", "files", "file_paths", "filepath", "relative_path", "target_notebook", "dir_path"];
const SOURCES: [&str; 6] = ["source", "src", "from", "old_path", "source_path", "oldPath"];
const DESTINATIONS: [&str; 7] = ["destination", "dest", "to", "new_path", "destination_path", "newPath", "target"];
/// The arguments that choose the files to search or to read.
const SELECTORS: [&str; 4] = ["glob", "include", "include_pattern", "file_pattern"];
/// A tool with one of these in its name tells of a file without its content.
const LISTING: [&str; 9] = ["glob", "list", "ls", "find", "stat", "info", "tree", "exists", "lints"];

#[derive(Default)]
pub(super) struct Files {
    pub reads: Vec<Target>,
    pub writes: Vec<Target>,
}

pub(super) fn files(request: &Request, call: &Call, cwd: &Path) -> Files {
    let name = effect::words(request.tool.rsplit("__").next().unwrap_or(request.tool));
    let is = |verbs: &[&str]| name.split(' ').any(|word| verbs.contains(&word));
    let targets = |paths: Vec<String>| -> Vec<_> { paths.iter().map(|path| Target::named(path, cwd)).collect() };
    let given = |fields: &[&str]| texts(request, fields);
    let mut named = given(&PATH_FIELDS);
    named.extend(given(&MORE_PATH_FIELDS));
    if call.effect == Effect::Write && is(&["move", "rename", "copy"]) {
        let (sources, mut writes) = (targets([named, given(&SOURCES)].concat()), targets(given(&DESTINATIONS)));
        writes.extend(sources.iter().filter(|_| !is(&["copy"])).cloned());
        return Files { reads: if is(&["copy"]) { sources } else { Vec::new() }, writes };
    }
    if call.effect == Effect::Write && !is(&["upload"]) {
        let mut writes = targets(if named.is_empty() { request.files() } else { named });
        writes.iter_mut().for_each(|target| target.tree = is(&["delete", "remove"]));
        return Files { reads: Vec::new(), writes };
    }
    if is(&LISTING) {
        return Files::default();
    }
    let urls = given(&["url", "uri"]).into_iter().filter_map(|url| Some(url.strip_prefix("file://")?.to_owned()));
    let mut reads = targets(named.iter().cloned().chain(urls).collect());
    reads
        .iter_mut()
        .for_each(|target| (target.glob, target.tree) = (target.path.contains('*'), is(&["grep", "search", "many"])));
    // To choose every file is to search the whole folder.
    let selectors = given(&SELECTORS)
        .into_iter()
        .filter(|selector| selector.contains(char::is_alphanumeric) && !selector.starts_with('!'));
    let folder = super::located(named.first().map_or("", String::as_str), cwd);
    reads.extend(selectors.map(|selector| {
        let depth = if is(&["read"]) || selector.contains('/') { "" } else { "**/" };
        let mut target = Target::named(&format!("{depth}{selector}"), &folder);
        target.glob = true;
        target
    }));
    Files { reads, writes: Vec::new() }
}

/// The texts under these names, each on its own or in a list.
fn texts(request: &Request, fields: &[&str]) -> Vec<String> {
    let values =
        request.values_of(fields).flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    let texts = values.filter_map(|value| value.get("path").map_or(value.as_str(), Value::as_str));
    texts.filter(|text| !text.is_empty()).map(str::to_owned).collect()
}
