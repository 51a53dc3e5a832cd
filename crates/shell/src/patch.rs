//! The files that a patch changes.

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
    let headers = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];
    let is_diff = |line: &&str| line.starts_with("+++ ");
    let has_envelope = patch.lines().take_while(|line| !is_diff(line)).any(|line| line.trim().starts_with("*** "));
    let lines = patch.lines().map(str::trim).filter(|_| has_envelope);
    lines.filter_map(|line| headers.iter().find_map(|header| line.strip_prefix(header))).map(str::trim).collect()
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
