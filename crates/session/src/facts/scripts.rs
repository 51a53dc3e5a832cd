//! What a Makefile, a justfile or a `package.json` has a command run.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use checkrein_core::rules::paths;
use checkrein_shell::{Command, Members, Workspace, is_idle};
use serde_json::Value;

use super::{Disk, text_of, workspaces};

/// How far one command is followed into those that it runs, and in how many folders.
pub(crate) const MOST_DEPTH: usize = 4;
const MOST_FOLDERS: usize = 64;

/// In a file with one of these, a recipe may go on after a line that fails.
const LAX: [&str; 4] = [".IGNORE", ".ONESHELL", "\t#!", " #!"];

/// A program that runs the recipes in a file: its names, the file's names, and how to read some recipes out of it.
type Runner = (&'static [&'static str], &'static [&'static str], fn(&str, &[String]) -> Vec<String>);

pub(crate) const RUNNERS: [Runner; 3] = [
    (&["make", "gmake"], &["GNUmakefile", "makefile", "Makefile"], recipes),
    (&["just"], &["justfile", "Justfile", ".justfile"], recipes),
    (&["npm", "pnpm", "yarn", "bun", "composer"], &["package.json", "composer.json"], scripts),
];

/// All that one command comes to.
#[derive(Default)]
pub(super) struct Script {
    /// The programs that it runs, at any depth.
    pub steps: Vec<Step>,
    /// Whether one of its lines names a file to write, or was not read.
    pub may_write: bool,
    folders: usize,
}

pub(super) struct Step {
    pub command: Command,
    /// Whether the command's own recipe has it.
    pub is_direct: bool,
    /// Whether what it runs is listed too.
    pub is_read: bool,
    /// Whether the command that has it in its recipe cannot pass unless it runs and passes.
    pub is_binding: bool,
}

impl Script {
    /// None if no build file tells. No file is read for a program that runs no recipes.
    pub fn of(command: &Command, disk: &Disk) -> Option<Self> {
        let mut script = Self::default();
        script.follow(command, disk, 0).then_some(script)
    }

    /// The words of each of its programs, and of their wrappers.
    pub fn words(&self) -> Vec<Vec<String>> {
        let all = self.steps.iter().flat_map(|step| step.command.layers()).filter(|words| !is_idle(words));
        let mut seen = BTreeSet::new();
        all.filter(|words| seen.insert(*words)).map(<[_]>::to_vec).collect()
    }

    /// Says whether it found a recipe.
    fn follow(&mut self, command: &Command, disk: &Disk, depth: usize) -> bool {
        let runner = |words: &[String]| {
            RUNNERS.iter().find(|(names, ..)| words.first().is_some_and(|it| names.contains(&it.as_str())))
        };
        let found = command.layers().find_map(|words| Some((words.split_first()?, runner(words)?)));
        let Some(((program, arguments), (_, files, read))) = found else { return false };
        if depth == MOST_DEPTH || command.layers().any(is_idle) {
            return false;
        }
        let mut is_found = false;
        for folder in homes(command, files, disk) {
            self.folders += 1;
            if self.folders > MOST_FOLDERS {
                self.may_write = true;
                break;
            }
            let text = files.iter().find_map(|file| text_of(&folder.join(file))).unwrap_or_default();
            let text = if files.contains(&"package.json") { text } else { text.replace("\\\n", " ") };
            let is_strict = !LAX.iter().any(|mark| text.contains(mark));
            let binding = if is_strict { read(&text, &tasks(program, arguments, &folder)) } else { Vec::new() };
            for line in read(&text, arguments) {
                is_found = true;
                let is_binding = binding.contains(&line);
                let is_heading = !files.contains(&"package.json") && !line.starts_with([' ', '\t']);
                // A target that is reached as a prerequisite is as good as one that is named.
                let target = line.split_once(':').filter(|(name, rest)| !name.contains('=') && !rest.starts_with('='));
                let line = match target {
                    _ if !is_heading => line.trim_start_matches(['\t', ' ', '@']).replace("$(MAKE)", "make"),
                    Some((name, rest)) => {
                        self.may_write |= rest.contains([';', '$']);
                        format!("{program} {name}")
                    }
                    None => continue,
                };
                let reading = checkrein_shell::read(
                    &line.strip_prefix('-').map_or(line.clone(), |it| format!("{it} || true")),
                    &folder,
                );
                self.may_write |= !reading.writes.is_empty() || reading.unreadable.is_some();
                for command in reading.runs.into_iter().filter(|command| command.opaque) {
                    let is_read = is_heading || self.follow(&command, disk, depth + 1);
                    let (is_direct, is_binding) = (depth == 0 && !is_heading, is_binding && command.proven);
                    self.steps.push(Step { command, is_direct, is_read, is_binding });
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

/// The lines of a Makefile or a justfile that these targets use: their own, their prerequisites' and their variables'.
fn recipes(text: &str, targets: &[String]) -> Vec<String> {
    let words = |text: &str| {
        text.split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c)).map(str::to_owned).collect::<Vec<_>>()
    };
    let mut blocks: Vec<Vec<&str>> = Vec::new();
    for line in text.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#')) {
        match blocks.last_mut().filter(|_| line.starts_with([' ', '\t'])) {
            Some(block) => block.push(line),
            None => blocks.push(vec![line]),
        }
    }
    let (mut wanted, mut used): (BTreeSet<_>, Vec<String>) = (targets.iter().cloned().collect(), Vec::new());
    for _ in 0..MOST_DEPTH {
        let names =
            |block: &[&str]| words(block.first().and_then(|line| line.split([':', '=']).next()).unwrap_or_default());
        let is_wanted =
            |block: &mut Vec<&str>| names(block).iter().any(|name| !name.is_empty() && wanted.contains(name));
        for block in blocks.extract_if(.., is_wanted).collect::<Vec<_>>() {
            let variables = block.iter().skip(1).flat_map(|line| line.split(['$', '{']).skip(1));
            let variables = variables.filter_map(|rest| words(rest).into_iter().find(|word| !word.is_empty()));
            let needs = block.first().and_then(|line| line.split('#').next()?.split_once([':', '=']));
            wanted.extend(needs.into_iter().flat_map(|(_, needs)| words(needs)).chain(variables));
            used.extend(block.into_iter().map(str::to_owned));
        }
    }
    used
}

/// The scripts of these names in a `package.json`, with those that run before and after them.
fn scripts(text: &str, names: &[String]) -> Vec<String> {
    let file: Value = serde_json::from_str(text).unwrap_or_default();
    let names = names.iter().flat_map(|name| ["pre", "", "post"].map(|when| format!("{when}{name}")));
    names.filter_map(|name| Some(file.get("scripts")?.get(name)?.as_str()?.to_owned())).collect()
}
