//! `find`: the files that it selects, and what it does with them.

use super::Call;
use crate::args::among;
use crate::marks::{self, STAR, UNKNOWN};
use crate::shell::Shell;
use crate::target::Extent;
use crate::walk::Context;

pub fn effects(shell: &mut Shell, call: &Call<'_>) -> Option<bool> {
    if call.program != "find" {
        return None;
    }
    let found = found(shell, call.words);
    let mut words = call.words.iter();
    while let Some(word) = words.next() {
        shell.spend(found.len())?;
        match word.as_str() {
            "-delete" => shell.writes_all(found.iter().map(String::as_str), Extent::File),
            "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                shell.writes_all(words.next().map(String::as_str), Extent::File)
            }
            action if runs_command(action) => {
                let command: Vec<_> = words.by_ref().take_while(|word| !ends_command(word)).cloned().collect();
                for path in &found {
                    shell.run_with(&command, "{}", path, Context { stdin: None, ..call.context.proven_if(false) });
                }
            }
            _ => {}
        }
    }
    Some(true)
}

fn runs_command(action: &str) -> bool {
    matches!(action, "-exec" | "-execdir" | "-ok" | "-okdir")
}

fn ends_command(word: &str) -> bool {
    matches!(word, ";" | "+")
}

/// Patterns that cover what `find` would select.
pub fn found(shell: &mut Shell, words: &[String]) -> Vec<String> {
    let mut words = words.iter().map(String::as_str).skip_while(|word| among(word, "-H -L -P")).peekable();
    let mut roots: Vec<_> = std::iter::from_fn(|| words.next_if(|word| !word.starts_with(['-', '(', '!']))).collect();
    if roots.is_empty() {
        roots.push(".");
    }
    let (mut names, mut paths) = (Vec::new(), Vec::new());
    let (mut negated, mut shallow, mut narrowed) = (false, false, false);
    while let Some(word) = words.next() {
        match word {
            "-name" | "-iname" if !negated => names.extend(words.next()),
            "-path" | "-ipath" | "-wholename" if !negated => paths.extend(words.next()),
            "-maxdepth" => shallow = words.next() == Some("1"),
            "-prune" => (names, paths) = (Vec::new(), Vec::new()),
            "-name" | "-iname" | "-path" | "-regex" | "-iregex" | "-empty" | "-size" | "-newer" | "-mtime"
            | "-mmin" | "-atime" | "-ctime" | "-perm" | "-user" | "-xtype" | "-lname" => narrowed = true,
            action if runs_command(action) => drop(words.find(|word| ends_command(word))),
            _ => {}
        }
        negated = matches!(word, "!" | "-not");
    }
    let mut found = Vec::new();
    if names.is_empty() && !paths.is_empty() {
        // The `*` of `-path` also matches slashes.
        let pattern = |path: &&str| {
            path.strip_prefix("*/").map_or_else(|| marks::pattern(path), |rest| marks::anywhere(".", rest))
        };
        found.extend(paths.iter().map(pattern));
        return found;
    }
    for root in roots {
        if shell.spend(names.iter().map(|name| root.len() + name.len()).sum()).is_none() {
            break;
        }
        match (names.is_empty(), shallow) {
            (true, _) if narrowed => found.push(format!("{root}/{UNKNOWN}")),
            (true, true) => found.push(format!("{root}/{STAR}")),
            (true, false) => found.push(marks::anywhere(root, "*")),
            (false, true) => found.extend(names.iter().map(|name| format!("{root}/{}", marks::pattern(name)))),
            (false, false) => found.extend(names.iter().map(|name| marks::anywhere(root, name))),
        }
    }
    found
}
