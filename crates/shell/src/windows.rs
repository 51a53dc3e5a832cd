//! The ways to spell a path on Windows.

use std::path::Path;

use crate::marks::ANY;

/// Whether `cwd` is a folder of Windows. A recorded one may be, on any system.
pub fn has_folder(cwd: &Path) -> bool {
    cwd.to_str().is_some_and(|cwd| has_drive(cwd) || cwd.starts_with(r"\\"))
}

pub fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':'] | [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

/// `path` with slashes, and its drive as `C:`. Git Bash calls that `/c`, a URL `/c:`, and the system `\\?\C:`.
pub fn plain(path: &str) -> String {
    let path = path.replace('\\', "/").replace(&format!("//{ANY}/"), "//?/");
    if path.eq_ignore_ascii_case("nul") {
        return "/dev/null".to_owned();
    }
    let mounted = ["//?/", "//./", "/cygdrive/", "/mnt/", "/"].into_iter().find_map(|start| path.strip_prefix(start));
    let (first, rest) = mounted
        .map(|rest| rest.split_once('/').unwrap_or((rest, "")))
        .unwrap_or_else(|| path.split_once('/').filter(|_| has_drive(&path)).unwrap_or_default());
    match first.strip_suffix(':').unwrap_or(first).as_bytes() {
        [letter] if letter.is_ascii_alphabetic() => format!("{}:/{rest}", char::from(letter.to_ascii_uppercase())),
        _ => path,
    }
}
