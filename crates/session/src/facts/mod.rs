//! Gathers what the rules need to know of a call from its arguments and from the disk. It judges nothing.

mod case;
mod changes;
mod commands;
mod deletions;
mod dependencies;
mod disk;
mod edits;
pub(crate) mod generated;
mod losses;
mod machine;
mod manifests;
mod pushes;
pub(crate) mod recipes;
mod repository;
pub(crate) mod revision;
pub(crate) mod scope;
pub(crate) mod scripts;
mod searches;
mod sed;
pub(crate) mod subprojects;
mod tools;
mod workspaces;
mod worktrees;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use checkrein_core::rules::{Added, Facts, Given, Need, Rule, Touched, paths};
use checkrein_core::{Call, Effect, Happening};
use checkrein_shell::{Reading, Target};

pub(crate) use self::commands::may_write;
pub use self::disk::plain;
pub(crate) use self::disk::{Disk, is_generated, located};
use self::edits::Change;
pub(crate) use self::edits::{as_text, text_of};
use self::losses::Losses;
pub(crate) use self::machine::ThisMachine;
pub(crate) use self::repository::Repository;
use self::scripts::Script;
use crate::{Checkout, Request};

/// Tools put these among a project's own files. They are no part of the folder that they are in.
const CACHES: [&str; 5] = ["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".DS_Store"];

/// These remove or replace a name, which leaves alone what it is a link to.
const REMOVERS: [&str; 4] = ["rm", "unlink", "mv", "ln"];
/// These change who may enter a folder, and so count for a pattern that names all that is in it.
const GATEKEEPERS: [&str; 3] = ["chmod", "chown", "chgrp"];

/// On a line that writes more files than this, every copy counts as a read.
const MOST_COPIES: usize = 64;

/// A call's shell line, and what it would do.
pub(crate) type ShellLine<'a> = (&'a str, &'a Reading);

fn needs(rules: &[Rule], need: Need) -> bool {
    rules.iter().any(|rule| rule.check.needs(need))
}

/// A `reading` with what the recipes of its commands delete and ask of git, if `rules` would know.
fn with_recipes<'r>(reading: &'r Reading, rules: &[Rule], disk: &Disk) -> Cow<'r, Reading> {
    let commands = reading.runs.iter().filter(|_| needs(rules, Need::Losses) || needs(rules, Need::Pushes));
    commands.filter_map(|command| Script::of_recipes(command, disk)).fold(Cow::Borrowed(reading), |mut all, script| {
        all.to_mut().git.extend(script.git);
        all.to_mut().writes.extend(script.removed);
        all
    })
}

/// What `rules` need to know of a call that is made in the folder `cwd` of a `project`.
pub(crate) fn gather(
    rules: &[Rule],
    request: &Request,
    call: &Call,
    line: Option<ShellLine>,
    project: &Disk,
    cwd: &Path,
    repository: Repository,
) -> Facts {
    let (root, disk) = (project.root(), project.at(cwd));
    let reading = line.map(|(_, reading)| reading);
    let is_wanted = call.effect == Effect::Write || needs(rules, Need::Reads);
    let named = if line.is_none() && is_wanted { tools::files(request, call, cwd) } else { tools::Files::default() };
    let (reads, writes) = reading.map_or((&named.reads, &named.writes), |reading| (&reading.reads, &reading.writes));
    let mut facts = Facts::default();
    let patterns =
        || rules.iter().filter(|rule| rule.check.needs(Need::NamedFiles)).flat_map(|rule| rule.check.paths());
    let mut folders = BTreeMap::<_, Vec<PathBuf>>::new();
    let deep = reading.map(|reading| with_recipes(reading, rules, &disk));
    let losses =
        deep.as_ref().map(|it| Losses::of(it, &disk, repository, needs(rules, Need::Losses))).unwrap_or_default();
    // Where git can tell what it would change, that stands for the paths that it is given.
    let is_told = |target: &Target| {
        let path = || disk.absolute(Path::new(&target.path));
        target.by_git && repository == Repository::Real && !losses.is_partial && Checkout::holding(&path()).is_some()
    };
    let remakers = |target| generated::remakers(rules, reading?, target, &disk);
    let (removed, gated) = (given_to(&REMOVERS, reading), given_to(&GATEKEEPERS, reading));
    for target in writes.iter().filter(|it| !is_told(it) || losses.discards(Path::new(&it.path))) {
        if let Some((search, reading)) = target.search.as_deref().zip(reading) {
            let swept = |path: &Path| changes::only_sweeps(reading, target, path);
            let listed = searches::listed(target, search, &disk, patterns(), swept).into_iter();
            facts.writes.extend(listed.map(|path| Touched::file(disk.name(&path))));
            // Of a folder that was picked out, some file is taken to change.
            if Path::new(&target.path).parent().is_none_or(|it| !it.is_dir() || disk.root().starts_with(it)) {
                continue;
            }
        }
        let may_be_link = || target.glob || Path::new(&target.path).is_symlink();
        let is_among = |names: &BTreeSet<_>| names.contains(name_of(&target.path));
        // To remove a linked worktree is not to change its copies of the project's files.
        let whole = disk.absolute(Path::new(&target.path));
        let is_dropped = is_among(&removed) || reading.is_some_and(drops_a_worktree);
        let disk = disk.at(whole.parent().filter(|_| is_dropped && whole != root).unwrap_or(&whole));
        let mut touched = disk.touched(target, !(is_among(&removed) && may_be_link()));
        let remade_by = remakers(target);
        for file in &mut touched {
            file.remade_by.clone_from(&remade_by);
            let path = disk.absolute(Path::new(&file.path));
            file.swept = reading.is_some_and(|reading| changes::only_sweeps(reading, target, &path));
            match target.source.as_deref().and_then(|source| disk.copied(source, target, &path)) {
                Some(names) => {
                    let is_named = |name: &String| {
                        target.vague || patterns().any(|pattern| paths::cover([pattern].into_iter(), name, false))
                    };
                    facts.writes.extend(names.into_iter().filter(is_named).map(Touched::file));
                }
                None if file.tree => {
                    folders.entry((disk.root().to_owned(), remade_by.clone())).or_default().push(path.clone())
                }
                None => {}
            }
            file.tree |= !file.exists && !target.glob && is_among(&gated) && path.is_dir();
        }
        facts.writes.extend(touched);
    }
    let remade_by = writes.iter().rfind(|target| target.by_git).and_then(remakers);
    facts.writes.extend(losses.touched(rules, &disk, writes.iter().any(is_told), remade_by.as_deref()));
    for folder in losses.swept.iter().filter(|path| path.is_dir()) {
        let tree = disk.at(folder.parent().unwrap_or(folder)).root().to_owned();
        folders.entry((tree, remade_by.clone())).or_default().push(folder.clone());
    }
    for ((tree, remade_by), folders) in folders {
        let names = disk.at(&tree).named_in(&folders, patterns()).into_iter();
        facts.writes.extend(names.map(|name| Touched { remade_by: remade_by.clone(), ..Touched::file(name) }));
    }
    let is_cache = |name: &str| CACHES.contains(&name) && !patterns().any(|pattern| pattern.contains(name));
    facts.writes.retain(|file| paths::is_outside(&file.path) || !file.path.split('/').any(is_cache));
    if rules.iter().any(|rule| !rule.package.is_empty()) {
        facts.folder = Some(disk.name(cwd)).filter(|folder| folder != ".").unwrap_or_default();
    }
    if needs(rules, Need::Reads) {
        // To name a folder is not to read what is in it.
        let is_read = |file: &Touched| file.tree || file.exists || !disk.absolute(Path::new(&file.path)).is_dir();
        let shown = reads.iter().filter(|target| !(target.copied && stays_private(target, writes, rules, &disk)));
        let files = shown.flat_map(|target| disk.touched(target, true));
        facts.reads = Some(files.filter(is_read).map(|file| file.path).collect());
    }
    if let Some((line, reading)) = line {
        generated::excuse(&mut facts.writes, rules, reading, &disk, repository == Repository::Real);
        facts.commands = commands::of(reading, &disk, !request.is_in_background(), rules);
        (facts.reads_astray, facts.removes_astray) = (reading.reads_astray, reading.removes_astray);
        facts.unreadable = reading.unreadable.as_ref().map(|_| line.to_owned());
        add_git(&mut facts, rules, deep.as_deref().unwrap_or(reading), &losses, &disk, repository);
        if needs(rules, Need::Deletions) {
            facts.deleted = Some(deletions::beyond_work(&reading.writes, &disk));
        }
    }
    let changes = || {
        reading
            .map_or_else(|| changes::of_tool(request, &named.writes, cwd), |reading| changes::of_shell(reading, &disk))
    };
    if needs(rules, Need::Dependencies) {
        let installs = reading.map(|reading| dependencies::installed(reading, &disk, cwd)).unwrap_or_default();
        let assigned = reading.map(|reading| dependencies::assigned(reading, &disk)).unwrap_or_default();
        let all = [installs, assigned, dependencies::declared(&changes(), &disk)].concat();
        facts.dependencies = Some(dependencies::new_among(all, Vec::new()));
    }
    if needs(rules, Need::Added) {
        let added = |change: &Change| Added { path: disk.name(&change.path), text: change.added_lines() };
        facts.added = Some(changes().iter().map(added).filter(|added| !added.text.is_empty()).collect());
    }
    if !facts.writes.is_empty() {
        facts.scope =
            scope::of(rules, disk.root(), |package| facts.writes.iter().any(|it| paths::holds(package, &it.path)));
    }
    respell(&mut facts, rules, &disk);
    facts.partial = disk.gave_up();
    facts
}

fn respell(facts: &mut Facts, rules: &[Rule], disk: &Disk) {
    let written = facts.writes.iter_mut().map(|file| &mut file.path);
    let added = facts.added.iter_mut().flatten().map(|added| &mut added.path);
    let names = written.chain(added).chain(facts.reads.iter_mut().chain(&mut facts.deleted).flatten());
    for name in names.filter(|_| disk.ignores_case()) {
        // Settings and rules are guarded in every folder.
        let own = [checkrein_policy::FILE_NAME, "agent-rules*.md"];
        case::respell(name, own.into_iter().chain(rules.iter().flat_map(|rule| rule.check.paths())));
    }
}

/// Whether each copy of `source` is kept from reading by all the rules that it is, as when `.env` goes to a worktree.
fn stays_private(source: &Target, writes: &[Target], rules: &[Rule], disk: &Disk) -> bool {
    let guards = |target: &Target| -> Vec<bool> {
        let names = disk.touched(target, true);
        let covers = |rule: &Rule| names.iter().all(|file| paths::cover(rule.check.paths(), &file.path, false));
        rules.iter().filter(|rule| rule.check.needs(Need::Reads)).map(covers).collect()
    };
    let copies = || writes.iter().filter(|copy| copy.source.as_ref().is_some_and(|from| from.path == source.path));
    let is_simple = !source.glob && !source.tree && writes.len() <= MOST_COPIES && copies().next().is_some();
    is_simple && Some(guards(source)).is_some_and(|own| own.contains(&true) && copies().all(|copy| guards(copy) == own))
}

/// Adds what depends on the repository's state. Git is asked only about a line that pushes or discards.
fn add_git(facts: &mut Facts, rules: &[Rule], reading: &Reading, losses: &Losses, disk: &Disk, repository: Repository) {
    if needs(rules, Need::Pushes) {
        facts.pushes = Some(pushes::of(&reading.git, disk, repository));
    }
    if needs(rules, Need::Losses) {
        let stash = losses.loses_stash.then(|| "the stash".to_owned());
        let names = losses.lost.iter().map(|path| disk.name(path));
        facts.lost = Some(names.filter(|name| !deletions::is_temporary(name, disk)).chain(stash).collect());
        facts.may_lose_more = losses.is_partial;
    }
}

/// What the rules on the run's state that are `due` need to know of the project at `root`.
pub(crate) fn given(due: &[&Rule], what: &Happening, root: &Path) -> Given {
    let needing = |need| due.iter().filter(move |rule| rule.check.needs(need));
    let age = |file: &str| Some(root.join(file).metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default());
    let files = needing(Need::Age).filter_map(|rule| rule.check.paths().next());
    let at_finish = due.iter().copied().filter(|_| matches!(what, Happening::Finished(_)));
    Given {
        ages: files.map(|file| (file.to_owned(), age(file))).collect(),
        dead_pointers: needing(Need::Pointers)
            .next()
            .map(|rule| checkrein_pointers::dead_at(&root.join(&rule.package))),
        scope: scope::of(at_finish, root, |_| true),
        ..Given::default()
    }
}

/// The names of the files that the line hands to one of `programs`. To a remover, `link/` is not the link itself.
fn given_to<'r>(programs: &[&str], reading: Option<&'r Reading>) -> BTreeSet<&'r OsStr> {
    let commands = reading.iter().flat_map(|reading| &reading.runs).filter_map(|command| command.words.split_first());
    let words = commands.filter(|(program, _)| programs.contains(&program.as_str())).flat_map(|(_, words)| words);
    words.filter(|word| !(programs == REMOVERS && word.ends_with('/'))).map(|word| name_of(word)).collect()
}

fn drops_a_worktree(reading: &Reading) -> bool {
    reading.runs.iter().any(|command| command.words.windows(2).any(|words| words == ["worktree", "remove"]))
}

fn name_of(path: &str) -> &OsStr {
    Path::new(path).file_name().unwrap_or_default()
}
