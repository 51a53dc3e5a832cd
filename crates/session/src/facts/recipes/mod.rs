//! Reads the shell lines that some tasks come to, out of a Makefile, a justfile or a `package.json`. It runs nothing.

mod book;
mod variables;

use std::path::Path;

use serde_json::Value;

use self::book::Book;
use super::text_of;

/// Stands for what only running the file would tell.
const UNKNOWN: &str = "$unknown";

/// A program that runs the recipes in a file.
pub(crate) struct Runner {
    pub programs: &'static [&'static str],
    pub files: &'static [&'static str],
    /// The lines that it runs, in order, given the file's text, its own arguments and the file's folder.
    pub read: fn(&str, &[String], &Path) -> Vec<Line>,
}

static RUNNERS: [Runner; 3] = [
    Runner {
        programs: &["make", "gmake"],
        files: &["GNUmakefile", "makefile", "Makefile"],
        read: |text, arguments, folder| Book::read("make", text, arguments, folder),
    },
    Runner {
        programs: &["just"],
        files: &["justfile", "Justfile", ".justfile"],
        read: |text, arguments, folder| Book::read("just", text, arguments, folder),
    },
    Runner {
        programs: &["npm", "pnpm", "yarn", "bun", "composer"],
        files: &["package.json", "composer.json"],
        read: scripts,
    },
];

impl Runner {
    pub fn named(program: &str) -> Option<&'static Self> {
        RUNNERS.iter().find(|runner| runner.programs.contains(&program))
    }

    /// The text of its file in `folder`.
    pub fn text_in(&self, folder: &Path) -> Option<String> {
        self.files.iter().find_map(|file| text_of(&folder.join(file)))
    }
}

/// What a runner hands to one shell.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Line {
    pub text: String,
    /// Whether it only marks that a target is done, in the words that would ask for that target.
    pub is_target: bool,
    /// Whether it is under no condition.
    pub is_sure: bool,
}

impl Line {
    pub fn new(text: String, is_sure: bool) -> Self {
        Self { text, is_target: false, is_sure }
    }
}

/// The scripts of these names in a `package.json`, with those that run before and after them.
fn scripts(text: &str, names: &[String], _: &Path) -> Vec<Line> {
    let file: Value = serde_json::from_str(text).unwrap_or_default();
    let names = names.iter().flat_map(|name| ["pre", "", "post"].map(|when| format!("{when}{name}")));
    names.filter_map(|name| Some(Line::new(file.get("scripts")?.get(name)?.as_str()?.to_owned(), true))).collect()
}
