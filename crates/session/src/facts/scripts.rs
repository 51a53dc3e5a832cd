//! What a command comes to, by the recipes of a build file or the text of a shell script.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use checkrein_core::rules::{Language, paths};
use checkrein_shell::{Command, GitStep, Members, Target, Workspace, is_idle, is_shell};

use super::recipes::{Line, Runner};
use super::{Disk, plain, text_of, workspaces};

/// How far one command is followed into those that it runs, and in how many folders.
pub(crate) const MOST_DEPTH: usize = 4;
const MOST_FOLDERS: usize = 64;
const LONGEST_SCRIPT: u64 = 32 << 10;

/// All that one command comes to.
#[derive(Default)]
pub(super) struct Script {
    /// The programs that it runs, at any depth, in order.
    pub steps: Vec<Step>,
    /// What it surely asks of git, and deletes.
    pub git: Vec<GitStep>,
    pub removed: Vec<Target>,
    /// Whether one of its lines names a file to write, or was not read.
    pub may_write: bool,
    folders: usize,
    reads_scripts: bool,
}

pub(super) struct Step {
    pub command: Command,
    /// Whether the command's own recipe has it.
    pub is_direct: bool,
    /// Whether it stands for a target whose lines have come before it.
    pub is_target: bool,
    /// Whether what it runs is listed too.
    pub is_read: bool,
    /// Whether it is on a recipe's line that is sure to be run.
    pub is_sure: bool,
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
    /// None if no build file or shell script tells. No file is read for any other program.
    pub fn of(command: &Command, disk: &Disk) -> Option<Self> {
        Self::read(command, disk, true)
    }

    /// As [`of`](Self::of), without shell scripts, of which any part may be a branch that is not taken.
    pub fn of_recipes(command: &Command, disk: &Disk) -> Option<Self> {
        Self::read(command, disk, false)
    }

    fn read(command: &Command, disk: &Disk, reads_scripts: bool) -> Option<Self> {
        let mut script = Self { reads_scripts, ..Self::default() };
        script.follow(command, disk, Way { depth: 0, is_sure: true, is_binding: true }).then_some(script)
    }

    /// The words of each of its programs, and of their wrappers.
    pub fn words(&self) -> Vec<Vec<String>> {
        let all = self.steps.iter().flat_map(|step| step.command.layers()).filter(|words| !is_idle(words));
        let mut seen = BTreeSet::new();
        all.filter(|words| seen.insert(*words)).map(<[_]>::to_vec).collect()
    }

    /// Says whether it found what the command runs.
    fn follow(&mut self, command: &Command, disk: &Disk, way: Way) -> bool {
        if way.depth == MOST_DEPTH || command.layers().any(is_idle) {
            return false;
        }
        if let Some((text, folder)) = self.reads_scripts.then(|| shell_script(command, disk)).flatten() {
            self.take_in(&Line::new(text, false), &folder, disk, Way { is_sure: false, ..way });
            return true;
        }
        let found = command.layers().find_map(|words| Some((words.split_first()?, Runner::named(words.first()?)?)));
        let Some(((program, arguments), runner)) = found else { return false };
        let mut is_found = false;
        for folder in homes(command, runner.files, disk) {
            self.folders += 1;
            if self.folders > MOST_FOLDERS {
                self.may_write = true;
                break;
            }
            let (text, tasks) = (runner.text_in(&folder).unwrap_or_default(), tasks(program, arguments, &folder));
            let read = |names: &[String]| (runner.read)(&text, &[&command.environment, names].concat(), &folder);
            let of_tasks = (tasks != arguments).then(|| read(&tasks));
            for line in read(arguments) {
                is_found = true;
                let is_sure = line.is_sure && of_tasks.as_ref().is_none_or(|it| it.contains(&line));
                let way = Way { is_sure: way.is_sure && is_sure, is_binding: way.is_binding && is_sure, ..way };
                self.take_in(&line, &folder, disk, way);
            }
        }
        is_found
    }

    fn take_in(&mut self, Line { text, is_target, .. }: &Line, folder: &Path, disk: &Disk, way: Way) {
        let reading = checkrein_shell::read(text, folder);
        self.may_write |= !reading.writes.is_empty() || reading.unreadable.is_some();
        self.git.extend(reading.git.into_iter().filter(|_| way.is_sure));
        self.removed.extend(reading.writes.into_iter().filter(|target| way.is_sure && target.removed));
        for command in reading.runs.into_iter().filter(|command| command.opaque) {
            let (Way { depth, is_sure, .. }, is_binding) = (way, way.is_binding && command.proven);
            let is_read = *is_target || self.follow(&command, disk, Way { depth: depth + 1, is_sure, is_binding });
            let (is_direct, is_target) = (depth == 0, *is_target);
            self.steps.push(Step { command, is_direct, is_target, is_read, is_sure, is_binding });
        }
    }
}

/// The text of the project's own shell script that a command runs, and the folder that it starts in.
fn shell_script(command: &Command, disk: &Disk) -> Option<(String, PathBuf)> {
    let folder = disk.absolute(Path::new(command.folder.as_ref()?));
    let file = plain(&folder.join(command.file.as_ref()?));
    // The wrapper of a build tool, such as `gradlew`, is known by its name.
    let is_tool = command.words.first().is_some_and(|program| Language::of_program(program).is_some());
    let is_short = || file.metadata().is_ok_and(|found| found.len() <= LONGEST_SCRIPT);
    let text = (!is_tool && !paths::is_outside(&disk.name(&file)) && is_short()).then(|| text_of(&file))??;
    let first = text.lines().next()?.strip_prefix("#!").unwrap_or("sh");
    let options = if first.contains(" -e") { "set -e\n" } else { "" };
    let own = ["${BASH_SOURCE[0]}", "$BASH_SOURCE", "${0}", "$0"];
    let placed = own.iter().fold(text.clone(), |text, name| text.replace(name, &file.to_string_lossy()));
    first.split([' ', '/']).any(is_shell).then(|| ([options, &placed].concat(), folder))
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
