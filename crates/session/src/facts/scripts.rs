//! What a command comes to, by the recipes of a Makefile, a justfile or a `package.json`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use checkrein_core::rules::paths;
use checkrein_shell::{Command, GitStep, Members, Workspace, is_idle};

use super::recipes::Runner;
use super::{Disk, workspaces};

/// How far one command is followed into those that it runs, and in how many folders.
pub(crate) const MOST_DEPTH: usize = 4;
const MOST_FOLDERS: usize = 64;

/// All that one command comes to.
#[derive(Default)]
pub(crate) struct Script {
    /// The programs that it runs, at any depth, in order.
    pub(super) steps: Vec<Step>,
    /// What it surely asks of git.
    pub git: Vec<GitStep>,
    /// Whether one of its lines names a file to write, or was not read.
    pub(super) may_write: bool,
    folders: usize,
}

pub(super) struct Step {
    pub command: Command,
    /// Whether the command's own recipe has it.
    pub is_direct: bool,
    /// Whether it stands for a target whose lines have come before it.
    pub is_target: bool,
    /// Whether what it runs is listed too.
    pub is_read: bool,
    /// Whether the command cannot pass unless this runs and passes.
    pub is_binding: bool,
}

/// How a recipe was reached.
#[derive(Clone, Copy)]
struct Way {
    depth: usize,
    is_sure: bool,
    is_binding: bool,
}

impl Script {
    /// None if no build file tells. No file is read for a program that runs no recipes.
    pub fn of(command: &Command, disk: &Disk) -> Option<Self> {
        let mut script = Self::default();
        script.follow(command, disk, Way { depth: 0, is_sure: true, is_binding: true }).then_some(script)
    }

    /// The words of each of its programs, and of their wrappers.
    pub fn words(&self) -> Vec<Vec<String>> {
        let all = self.steps.iter().flat_map(|step| step.command.layers()).filter(|words| !is_idle(words));
        let mut seen = BTreeSet::new();
        all.filter(|words| seen.insert(*words)).map(<[_]>::to_vec).collect()
    }

    /// Says whether it found a recipe.
    fn follow(&mut self, command: &Command, disk: &Disk, way: Way) -> bool {
        let found = command.layers().find_map(|words| Some((words.split_first()?, Runner::named(words.first()?)?)));
        let Some(((program, arguments), runner)) = found else { return false };
        if way.depth == MOST_DEPTH || command.layers().any(is_idle) {
            return false;
        }
        let mut is_found = false;
        for folder in homes(command, runner.files, disk) {
            self.folders += 1;
            if self.folders > MOST_FOLDERS {
                self.may_write = true;
                break;
            }
            let (text, tasks) = (runner.text_in(&folder).unwrap_or_default(), tasks(program, arguments, &folder));
            let of_tasks = (tasks != arguments).then(|| (runner.read)(&text, &tasks, &folder));
            for line in (runner.read)(&text, arguments, &folder) {
                is_found = true;
                let is_sure = way.is_sure && line.is_sure && of_tasks.as_ref().is_none_or(|it| it.contains(&line));
                let reading = checkrein_shell::read(&line.text, &folder);
                self.may_write |= !reading.writes.is_empty() || reading.unreadable.is_some();
                self.git.extend(reading.git.into_iter().filter(|_| is_sure));
                for command in reading.runs.into_iter().filter(|command| command.opaque) {
                    let (is_target, is_binding) = (line.is_target, is_sure && way.is_binding && command.proven);
                    let inwards = Way { depth: way.depth + 1, is_sure, is_binding };
                    let is_read = is_target || self.follow(&command, disk, inwards);
                    self.steps.push(Step { command, is_direct: way.depth == 0, is_target, is_read, is_binding });
                }
            }
        }
        is_found
    }
}

/// Those of a runner's `arguments` that surely name a recipe for it to run. Only `make` takes several.
fn tasks(program: &str, arguments: &[String], folder: &Path) -> Vec<String> {
    let is_task = |(at, word): &(usize, &String)| {
        let may_be_value = at.checked_sub(1).and_then(|at| arguments.get(at)).is_some_and(|it| it.starts_with('-'));
        let is_last = at + 1 == arguments.len() && !folder.ends_with(word);
        !word.starts_with('-') && !matches!(word.as_str(), "run" | "run-script") && (is_last || !may_be_value)
    };
    let named = arguments.iter().enumerate().filter(is_task).map(|(_, word)| word.clone());
    named.take(if program.ends_with("make") { usize::MAX } else { 1 }).collect()
}

/// The members that a command picks, or all for a tool that runs a task in each.
pub(super) fn members(command: &Command) -> Option<Members> {
    let takes_all = ["turbo", "lerna run", "nx run-many"].iter().any(|tool| command.matches(tool));
    let all = || Members { workspace: Workspace::Node, picked: Vec::new(), left_out: Vec::new(), takes_more: false };
    command.layers().find_map(Members::of).or_else(|| takes_all.then(all))
}

/// The folders whose `files` a command goes by.
fn homes(command: &Command, files: &[&str], disk: &Disk) -> Vec<PathBuf> {
    let Some(folder) = command.folder.as_deref().map(|it| disk.absolute(Path::new(it))) else { return Vec::new() };
    let tree = disk.at(&folder);
    if let Some(members) = members(command) {
        let names = workspaces::picked(&members, &folder, disk).into_iter();
        return names.filter(|name| !paths::is_outside(name)).map(|name| tree.root().join(name)).collect();
    }
    let names_a_file = command.words.iter().any(|word| word == "-f" || word.contains("file="));
    let mut above = folder.ancestors().take_while(|top| top.starts_with(tree.root()) && !names_a_file);
    Vec::from_iter(above.find(|top| files.iter().any(|file| top.join(file).exists())).map(Path::to_owned))
}
