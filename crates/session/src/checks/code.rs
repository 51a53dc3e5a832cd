//! The code that a project's own checks would run, which is what a person trusts.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use checkrein_core::rules::{Check, Rule};
use checkrein_policy::rules::CHECKER_FILES;

use crate::digest;

const INTERPRETERS: [&str; 11] =
    ["sh", "bash", "zsh", "source", ".", "python", "python3", "node", "ruby", "perl", "php"];

/// All that a project's own checks would run, short of what that runs in its turn.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Code {
    /// Their shell lines.
    pub lines: BTreeSet<String>,
    /// The project's scripts that those lines start, each with the hash of its content.
    pub scripts: Vec<(String, String)>,
    /// The path and the text of `rule_checker.py`, if a rule calls one of its functions.
    pub checker: Option<(String, String)>,
}

impl Code {
    pub(super) fn read(root: &Path, rules: &[Rule]) -> Self {
        let calls_function = rules.iter().any(|rule| matches!(rule.check, Check::Function(_)));
        let checker = CHECKER_FILES.into_iter().find(|file| calls_function && root.join(file).exists());
        Self {
            lines: lines(rules).map(str::to_owned).collect(),
            scripts: hashed(root, scripts(root, rules)),
            checker: checker.and_then(|file| Some((file.to_owned(), checkrein_policy::read(root.join(file)).ok()?))),
        }
    }

    /// That of one shell line, which runs in `folder`.
    pub(crate) fn of_line(folder: &Path, line: &str) -> Self {
        let scripts = hashed(folder, started_by(folder, [line].into_iter()));
        Self { lines: [line.to_owned()].into(), scripts, checker: None }
    }

    pub(crate) fn parts(&self) -> Vec<String> {
        let files = self.checker.iter().chain(&self.scripts).map(|(file, _)| file.clone());
        files.chain(self.lines.iter().map(|line| format!("`{line}`"))).collect()
    }

    pub(crate) fn digest(&self) -> String {
        digest(serde_json::json!([self.lines, self.scripts, self.checker]).to_string())
    }
}

fn hashed(root: &Path, scripts: BTreeSet<&str>) -> Vec<(String, String)> {
    let hash = |script: &str| digest(fs::read(root.join(script)).unwrap_or_default());
    scripts.into_iter().map(|script| (script.to_owned(), hash(script))).collect()
}

fn lines(rules: &[Rule]) -> impl Iterator<Item = &str> {
    rules.iter().filter_map(|rule| if let Check::Command(line) = &rule.check { Some(line.as_str()) } else { None })
}

/// The files of the project at `root` that the shell lines of `rules` start, by name or through an interpreter.
///
/// Every hook needs them, to guard them, so it goes by words and builds no parser.
pub(crate) fn scripts<'r>(root: &Path, rules: &'r [Rule]) -> BTreeSet<&'r str> {
    started_by(root, lines(rules))
}

fn started_by<'r>(root: &Path, lines: impl Iterator<Item = &'r str>) -> BTreeSet<&'r str> {
    let started = |command: &'r str| {
        let words = command.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
        let words: Vec<_> = words.filter(|word| !word.starts_with('-') && !word.contains('=')).collect();
        let is_interpreter = |word: &&str| word.rsplit('/').next().is_some_and(|name| INTERPRETERS.contains(&name));
        let interpreted = words.iter().position(is_interpreter).and_then(|at| words.get(at + 1));
        [words.iter().find(|word| **word != "!").filter(|word| word.contains('/')).copied(), interpreted.copied()]
    };
    let commands = lines.flat_map(|line| line.split([';', '&', '|', '(', ')', '`', '\n']));
    commands.flat_map(started).flatten().filter(|file| !file.starts_with('/') && root.join(file).is_file()).collect()
}
