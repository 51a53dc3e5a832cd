//! The files that a tool other than the shell reads and writes, by its name and its arguments.

use std::path::Path;

use checkrein_core::{Call, Effect};
use checkrein_shell::Target;
use serde_json::Value;

use crate::{Request, effect};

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
    if let Some(code) = request.text_in(&["code"]).filter(|_| is(&["python", "ipython", "jupyter"])) {
        let reading = checkrein_shell::read(&format!("python -c {}", checkrein_core::shell_word(code)), cwd);
        return Files { reads: reading.reads, writes: reading.writes };
    }
    let given = |fields: &[&str]| texts(request.values_of(fields));
    let named = texts(request.paths().chain(request.values_of(&["dir_path"])));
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

/// The texts among some arguments, each on its own or in a list.
fn texts<'a>(arguments: impl Iterator<Item = &'a Value>) -> Vec<String> {
    let values = arguments.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    let texts = values.filter_map(|value| value.get("path").map_or(value.as_str(), Value::as_str));
    texts.filter(|text| !text.is_empty()).map(str::to_owned).collect()
}
