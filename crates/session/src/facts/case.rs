//! One file has many spellings where the file system ignores case, as it usually does on macOS and Windows.

use std::fs;
use std::path::{Path, PathBuf};

use checkrein_core::rules::paths;

/// No real path has a part of a pattern more often than this.
const MOST_PLACES: usize = 256;

/// Whether the file system of the project at `root` ignores case.
pub(super) fn is_ignored(root: &Path) -> bool {
    let is_found_in_capitals = || root.to_str().is_some_and(|root| Path::new(&root.to_uppercase()).exists());
    match std::env::consts::OS {
        "windows" => true,
        "macos" => is_found_in_capitals(),
        // A container's or WSL's folder may lie on a disk of those.
        _ => [".GIT", "CHECKREIN.TOML"].iter().any(|name| root.join(name).exists()),
    }
}

/// An absolute `path` as the disk spells it, as far as it exists. The part that is `known` is spelt as that is.
pub(super) fn as_stored(path: &Path, known: &Path) -> PathBuf {
    let mut stored = PathBuf::new();
    let mut known = Some(known.iter());
    for part in path {
        let own = known.as_mut().and_then(Iterator::next).filter(|own| own.eq_ignore_ascii_case(part));
        known.take_if(|_| own.is_none());
        let listed = || {
            let wanted = part.to_str().filter(|_| stored.is_absolute() && stored.join(part).exists())?.to_lowercase();
            let names = fs::read_dir(&stored).ok()?.flatten().map(|entry| entry.file_name());
            names.filter(|name| name.to_string_lossy().to_lowercase() == wanted).max_by_key(|name| name == part)
        };
        let name = own.map(ToOwned::to_owned).or_else(listed).unwrap_or_else(|| part.to_owned());
        stored.push(name);
    }
    stored
}

/// Spells `name` as each of the `patterns` does that names it in another case. The file need not exist.
pub(super) fn respell<'p>(name: &mut String, patterns: impl Iterator<Item = &'p str>) {
    let names = |pattern: &str, name: &str| paths::cover([pattern].into_iter(), name, true);
    for pattern in patterns.map(|pattern| pattern.trim_start_matches('!')) {
        let lower = name.to_ascii_lowercase();
        if names(pattern, name) || !names(&pattern.to_ascii_lowercase(), &lower) {
            continue;
        }
        let (typed, mut places) = (name.clone(), Vec::new());
        let mut pieces: Vec<_> = pattern.split(['/', '*', '?', '{', '}', ',', '[', ']', '\\']).collect();
        pieces.sort_by_key(|piece| piece.len());
        for piece in pieces.into_iter().filter(|piece| !piece.is_empty()) {
            for (at, _) in lower.match_indices(&piece.to_ascii_lowercase()).take(MOST_PLACES) {
                name.replace_range(at..at + piece.len(), piece);
                places.push(at..at + piece.len());
            }
        }
        // What the pattern does not need stays as it was, for the sake of the others.
        for place in places {
            let mut partly = name.clone();
            partly.replace_range(place.clone(), typed.get(place).unwrap_or_default());
            if names(pattern, &partly) {
                *name = partly;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_takes_the_case_of_the_patterns_that_name_it() {
        for (patterns, typed, spelt) in [
            (".env", "Web/.ENV", "Web/.env"),
            ("./checkrein.toml", "Checkrein.toml", "checkrein.toml"),
            ("Makefile", "makefile", "Makefile"),
            ("*.{pem,key}", "Keys/Own.PEM", "Keys/Own.pem"),
            ("secrets/**", "SECRETS/Db.txt", "secrets/Db.txt"),
            (".env* !.env.example", ".ENV.Example", ".env.example"),
            ("~/Library/Caches", "~/library/caches/É", "~/Library/Caches/É"),
            ("src/**", "Source/SRC.rs", "Source/SRC.rs"),
        ] {
            let mut name = typed.to_owned();
            respell(&mut name, patterns.split(' '));
            assert_eq!(name, spelt);
        }
    }
}
