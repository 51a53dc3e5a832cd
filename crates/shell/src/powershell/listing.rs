//! The files that `Get-ChildItem` lists, or that `-Include` and `-Filter` pick out, as patterns.

use super::binding::Bound;
use crate::marks::{self, STAR, UNKNOWN, is_wild};
use crate::target::{base_name, has_extension};

/// What is listed of `paths`.
pub fn listed(bound: &Bound, paths: &[String]) -> Vec<String> {
    let (names, is_deep) = (bound.values("Filter Include"), bound.has("Recurse") || bound.has("Depth"));
    let is_narrowed = bound.has("Exclude") || bound.has("Depth") || (bound.has("Directory") && names.is_empty());
    let mut found = Vec::new();
    for path in paths {
        let last = base_name(path);
        let (folder, own) = match path.strip_suffix(last).filter(|_| last.contains(is_wild) || has_extension(last)) {
            Some(folder) if names.is_empty() || last.contains(is_wild) => {
                (if folder.is_empty() { "." } else { folder }, last)
            }
            _ => (path.as_str(), "*"),
        };
        let names = if names.is_empty() { vec![own] } else { names.iter().map(String::as_str).collect() };
        found.extend(names.into_iter().map(|name| {
            let shallow = || format!("{}/{}", folder.trim_end_matches('/'), marks::pattern(name));
            if is_deep { marks::anywhere(folder, name) } else { shallow() }
        }));
    }
    if is_narrowed { some_of(&found) } else { found }
}

/// Some of the files, and it is not known which.
pub fn some_of(patterns: &[String]) -> Vec<String> {
    let some = |pattern: &String| match pattern.split_once(STAR) {
        Some((start, _)) => format!("{start}{UNKNOWN}"),
        None => pattern.clone(),
    };
    patterns.iter().map(some).collect()
}
