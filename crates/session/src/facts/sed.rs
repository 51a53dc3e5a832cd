//! A plain `sed` script as edits. Its patterns are taken as text, which most are.

use super::edits::Edit;

/// The edits of the commands that substitute, append or insert.
pub(super) fn edits(script: &str) -> Vec<Edit> {
    let mut rest = Some(script);
    std::iter::from_fn(|| first_edit(rest.take()?, &mut rest)).collect()
}

/// The edit of a script's first command. The commands after it go to `others`.
fn first_edit<'s>(script: &'s str, others: &mut Option<&'s str>) -> Option<Edit> {
    let (address, command) = match script.trim_start().strip_prefix('/').and_then(|rest| until(rest, '/')) {
        Some((pattern, command)) => (Some(text(pattern.trim_start_matches('^').trim_end_matches('$'))), command),
        None => (None, script.trim_start_matches(|c: char| c.is_ascii_digit() || ",$ ".contains(c))),
    };
    if let Some(Substitution { old, new, flags, rest }) = Substitution::read(command.trim_start()) {
        let old = text(old.trim_start_matches('^').trim_end_matches('$'));
        let new = text(&new.replace("\\&", "\0").replace('&', &old)).replace('\0', "&");
        *others = rest;
        return Some(Edit::Replace { old, new, everywhere: flags.contains('g') });
    }
    let Some((verb @ ("a" | "i" | "c"), added)) = command.trim_start().split_at_checked(1) else { return None };
    let added = text(added.trim_start_matches([' ', '\\', '\n']));
    let line = script.split(|c: char| !c.is_ascii_digit()).next().and_then(|line| line.parse::<usize>().ok());
    Some(match address {
        Some(marked) => Edit::Beside { marked, text: added, is_after: verb == "a" },
        None => Edit::Insert(added, line.map(|line| line.saturating_sub(usize::from(verb != "a")))),
    })
}

/// Whether `script` is sure to leave `text` as it is: it only substitutes, for plain words that are not there.
pub(super) fn spares(script: &str, text: &str) -> bool {
    let mut rest = Some(script);
    while let Some(script) = rest {
        let Some(substitution) = Substitution::read(script.trim()) else { return false };
        let is_plain = !substitution.old.contains(['\\', '*', '+', '?', '|', '(', '[', '{'])
            && ["", "g"].contains(&substitution.flags);
        if !is_plain || substitution.old.split(['.', '^', '$']).all(|piece| text.contains(piece)) {
            return false;
        }
        rest = substitution.rest;
    }
    true
}

struct Substitution<'s> {
    old: &'s str,
    new: &'s str,
    flags: &'s str,
    /// The commands after it.
    rest: Option<&'s str>,
}

impl<'s> Substitution<'s> {
    fn read(command: &'s str) -> Option<Self> {
        let mut characters = command.strip_prefix('s')?.chars();
        let mark = characters.next()?;
        let (old, rest) = until(characters.as_str(), mark)?;
        let (new, rest) = until(rest, mark)?;
        let (flags, rest) = rest.split_once([';', '\n']).unwrap_or((rest, ""));
        Some(Self { old, new, flags: flags.trim(), rest: Some(rest).filter(|rest| !rest.trim().is_empty()) })
    }
}

/// What stands before and after the first `mark` that is not escaped.
fn until(text: &str, mark: char) -> Option<(&str, &str)> {
    let mut is_escaped = false;
    text.split_once(|c| {
        let is_mark = c == mark && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        is_mark
    })
}

fn text(escaped: &str) -> String {
    escaped.replace("\\n", "\n").replace("\\t", "\t").replace('\\', "")
}
