//! The files that a project's rules are read from.

use std::fs;
use std::path::Path;

use super::Parsed;
use crate::Error;

/// Where the rules go.
pub const FILE: &str = "docs/agent-rules.md";
/// Where the project's own checks go. The first that exists counts.
pub const CHECKER_FILES: [&str; 2] = ["rule_checker.py", "docs/rule_checker.py"];

const FOLDERS: [&str; 2] = ["docs/", ""];

/// The texts that a project's rules are read from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sources {
    /// Each rule file's path in the project, and its text.
    pub files: Vec<(String, String)>,
    /// The names of the project's own checks.
    pub functions: Vec<String>,
    /// The files that are there and cannot be read.
    pub unreadable: Vec<Error>,
}

impl Sources {
    /// Those of the project at `root`.
    pub fn read(root: &Path) -> Self {
        let mut sources = Self::default();
        for file in Self::names(root) {
            match crate::read(root.join(&file)) {
                Ok(text) => sources.files.push((file, text)),
                Err(error) => sources.unreadable.push(error),
            }
        }
        let mut checkers = CHECKER_FILES.iter().filter(|_| !sources.files.is_empty()).map(|file| root.join(file));
        match checkers.find(|path| path.exists()).map(crate::read) {
            Some(Ok(python)) => sources.functions = functions_in(&python),
            Some(Err(error)) => sources.unreadable.push(error),
            None => {}
        }
        sources
    }

    /// The paths of the rule files in the project at `root`, the main one first.
    pub fn names(root: &Path) -> Vec<String> {
        let in_folder = |folder: &'static str| {
            let entries = fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
            let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
            names.filter(|name| is_rule_file(name)).map(move |name| format!("{folder}{name}"))
        };
        let mut names: Vec<_> = FOLDERS.into_iter().flat_map(in_folder).collect();
        names.sort_by_cached_key(|name| (name.matches('.').count(), name.clone()));
        names
    }

    /// The rules and the mistakes in them.
    pub fn parse(&self) -> Parsed {
        let mut parsed = Parsed { rules: Vec::new(), errors: self.unreadable.clone() };
        self.files.iter().for_each(|(file, text)| parsed.add(file, text, &self.functions));
        parsed
    }
}

/// Whether this path in a project is `agent-rules.md` or a part such as `agent-rules.done.md`, in `docs` or at the root.
pub fn is_rule_file(path: &str) -> bool {
    let name = path.strip_prefix("docs/").unwrap_or(path);
    let is = |part: Option<&str>, wanted| part.is_some_and(|part| part.eq_ignore_ascii_case(wanted));
    is(name.split('.').next(), "agent-rules") && is(name.rsplit('.').next(), "md") && !name.contains('/')
}

/// The public functions and methods that a Python file defines.
pub fn functions_in(python: &str) -> Vec<String> {
    let defined = python
        .lines()
        .filter_map(|line| line.trim_start_matches(['\u{feff}', ' ', '\t']).strip_prefix("def ")?.split_once('('));
    defined.map(|(name, _)| name.trim().to_owned()).filter(|name| !name.starts_with('_')).collect()
}
