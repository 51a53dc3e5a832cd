//! The text that a call would put in files.

use std::path::{Path, PathBuf};

use checkrein_shell::{How, Hunk, Reading, Target};
use serde_json::Value;

use super::edits::{Change, Edit, text_of};
use super::{Disk, located, sed};
use crate::Request;

const CONTENTS: [&str; 5] = ["content", "contents", "file_text", "text", "code_edit"];
const OLDS: [&str; 5] = ["old_string", "oldString", "old_str", "oldText", "old_text"];
const NEWS: [&str; 7] = ["new_string", "newString", "new_str", "newText", "new_text", "new_source", "insert_text"];
const EVERY: [&str; 3] = ["replace_all", "replaceAll", "allow_multiple"];

/// The changes of an edit tool that writes `targets`.
pub(super) fn of_tool(request: &Request, targets: &[Target], cwd: &Path) -> Vec<Change> {
    let listed = request.values_of(&["edits"]).filter_map(Value::as_array).flatten();
    let edits: Vec<_> = listed.chain([request.args]).filter_map(edit).collect();
    match (targets.first(), request.patch()) {
        (None, _) => Vec::new(),
        (Some(target), _) if !edits.is_empty() => vec![Change { path: target.path.clone().into(), edits }],
        (_, patch) => of_patch(patch.unwrap_or_default(), cwd),
    }
}

fn edit(args: &Value) -> Option<Edit> {
    let text = |names: &[&str]| names.iter().find_map(|name| args.get(name)?.as_str()).map(str::to_owned);
    let everywhere = EVERY.iter().any(|name| args.get(name).is_some_and(|value| value == true));
    let line = args.get("insert_line").and_then(Value::as_u64).and_then(|line| line.try_into().ok());
    match (text(&OLDS).filter(|old| !old.is_empty()), text(&NEWS)) {
        (Some(old), Some(new)) => Some(Edit::Replace { old, new, everywhere }),
        (None, Some(new)) => Some(Edit::Insert(new, line)),
        (_, None) => text(&CONTENTS).map(Edit::Whole),
    }
}

/// The changes of a patch that is applied in the folder `cwd`.
fn of_patch(patch: &str, cwd: &Path) -> Vec<Change> {
    let edit = |Hunk { anchor, old, new }| match anchor {
        _ if !old.is_empty() => Edit::Replace { old, new, everywhere: false },
        Some(old) => Edit::Replace { new: format!("{old}\n{new}"), old, everywhere: false },
        None => Edit::Insert(new, None),
    };
    let files = checkrein_shell::hunks(patch).into_iter();
    files
        .map(|(file, hunks)| Change { path: located(file, cwd), edits: hunks.into_iter().map(edit).collect() })
        .collect()
}

/// The changes of a shell line, as far as their text stands on it.
pub(super) fn of_shell(reading: &Reading, disk: &Disk) -> Vec<Change> {
    let mut changes: Vec<Change> = Vec::new();
    for put in &reading.texts {
        let path = disk.absolute(Path::new(&put.path));
        let edits = || match put.how {
            How::Whole => vec![Edit::Whole(put.text.clone())],
            How::Sed => sed::edits(&put.text),
            _ => vec![Edit::Insert(put.text.clone(), None)],
        };
        match changes.last_mut().filter(|change| change.path == path) {
            _ if put.how == How::Patch => changes.extend(of_patch(&put.text, &path)),
            _ if put.how == How::Sed && put.path.contains('*') => {
                let is_changed = |path: &PathBuf| !text_of(path).is_some_and(|text| sed::spares(&put.text, &text));
                changes.extend(
                    disk.expand(&path).into_iter().filter(is_changed).map(|path| Change { path, edits: edits() }),
                );
            }
            Some(change) => change.edits.extend(edits()),
            None => changes.push(Change { path, edits: edits() }),
        }
    }
    changes
}

/// Whether all that a line does to `target` is a `sed` that would leave the text of this `file` as it is.
pub(super) fn only_sweeps(reading: &Reading, target: &Target, file: &Path) -> bool {
    let mut scripts = reading.texts.iter().filter(|put| put.path == target.path).peekable();
    let is_once = || reading.order.iter().filter(|(path, _)| *path == target.path).count() == 1;
    let text = (target.glob && scripts.peek().is_some() && is_once()).then(|| text_of(file)).flatten();
    text.is_some_and(|text| scripts.all(|put| put.how == How::Sed && sed::spares(&put.text, &text)))
}
