//! Small things that rules do with text.

use std::ops::Range;
use std::path::Path;
use std::{fs, io};

use checkrein_core::{one_line, redacted};
pub(crate) use checkrein_hosts::schema::listed;

const MAX_MIB: u64 = 4;
/// A notebook holds its pictures too.
const MAX_NOTEBOOK_MIB: u64 = 64;

pub(crate) fn is_notebook(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "ipynb")
}

/// The text of a regular file of a sane size.
pub(crate) fn read(path: &Path) -> io::Result<String> {
    let most = if is_notebook(path) { MAX_NOTEBOOK_MIB } else { MAX_MIB };
    match fs::metadata(path)? {
        found if !found.is_file() => Err(io::Error::other("it is not a regular file")),
        found if found.len() > most << 20 => Err(io::Error::other(format!("it is larger than {most} MiB"))),
        _ => String::from_utf8(fs::read(path)?).map_err(|_| io::Error::other("it is not UTF-8 text; save it as UTF-8")),
    }
}

/// The YAML between a `---` on the first line and the next, and where the rest starts.
pub(crate) fn frontmatter(text: &str) -> Option<(Range<usize>, usize)> {
    let mut lines = lines(text);
    let (_, first) = lines.next().filter(|(_, line)| line.trim_end() == "---")?;
    let (end, last) = lines.find(|(_, line)| line.starts_with("---"))?;
    Some((first.len()..end, end + last.len()))
}

/// Each line, with its ending, and the byte that it starts at.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |at, line| Some((std::mem::replace(at, *at + line.len()), line)))
}

/// A user's words in backticks, cut short and without any secret.
pub(crate) fn quoted(words: &str) -> String {
    let words = redacted(words);
    let shown = words.get(..words.floor_char_boundary(60)).unwrap_or_default();
    format!("`{}{}`", one_line(shown, usize::MAX), if shown.len() < words.len() { "…" } else { "" })
}

/// A name without the letter case and the punctuation that people get wrong.
pub(crate) fn folded(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The name that `written` is a slip for, if any.
pub(crate) fn nearest<'a>(written: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let written = folded(written);
    let slips = [4, 9].iter().filter(|length| written.len() >= **length).count();
    let candidates = names.into_iter().map(|name| (folded(name), name));
    let close = candidates.filter(|(name, _)| name.len().abs_diff(written.len()) <= slips);
    let (distance, name) = close.map(|(folded, name)| (strsim::osa_distance(&folded, &written), name)).min()?;
    (distance <= slips).then_some(name)
}

/// The place of a part that was cut from `whole`.
pub(crate) fn span_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr().saturating_sub(whole.as_ptr().addr());
    start..start + part.len()
}
