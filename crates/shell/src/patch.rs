//! The files that a patch changes, and its hunks.
//!
//! A model miscounts a hunk's lines or leaves the counts out, and its tools forgive that. So no count is read here.

use std::mem::take;

/// The files that a patch in the `*** Begin Patch` format, or a unified diff, adds, changes, moves or deletes.
/// Paths are as the patch names them, less git's `a/` and `b/`.
pub fn patched_files(patch: &str) -> Vec<String> {
    files(patch, None)
}

/// As [`patched_files`], with `strip` leading folders taken off the paths of a diff, as `patch -p` does.
pub(crate) fn files(patch: &str, strip: Option<usize>) -> Vec<String> {
    let patch = patch.trim_start_matches('\u{FEFF}');
    let mut files = enveloped(patch);
    if files.is_empty() {
        files = unified(patch, strip);
    }
    let mut files = files.into_iter().filter(|file| !file.is_empty()).map(str::to_owned).collect();
    crate::shell::drop_repeats(&mut files);
    files
}

fn enveloped(patch: &str) -> Vec<&str> {
    let is_diff = |line: &&str| line.starts_with("+++ ");
    let has_envelope = patch.lines().take_while(|line| !is_diff(line)).any(|line| line.trim().starts_with("*** "));
    patch.lines().filter(|_| has_envelope).filter_map(enveloped_path).collect()
}

fn enveloped_path(line: &str) -> Option<&str> {
    let headers = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];
    headers.iter().find_map(|header| line.trim().strip_prefix(header)).map(str::trim)
}

fn unified(patch: &str, strip: Option<usize>) -> Vec<&str> {
    let mut files = Vec::new();
    let mut lines = patch.lines().peekable();
    while let Some(line) = lines.next() {
        if let Some(old) = line.strip_prefix("--- ")
            && let Some(new) = lines.next_if(|next| next.starts_with("+++ ")).and_then(|next| next.strip_prefix("+++ "))
            && lines.peek().is_none_or(|next| next.starts_with("@@"))
        {
            // Only git renames, and says so in a header. Elsewhere the old name is often just `file.orig`.
            files.extend(path(new, strip).or_else(|| path(old, strip)));
        } else if let Some(names) = line.strip_prefix("diff --git ") {
            let new = names.rfind(" b/").or_else(|| names.rfind(" \"b/")).map(|at| names.split_at(at + 1).1);
            files.extend(new.and_then(|new| path(new, strip)));
        } else if let Some(old) = line.strip_prefix("rename from ") {
            files.push(old.trim_matches('"'));
        }
    }
    files
}

fn path(header: &str, strip: Option<usize>) -> Option<&str> {
    let path = Some(header.split('\t').next()?.trim().trim_matches('"')).filter(|&path| path != "/dev/null")?;
    match strip {
        Some(folders) => path.splitn(folders.saturating_add(1), '/').last(),
        None => Some(path.strip_prefix("a/").or_else(|| path.strip_prefix("b/")).unwrap_or(path)),
    }
}

/// A stretch of a file that a patch changes, with the lines around it.
#[derive(Default)]
pub struct Hunk {
    /// The line that it follows, if it names one.
    pub anchor: Option<String>,
    /// The text before.
    pub old: String,
    /// The text after.
    pub new: String,
}

/// Each file that has a header in a patch, with its hunks. A file that is moved goes by its old name.
pub fn hunks(patch: &str) -> Vec<(&str, Vec<Hunk>)> {
    let (mut files, mut hunk) = (Vec::new(), Hunk::default());
    let mut lines = patch.lines().peekable();
    while let Some(line) = lines.next() {
        let names = line
            .strip_prefix("--- ")
            .and_then(|old| Some((old, lines.next_if(|next| next.starts_with("+++ "))?.strip_prefix("+++ ")?)));
        if names.is_none() && !["*** ", "@@", "diff "].iter().any(|start| line.starts_with(start)) {
            hunk.add(line);
            continue;
        }
        take(&mut hunk).end(&mut files);
        let file = match names {
            Some((old, new)) => path(new, None).or_else(|| path(old, None)),
            None => enveloped_path(line).filter(|_| !line.starts_with("*** Move")),
        };
        files.extend(file.filter(|file| !file.is_empty()).map(|file| (file, Vec::new())));
        hunk.anchor = line.strip_prefix("@@ ").filter(|anchor| !anchor.starts_with('-')).map(str::to_owned);
    }
    hunk.end(&mut files);
    files
}

impl Hunk {
    fn add(&mut self, line: &str) {
        let (sign, text) = line.split_at_checked(1).unwrap_or((" ", ""));
        for (side, own) in [(&mut self.old, "-"), (&mut self.new, "+")] {
            if sign == own || sign == " " {
                side.extend([text, "\n"]);
            }
        }
    }

    fn end(self, files: &mut [(&str, Vec<Self>)]) {
        if let Some((_, hunks)) = files.last_mut().filter(|_| self.old != self.new) {
            hunks.push(self);
        }
    }
}
