//! The protected files that a search would list, as in `grep -rl old . | xargs sed -i`.

use std::path::{Path, PathBuf};

use checkrein_core::rules::paths;
use checkrein_shell::{Search, Target};
use fast_glob::glob_match;

use super::disk::Disk;
use super::edits::text_of;
use super::repository::Repository;

/// Those that `patterns` name among the files that `search` would list for `target`, but for any that `is_spared`.
pub(super) fn listed<'p>(
    target: &Target,
    search: &Search,
    disk: &Disk,
    patterns: impl Iterator<Item = &'p str> + Clone,
    is_spared: impl Fn(&Path) -> bool,
) -> Vec<PathBuf> {
    let searched = disk.absolute(Path::new(target.path.strip_suffix("/*").unwrap_or(&target.path)));
    let (folders, given): (Vec<_>, Vec<_>) = disk.expand(&searched).into_iter().partition(|path| path.is_dir());
    let (mut below, mut inner) = (Vec::new(), Vec::new());
    for path in disk.named_in(&folders, patterns.clone()).iter().map(|name| disk.absolute(Path::new(name))) {
        if path.is_dir() { inner.push(path) } else { below.push(path) }
    }
    // A search may also start inside a protected folder.
    let is_named = |path: &Path| paths::cover(patterns.clone(), &disk.name(path), false);
    inner.extend(folders.iter().filter(|folder| is_named(&folder.join("*"))).cloned());
    below.extend(inner.iter().flat_map(|folder| disk.expand(&folder.join("**"))));
    below.retain(|path| {
        let own = folders.iter().find_map(|folder| path.strip_prefix(folder).ok());
        own.is_some_and(|own| is_searched(search, own)) && !path.is_symlink()
    });
    let is_ignored = |path: &Path| search.skips_ignored && Repository::Real.ignores(path);
    let matching = |path: &PathBuf| is_named(path) && holds(search, path) && !is_spared(path);
    // One is enough to refuse the call.
    given
        .into_iter()
        .filter(matching)
        .chain(below.into_iter().filter(matching).find(|path| !is_ignored(path)))
        .collect()
}

/// Whether the search looks at the file with this `path` from where it starts.
fn is_searched(search: &Search, path: &Path) -> bool {
    let parts = || path.iter().map(|part| part.to_string_lossy());
    let fits = |pattern: &String, name: &str| glob_match(pattern.trim_matches('/'), name);
    let is_left_out = |pattern: &String| {
        parts().any(|part| fits(pattern, &part)) || path.ancestors().any(|it| fits(pattern, &it.to_string_lossy()))
    };
    let is_wanted = |pattern| parts().next_back().is_some_and(|name| fits(pattern, &name));
    (search.names.is_empty() || search.names.iter().any(is_wanted))
        && !search.left_out.iter().any(is_left_out)
        && !(search.skips_hidden && parts().any(|part| part.starts_with('.')))
}

fn holds(search: &Search, file: &Path) -> bool {
    let folded = |text: &str| if search.ignores_case { text.to_lowercase() } else { text.to_owned() };
    let Some(text) = text_of(file).map(|text| folded(&text)) else { return false };
    let is_name = |c: char| search.whole_words && (c.is_alphanumeric() || c == '_');
    let stands_alone = |(at, found): (usize, &str)| {
        let around = text.get(..at).zip(text.get(at + found.len()..));
        around.is_some_and(|(before, after)| !before.ends_with(is_name) && !after.starts_with(is_name))
    };
    search.texts.iter().any(|wanted| text.match_indices(&folded(wanted)).any(stands_alone))
}
