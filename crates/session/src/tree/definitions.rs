//! Whether the agent has changed what a check runs, such as the Makefile's target. A pass then proves less.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::store::Store;
use super::version::Version;
use crate::facts::text_of;

/// How far one command is followed into those that it runs.
const MOST_DEPTH: usize = 4;
const INTERPRETERS: [&str; 9] = ["sh", "bash", "zsh", "python", "python3", "node", "ruby", "perl", "php"];

/// A program that runs the recipes in a file: its names, the file's names, and how to read some recipes out of it.
type Runner = (&'static [&'static str], &'static [&'static str], fn(&str, &[String]) -> Vec<String>);

const RUNNERS: [Runner; 3] = [
    (&["make", "gmake"], &["GNUmakefile", "makefile", "Makefile"], recipes),
    (&["just"], &["justfile", "Justfile", ".justfile"], recipes),
    (&["npm", "pnpm", "yarn", "bun", "composer"], &["package.json", "composer.json"], scripts),
];

pub struct Definitions<'a> {
    pub root: &'a Path,
    pub store: &'a Store,
    /// The files that the agent has changed, each as it was found.
    pub changed: Vec<(&'a str, Option<&'a Version>)>,
}

impl Definitions<'_> {
    /// What to tell a person, if the check with these words is not what it was.
    pub fn remark(&self, words: &[String]) -> Option<String> {
        let file = self.altered(words, 0)?;
        Some(format!(
            "The agent changed {file}, which decides what the check `{}` does. Review that change.",
            words.join(" ")
        ))
    }

    fn altered(&self, words: &[String], depth: usize) -> Option<&str> {
        let (program, arguments) = words.split_first().filter(|_| depth < MOST_DEPTH && !self.changed.is_empty())?;
        let runner = RUNNERS.iter().find(|(programs, ..)| programs.contains(&program.as_str()));
        let script =
            arguments.iter().find(|word| !word.starts_with('-')).filter(|_| INTERPRETERS.contains(&program.as_str()));
        let defines = |(path, before): &&(&str, Option<&Version>)| {
            let name = path.rsplit('/').next().unwrap_or(path);
            let differs = |part: &dyn Fn(&str) -> Vec<String>| {
                let then = self.store.text(*before, self.root, path).map(|text| part(&text));
                then.is_some_and(|then| then != part(&text_of(&self.root.join(path)).unwrap_or_default()))
            };
            match runner {
                Some((_, files, read)) => files.contains(&name) && differs(&|text| read(text, arguments)),
                None if name == "pyproject.toml" => differs(&|text| tool_table(text, program)),
                None => {
                    name == program
                        || script.is_some_and(|it| it.trim_start_matches("./") == *path)
                        || is_settings(name, program)
                }
            }
        };
        self.changed.iter().find(defines).map(|(path, _)| *path).or_else(|| {
            let (_, files, read) = runner?;
            let lines = read(&files.iter().find_map(|file| text_of(&self.root.join(file)))?, arguments);
            let readings = lines
                .iter()
                .map(|line| checkrein_shell::read(line.trim_start_matches(['\t', ' ', '@', '-']), self.root));
            readings
                .flat_map(|reading| reading.runs)
                .find_map(|command| command.layers().find_map(|words| self.altered(words, depth + 1)))
        })
    }
}

/// Whether a file is named as a program's settings are: `pytest.ini`, `jest.config.js`, `.mocharc.json`.
fn is_settings(name: &str, program: &str) -> bool {
    let rest = name.trim_start_matches('.').strip_prefix(program).filter(|rest| rest.starts_with(['.', 'r']));
    rest.is_some_and(|rest| {
        rest.starts_with("rc") || [".ini", ".config.", ".toml", ".xml"].iter().any(|kind| rest.starts_with(kind))
    })
}

fn tool_table(text: &str, program: &str) -> Vec<String> {
    let file = text.parse::<toml::Table>().unwrap_or_default();
    file.get("tool").and_then(|tools| tools.get(program)).map(ToString::to_string).into_iter().collect()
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
            wanted.extend(block.first().into_iter().flat_map(|line| words(line)).chain(variables));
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
