//! The changes to generated files that are no edits by hand.

use std::path::{Path, PathBuf};

use checkrein_core::rules::{Rule, Touched, paths};
use checkrein_shell::{Command, Reading, Target, is_idle, is_instance};

use super::scripts::Script;
use super::{Disk, may_write};
use crate::git;

const CLEARERS: [&str; 5] = ["rm", "rmdir", "rimraf", "mkdir", "git clean"];
/// These settle a conflict with what is in a commit.
pub(crate) const SIDE_TAKERS: [&str; 3] = ["git checkout", "git restore", "git rm"];

/// If the line only clears `target` away, those of the rules' `except_by` commands that it then runs.
pub(super) fn remakers(rules: &[Rule], reading: &Reading, target: &Target, disk: &Disk) -> Option<Vec<String>> {
    let writers = || reading.order.iter().filter(|(path, _)| *path == target.path).map(|&(_, index)| index);
    let clears = |command: &Command| CLEARERS.iter().any(|it| command.matches(it));
    let is_cleared = || {
        writers().filter_map(|index| reading.runs.get(index)).all(clears) || (target.removed && writers().count() == 1)
    };
    if !(rules.iter().any(Rule::is_on_generated_files) && is_cleared()) {
        return None;
    }
    let follows = |generator: &&str| {
        let mut later = reading.runs.iter().skip(writers().max().map_or(usize::MAX, |last| last + 1));
        let runs_it = |script: Script| script.words().iter().any(|words| is_instance(words, generator));
        let is_it = |it: &Command| match *generator {
            "*" => may_write(it, disk.root()),
            _ => it.matches(generator) || Script::of(it, disk).is_some_and(runs_it),
        };
        later.any(|command| is_it(command) && !command.layers().any(is_idle))
    };
    Some(rules.iter().flat_map(Rule::generators).filter(follows).map(str::to_owned).collect())
}

/// Whether a `line` runs all that the recipe of one of a rule's generators does, as `make gen` for a script `make gen`.
pub(crate) fn follows_the_recipe(line: &str, rule: &Rule, root: &Path) -> bool {
    let (disk, home) = (Disk::new(root), root.join(&rule.package));
    let commands = checkrein_shell::read(line, &home).runs;
    let inner = commands.iter().filter_map(|command| Script::of(command, &disk)).flat_map(|script| script.words());
    let all: Vec<_> = commands.iter().map(|command| command.words.clone()).chain(inner).collect();
    let is_followed = |script: Script| {
        let mut steps = script.steps.iter().filter(|step| step.is_direct && !step.is_target).peekable();
        steps.peek().is_some() && steps.all(|step| all.contains(&step.command.words))
    };
    let mut generators = rule.generators().flat_map(|generator| checkrein_shell::read(generator, &home).runs);
    generators.any(|generator| Script::of(&generator, &disk).is_some_and(is_followed))
}

/// Frees the generated files that a line only clears away, if git ignores them, and those whose conflict git settles.
/// Git is asked only if the line changes a generated file, and only in a repository that `is_real`.
pub(super) fn excuse(writes: &mut [Touched], rules: &[Rule], reading: &Reading, disk: &Disk, is_real: bool) {
    let is_generated = |path: &str, tree| {
        rules.iter().any(|rule| rule.is_on_generated_files() && paths::cover(rule.check.paths(), path, tree))
    };
    let takes_a_side = |command: &Command| SIDE_TAKERS.iter().any(|it| command.matches(it));
    let is_by_git = || {
        let is_other = |(path, index): &(String, usize)| {
            !reading.runs.get(*index).is_some_and(takes_a_side) && is_generated(&disk.name(Path::new(path)), true)
        };
        reading.runs.iter().any(takes_a_side) && !reading.order.iter().any(is_other)
    };
    let (mut cleared, mut others) = (Vec::new(), Vec::new());
    for file in writes {
        if is_real && !file.path.contains('*') && is_generated(&file.path, file.tree) {
            if file.remade_by.is_some() { cleared.push(file) } else { others.push(file) }
        }
    }
    let kept = listed(&cleared, &["--cached", "--others", "--exclude-standard"], disk);
    let unmerged = (!others.is_empty() && is_by_git()).then(|| listed(&others, &["--unmerged"], disk)).flatten();
    let holds = |file: &Touched, all: &[PathBuf]| all.iter().any(|path| path.starts_with(&file.path));
    cleared.retain(|file| kept.as_ref().is_some_and(|kept| !holds(file, kept)));
    others.retain(|file| unmerged.as_ref().is_some_and(|unmerged| holds(file, unmerged)));
    for file in cleared.into_iter().chain(others) {
        file.remade_by = Some(rules.iter().flat_map(Rule::generators).map(str::to_owned).collect());
    }
}

/// What `git ls-files` finds at or under these `files`.
fn listed(files: &[&mut Touched], options: &[&str], disk: &Disk) -> Option<Vec<PathBuf>> {
    let mut args = [&["ls-files", "-z"], options, &["--"]].concat();
    // A long list would not fit on a command line.
    args.extend(files.iter().filter(|_| files.len() <= 100).map(|file| file.path.as_str()));
    let is_inside = !files.is_empty() && !files.iter().any(|file| paths::is_outside(&file.path));
    let all = is_inside.then(|| git::ask(disk.root(), &args))??;
    Some(all.split_terminator('\0').map(|entry| entry.split_once('\t').map_or(entry, |it| it.1).into()).collect())
}
