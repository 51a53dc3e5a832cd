//! The commands of a shell line, and how far each one's exit status speaks for the project.

use std::path::Path;

use checkrein_core::rules::{Ran, is_test, is_work};
use checkrein_shell::{Command, Reading};

use super::{Disk, text_of};
use crate::Checkout;

/// These change no file of the work tree, though what else they do is not known.
const RECORDERS: [&str; 8] =
    ["git add", "git commit", "git push", "git fetch", "git tag", "git branch", "gh pr create", "checkrein check"];
/// The files that make a folder a project of its own.
const BUILD_FILES: [&str; 12] = [
    "Makefile",
    "justfile",
    "package.json",
    "pyproject.toml",
    "setup.py",
    "Cargo.toml",
    "go.mod",
    "pom.xml",
    "build.gradle",
    "Gemfile",
    "composer.json",
    "mix.exs",
];

/// Each with its wrappers. What only a check that must pass needs is worked out if one `is_asked` for.
pub(super) fn of(reading: &Reading, disk: &Disk, is_waited_for: bool, is_asked: bool) -> Vec<Ran> {
    let edits = reading.order.iter().filter(|(path, _)| is_work(&disk.name(Path::new(path))));
    let edits: Vec<_> = edits.map(|&(_, command)| command).collect();
    let programs = reading.runs.iter().enumerate().filter(|(_, command)| is_asked && may_write(command, disk.root()));
    let writers: Vec<_> = programs.map(|(index, _)| index).chain(edits.iter().copied()).collect();
    let (last_edit, first, last) = (edits.last(), writers.iter().min(), writers.iter().max());
    let has_pipes = reading.runs.iter().any(|command| command.fed_from.is_some());
    let ran = reading.runs.iter().enumerate().flat_map(|(index, command)| {
        let folder = command.folder.as_ref().map_or_else(|| "*".to_owned(), |folder| disk.name(Path::new(folder)));
        let folder = if folder == "." { String::new() } else { folder };
        let ran = Ran {
            words: Vec::new(),
            environment: command.environment.clone(),
            input: command.input.clone(),
            place: if has_pipes || command.layers().nth(1).is_some() { index + 1 } else { 0 },
            fed_from: command.fed_from.map(|first| first + 1),
            proven: command.proven && is_waited_for && last_edit.is_none_or(|last| index >= *last),
            is_apart: is_asked && !folder.is_empty() && is_apart(disk.root(), &folder),
            is_preceded: is_asked && first.is_some_and(|first| *first < index),
            is_followed: is_asked && last.is_some_and(|last| *last > index),
            folder,
        };
        command.layers().map(move |words| Ran { words: words.to_vec(), ..ran.clone() })
    });
    ran.collect()
}

fn may_write(command: &Command, root: &Path) -> bool {
    let runs_a_hook =
        || command.matches("git commit") && Checkout::holding(root).is_some_and(|it| has_commit_hook(&it));
    command.opaque
        && (!RECORDERS.iter().any(|recorder| command.matches(recorder)) || runs_a_hook())
        && !command.layers().any(|words| is_test(words) || checkrein_shell::is_idle(words))
}

/// Such a hook often formats the files.
fn has_commit_hook(checkout: &Checkout) -> bool {
    let settings = text_of(&checkout.common_dir.join("config")).unwrap_or_default();
    checkout.common_dir.join("hooks/pre-commit").exists() || settings.to_lowercase().contains("hookspath")
}

fn is_apart(root: &Path, folder: &str) -> bool {
    let folders = || Path::new(folder).ancestors().filter(|folder| !folder.as_os_str().is_empty());
    let shared =
        |file: &&str| root.join(file).exists() && folders().any(|folder| root.join(folder).join(file).exists());
    BUILD_FILES.iter().any(shared)
}
