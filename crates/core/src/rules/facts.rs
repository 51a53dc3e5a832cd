//! What the rules are told of the world, since the engine looks at nothing itself.

use std::time::Duration;

use checkrein_shell::Invocation;
use serde::{Deserialize, Serialize};

use super::{Earlier, Finding, paths};
use crate::Excerpt;

/// How many files, commands or dependencies of one call the record keeps, and how many words of a command.
pub(super) const MOST_KEPT: usize = 64;

/// What one call would do. A kind of fact that is `None` was not gathered, as no rule [needed](super::Need) it.
///
/// A path is relative to the project if it is in there, and else starts with `/` or `~/`. A file that has several
/// names, as through a symbolic link, is listed under each.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Facts {
    /// The files that it would create, change, move or delete.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub writes: Vec<Touched>,
    /// The files whose content it would read, and that it names or selects by a pattern.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reads: Option<Vec<String>>,
    /// The commands on its shell line, with their wrappers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<Ran>,
    /// The branches that it would push to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pushes: Option<Vec<Pushed>>,
    /// The files whose uncommitted changes it would destroy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lost: Option<Vec<String>>,
    /// Whether it may destroy others, of which git could not tell.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub may_lose_more: bool,
    /// Whether it would read files in a folder that is not known.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reads_astray: bool,
    /// Whether it would delete files in such a folder.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub removes_astray: bool,
    /// What it would delete that is neither temporary nor a part of the project's work.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deleted: Option<Vec<String>>,
    /// The names of the dependencies that it would add.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dependencies: Option<Vec<String>>,
    /// The lines that it would add to files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub added: Option<Vec<Added>>,
    /// The task's scope contract, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<Scope>,
    /// The folder that the agent stands in, if a package has rules. It is empty for the project's root.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub folder: String,
    /// Its shell line, if that could not be read in full.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unreadable: Option<String>,
    /// Whether some of its files or commands are left out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    /// Whether some of its added lines are.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub partial_text: bool,
    /// Whether these are the facts of a change that has been made.
    #[serde(skip)]
    pub is_past: bool,
}

/// A file that a call would change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Touched {
    /// Its path. A `*` in it stands for a part that is not known.
    pub path: String,
    /// Whether it is a folder, changed with all that is in it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub tree: bool,
    /// Whether it is a file that is there already.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub exists: bool,
    /// Whether a glob sweeps it into an edit that would leave its text as it is.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub swept: bool,
    /// If the line only clears it away, the rules' `except_by` commands that it then runs; or all, if it needs none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remade_by: Option<Vec<String>>,
}

/// One command on a shell line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ran {
    /// The program, then its arguments.
    pub words: Vec<String>,
    /// The variables that the line sets for it, each as `NAME=value`.
    pub environment: Vec<String>,
    /// The text of its input.
    pub input: String,
    /// Its number on the line, from 1, which its wrappers share; or 0, where that does not matter.
    pub place: usize,
    /// The number of the first command whose output reaches it.
    pub fed_from: Option<usize>,
    /// If the call succeeds, this command has passed, and no later part of the line has changed the project.
    pub proven: bool,
    /// The folder that it works in: empty for the project's root, and `*` if it is not known.
    pub folder: String,
    /// The subprojects that it is aimed at, if they are not just that folder. A `*` stands for some that are not known.
    pub packages: Vec<String>,
    /// Whether it checks nothing else: it picks members of a workspace, or has a build file of a kind that the root has too.
    pub is_apart: bool,
    /// Whether a build file says what these tests are, so that a failure is not for want of any.
    pub is_declared: bool,
    /// Whether its recipe can pass though tests in it fail.
    pub is_lax: bool,
    /// Whether it is in a recipe that may pass without it.
    pub is_unheeded: bool,
    /// Whether it runs no tests, whatever its name.
    pub has_no_tests: bool,
    /// Whether an earlier part of the line may change the project.
    pub is_preceded: bool,
    /// Whether a later part may.
    pub is_followed: bool,
    /// Whether that part has git replace files, as `git stash pop` does.
    pub is_moved: bool,
    /// Whether it names files that it may rewrite, as a formatter does.
    pub is_reformatted: bool,
    /// The words of the programs that a build file has it run, at any depth, if a rule needs them.
    pub runs: Vec<Vec<String>>,
}

/// A branch that a call would move or delete on a remote.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pushed {
    /// The remote's name.
    pub remote: String,
    /// The branch's name there, if it is known.
    pub branch: Option<String>,
    /// Whether commits that are there may be lost.
    pub forced: bool,
}

/// The lines that a call would add to one file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Added {
    /// The file.
    pub path: String,
    /// The lines.
    pub text: String,
}

/// A task's scope contract. Its patterns are Python's `fnmatch`, where `*` crosses folders.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scope {
    /// The files that the task may change.
    pub allowed_files: Vec<String>,
    /// Those that it may not, whatever else is said.
    pub forbidden_files: Vec<String>,
    /// Documents that it may change too; by default `docs/**`, `README.md` and `**/*.md`.
    pub docs_paths_soft: Option<Vec<String>>,
    /// The commands that must pass.
    pub acceptance_criteria: Vec<String>,
    /// The package at which its patterns start; empty for the project's root.
    pub package: String,
}

/// What the rules need to know for one call or finish, beyond its own facts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Given {
    /// The rules that a person has set aside for it.
    pub waivers: Vec<Waiver>,
    /// How each outside check that was due came out, by its rule's id. One that could not run is not judged.
    pub outcomes: Vec<(String, Finding)>,
    /// The time since each of these files was changed; none if it is not there.
    pub ages: Vec<(String, Option<Duration>)>,
    /// The first pointers of the instruction files that lead nowhere, if they were looked for.
    pub dead_pointers: Option<Vec<String>>,
    /// The task's scope contract, if there is one.
    pub scope: Option<Scope>,
    /// The files that were read in the conversation's earlier runs.
    pub read_before: Vec<String>,
    /// The dependencies that a call turned out to have added, in format 1. Later records have them as [`Changes`](super::Changes).
    pub dependencies: Vec<String>,
    /// Whether the call that comes back next had run before a person could be asked.
    pub was_unasked: bool,
    /// What else those runs leave to this one.
    pub earlier: Option<Earlier>,
}

/// A person's leave to go against a rule.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Waiver {
    /// The rule's id.
    pub rule: String,
    /// Who gave it and why, for the record.
    pub note: String,
}

impl Facts {
    /// A kind of fact that only a shell line has: nothing for any other call, and None if it was not gathered.
    pub(super) fn of_line<'a, T>(&self, gathered: &'a Option<Vec<T>>) -> Option<&'a [T]> {
        gathered.as_deref().or(self.commands.is_empty().then_some(&[]))
    }
}

impl Touched {
    /// One file.
    pub fn file(path: impl Into<String>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    /// Whether it is among the files that `patterns` name.
    pub(super) fn is_among<'a>(&self, patterns: impl Iterator<Item = &'a str>) -> bool {
        paths::cover(patterns, &self.path, self.tree)
    }
}

impl Ran {
    /// The one package of a command that is known to pick none.
    pub const NOWHERE: &str = "/";

    /// Whether it is an instance of `pattern`, or a build file has it run one.
    pub(super) fn comes_to(&self, pattern: &str) -> bool {
        self.is(pattern) || self.runs.iter().any(|words| checkrein_shell::is_instance(words, pattern))
    }

    pub(super) fn is(&self, pattern: &str) -> bool {
        self.invocation().is(pattern)
    }

    /// The folders that it is aimed at.
    pub(super) fn places(&self) -> &[String] {
        if self.packages.is_empty() { std::slice::from_ref(&self.folder) } else { &self.packages }
    }

    pub(super) fn invocation(&self) -> Invocation<'_> {
        Invocation { words: &self.words, environment: &self.environment, input: &self.input }
    }

    /// It with no secret and no long word.
    pub(super) fn redacted(&self) -> Self {
        let excerpt = |text: &String| Excerpt::from(text.as_str()).to_string();
        Self {
            words: Self::redacted_words(&self.words),
            runs: self.runs.iter().take(MOST_KEPT).map(|words| Self::redacted_words(words)).collect(),
            environment: self.environment.iter().take(MOST_KEPT).map(excerpt).collect(),
            input: excerpt(&self.input),
            folder: crate::redacted(&self.folder),
            packages: self.packages.iter().map(|package| crate::redacted(package)).collect(),
            ..*self
        }
    }

    /// Secrets are sought in the whole line, as one may follow its label.
    fn redacted_words(words: &[String]) -> Vec<String> {
        let is_plain = |word: &String| {
            word.len() <= 120 && word.bytes().all(|byte| byte.is_ascii_graphic()) && Excerpt::keeps(word)
        };
        if (1..=MOST_KEPT).contains(&words.len()) && words.iter().all(is_plain) && Excerpt::keeps(&words.join(" ")) {
            return words.to_vec();
        }
        let words = words.iter().take(MOST_KEPT).map(|word| crate::one_line(&Excerpt::from(word.as_str()), 120));
        let words: Vec<_> = words.map(|word| word.replace(' ', "\u{a0}")).collect();
        let line = Excerpt::from(words.join(" ").as_str());
        line.split(' ').map(|word| word.replace('\u{a0}', " ")).collect()
    }
}
