//! A patch as edits: the `*** Begin Patch` format, or a unified diff.

use std::mem::take;
use std::path::Path;

use super::changes::{Change, Edit};

/// The changes of a patch that is applied in the folder `cwd`.
pub(super) fn changes(patch: &str, cwd: &Path) -> Vec<Change> {
    let (mut changes, mut hunk) = (Vec::new(), Hunk::default());
    let mut lines = patch.lines().peekable();
    while let Some(line) = lines.next() {
        let header = lines
            .next_if(|next| line.starts_with("--- ") && next.starts_with("+++ "))
            .map(|next| format!("{line}\n{next}"));
        if header.is_none() && !["*** ", "@@", "diff "].iter().any(|start| line.starts_with(start)) {
            hunk.add(line);
            continue;
        }
        take(&mut hunk).end(&mut changes);
        let header =
            header.or_else(|| (line.starts_with("*** ") && !line.starts_with("*** Move")).then(|| line.to_owned()));
        let file = header.and_then(|header| checkrein_shell::patched_files(&header).pop());
        changes.extend(file.map(|file| Change { path: cwd.join(file), edits: Vec::new() }));
        hunk.anchor = line.strip_prefix("@@ ").filter(|anchor| !anchor.starts_with('-')).map(str::to_owned);
    }
    hunk.end(&mut changes);
    changes
}

#[derive(Default)]
struct Hunk {
    /// The line that it follows, if it names one.
    anchor: Option<String>,
    old: String,
    new: String,
}

impl Hunk {
    fn add(&mut self, line: &str) {
        let (sign, text) = line.split_at_checked(1).unwrap_or((" ", ""));
        let sides = [(&mut self.old, "-"), (&mut self.new, "+")];
        sides
            .into_iter()
            .filter(|(_, own)| sign == *own || sign == " ")
            .for_each(|(side, _)| side.extend([text, "\n"]));
    }

    fn end(self, changes: &mut [Change]) {
        let Self { anchor, old, new } = self;
        let Some(change) = changes.last_mut().filter(|_| old != new) else { return };
        change.edits.push(match anchor {
            _ if !old.is_empty() => Edit::Replace { old, new, everywhere: false },
            Some(old) => Edit::Replace { new: format!("{old}\n{new}"), old, everywhere: false },
            None => Edit::Insert(new, None),
        });
    }
}
