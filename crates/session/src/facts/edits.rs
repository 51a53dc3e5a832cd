//! Edits, and the text that they would leave in a file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// A larger file is taken to be empty, so all that a call writes to it counts as added.
const MOST_BYTES: u64 = 8 << 20;

/// How much text the edits of one file may search and write, all told. The rest are taken apart from the file.
const MOST_WORK: usize = 32 << 20;

/// What a call does to the text of one file.
pub(super) struct Change {
    pub path: PathBuf,
    pub edits: Vec<Edit>,
}

pub(super) enum Edit {
    /// The file becomes this.
    Whole(String),
    /// This goes after so many lines, or at the end.
    Insert(String, Option<usize>),
    /// This goes before or after the first line that has `marked` in it.
    Beside { marked: String, text: String, is_after: bool },
    /// `old` becomes `new`: where it first stands, or `everywhere`.
    Replace { old: String, new: String, everywhere: bool },
}

impl Edit {
    /// About how many bytes it searches and writes in `text`.
    fn work_on(&self, text: &str) -> usize {
        match self {
            Self::Replace { old, new, everywhere: true } if !old.is_empty() => {
                text.matches(old).count().saturating_mul(new.len()).saturating_add(text.len())
            }
            _ => text.len(),
        }
    }
}

/// The text of a file; none if it has none to read.
pub(crate) fn text_of(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|kind| kind.is_file() && kind.len() <= MOST_BYTES)?;
    Some(as_text(&std::fs::read(path).ok()?))
}

pub(crate) fn as_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

/// The lines that `after` has more of than `before`.
pub(super) fn added_between(before: &str, after: &str) -> String {
    let mut known: HashMap<&str, usize> = HashMap::new();
    before.lines().for_each(|line| *known.entry(line.trim()).or_default() += 1);
    let is_new =
        |line: &&str| known.get_mut(line.trim()).filter(|count| **count > 0).map(|count| *count -= 1).is_none();
    after.lines().filter(is_new).collect::<Vec<_>>().join("\n")
}

impl Change {
    /// The file's text before and after. Of a file that does not hold the old text, only the edits themselves are known.
    pub fn before_and_after(&self) -> (String, String) {
        let mut before = text_of(&self.path).unwrap_or_default();
        let mut after = before.clone();
        let mut work = 0_usize;
        for edit in &self.edits {
            if work <= MOST_WORK {
                work = work.saturating_add(edit.work_on(&after));
            }
            let is_apart = work > MOST_WORK;
            match edit {
                Edit::Whole(text) => after.clone_from(text),
                Edit::Insert(text, _) | Edit::Beside { text, .. } if is_apart => after.extend(["\n", text]),
                Edit::Insert(text, line) => insert(&mut after, text, *line),
                Edit::Beside { marked, text, is_after } => {
                    let line = after.lines().position(|line| line.contains(marked));
                    insert(&mut after, text, line.map(|line| line + usize::from(*is_after)));
                }
                Edit::Replace { old, new, everywhere } if !is_apart && !old.is_empty() && after.contains(old) => {
                    after = after.replacen(old, new, if *everywhere { usize::MAX } else { 1 });
                }
                Edit::Replace { old, new, .. } => match (!is_apart).then(|| loosely(&after, old)).flatten() {
                    Some(found) => after.replace_range(found, &format!("{}\n", new.trim_end())),
                    None => {
                        before.extend(["\n", old]);
                        after.extend(["\n", new]);
                    }
                },
            }
        }
        (before, after)
    }

    /// The lines that the file would have more of than it has.
    pub fn added_lines(&self) -> String {
        let (before, after) = self.before_and_after();
        added_between(&before, &after)
    }
}

/// Puts `lines` into `text` after so many of its own, or at its end.
fn insert(text: &mut String, lines: &str, after: Option<usize>) {
    let at = text.split_inclusive('\n').take(after.unwrap_or(usize::MAX)).map(str::len).sum();
    let gap = if at == text.len() && !text.is_empty() && !text.ends_with('\n') { "\n" } else { "" };
    text.insert_str(at, &format!("{gap}{}\n", lines.trim_end_matches('\n')));
}

/// Where the lines of `old` stand in `text`, whatever their indentation, as some hosts' edit tools allow.
fn loosely(text: &str, old: &str) -> Option<std::ops::Range<usize>> {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let wanted: Vec<_> = old.trim().lines().map(str::trim).collect();
    let first = lines
        .windows(wanted.len().max(1))
        .position(|run| run.iter().map(|line| line.trim()).eq(wanted.iter().copied()))?;
    let end_of = |count: usize| lines.iter().take(count).map(|line| line.len()).sum();
    Some(end_of(first)..end_of(first + wanted.len()))
}
