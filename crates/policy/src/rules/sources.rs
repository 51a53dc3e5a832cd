//! The files that a project's rules are read from, and how their rules add up.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use checkrein_core::rules::Rule;

use super::Parsed;
use crate::Error;

/// Where the rules go.
pub const FILE: &str = "docs/agent-rules.md";
/// Where the own checks of a project or a package go. The first that exists counts.
pub const CHECKER_FILES: [&str; 2] = ["rule_checker.py", "docs/rule_checker.py"];

const FOLDERS: [&str; 2] = ["docs/", ""];

/// The texts that a project's rules are read from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sources {
    /// Each rule file's path, and its text. The path is absolute if the file is not the project's.
    pub files: Vec<(String, String)>,
    /// The names of the project's own checks. A package's have its folder in front.
    pub functions: Vec<String>,
    /// The names of the checks that a program supplies, which any rule may call.
    pub supplied: Vec<String>,
    /// The repository's main work tree, if the project is a linked one.
    pub main_tree: Option<String>,
    /// The ways to spell the project's root in a pattern, such as `/srv/shop` and `~/shop`.
    pub roots: Vec<String>,
    /// The files that are there and cannot be read.
    pub unreadable: Vec<Error>,
}

/// Whose a rule file is, in the order in which their rules are listed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Owner<'a> {
    /// This package's; or, with an empty folder, the whole project's.
    Package(&'a str),
    MainTree,
    User,
}

impl Sources {
    /// Those at `root` itself, with no package's.
    pub fn read(root: &Path) -> Self {
        Self::of(root, Self::names(root))
    }

    /// These rule files of the project at `root`, and the checks that go with them. One that is not there is left out.
    pub fn of(root: &Path, files: impl IntoIterator<Item = String>) -> Self {
        let mut sources = Self::default();
        for file in files {
            let path = root.join(&file);
            match crate::read(&path) {
                Ok(text) => sources.files.push((file, text)),
                Err(error) => sources.unreadable.extend(path.symlink_metadata().is_ok().then_some(error)),
            }
        }
        let packages: BTreeSet<_> = sources.files.iter().map(|(file, _)| package_of(file)).collect();
        for package in packages {
            let mut checkers = CHECKER_FILES.iter().map(|file| root.join(package).join(file));
            match checkers.find(|path| path.exists()).map(crate::read) {
                Some(Ok(python)) => sources.functions.extend(functions_in(&python).iter().map(|it| join(package, it))),
                Some(Err(error)) => sources.unreadable.push(error),
                None => {}
            }
        }
        sources
    }

    /// The paths of the rule files of this one folder, from there, the main one first.
    pub fn names(root: &Path) -> Vec<String> {
        let in_folder = |folder: &'static str| {
            let entries = fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
            let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
            names.filter(|name| is_rule_file(name)).map(move |name| format!("{folder}{name}"))
        };
        let mut names: Vec<_> = FOLDERS.into_iter().flat_map(in_folder).collect();
        Self::sort(&mut names);
        names
    }

    /// Puts the paths of rule files in order, each once: package by package, the main file first.
    pub fn sort(files: &mut Vec<String>) {
        files.sort_by_cached_key(|file| (package_of(file).to_owned(), file.matches('.').count(), file.clone()));
        files.dedup();
    }

    /// The rules and the mistakes in them.
    pub fn parse(&self) -> Parsed {
        let mut owned = BTreeMap::<Owner, Parsed>::new();
        for (file, text) in &self.files {
            let own = self.functions.iter().filter_map(|function| {
                let (package, name) = function.rsplit_once('/').unwrap_or(("", function));
                (package == package_of(file)).then(|| name.to_owned())
            });
            let functions: Vec<_> = self.supplied.iter().cloned().chain(own).collect();
            owned.entry(self.owner_of(file)).or_default().add(file, text, &functions);
        }
        let mut all = Parsed { rules: Vec::new(), errors: self.unreadable.clone() };
        for (owner, Parsed { rules, errors }) in owned {
            let earlier = all.rules.len();
            for rule in rules {
                let mut rule = owner.place(rule, all.rules.get(..earlier).unwrap_or_default());
                rule.iter_mut().for_each(|rule| rule.settle_at(&self.roots));
                all.rules.extend(rule);
            }
            all.errors.extend(errors);
        }
        all
    }

    fn owner_of<'f>(&self, file: &'f str) -> Owner<'f> {
        let path = Path::new(file);
        if path.is_relative() {
            Owner::Package(package_of(file))
        } else if self.main_tree.as_ref().is_some_and(|main| path.starts_with(main)) {
            Owner::MainTree
        } else {
            Owner::User
        }
    }
}

impl Owner<'_> {
    /// One of its rules as it is in force beside the `earlier` ones; none if one of those stands for it.
    fn place(self, mut rule: Rule, earlier: &[Rule]) -> Option<Rule> {
        if let Self::Package(package) = self {
            rule.move_into(package);
        }
        let Some(twin) = earlier.iter().find(|twin| twin.id.eq_ignore_ascii_case(&rule.id)) else { return Some(rule) };
        let is_same = twin.package.is_empty() && (twin.category, &twin.check) == (rule.category, &rule.check);
        let owner = match self {
            Self::Package(package) => package,
            Self::MainTree if twin.package.is_empty() => return None,
            Self::MainTree => "main",
            Self::User if is_same && twin.severity >= rule.severity => return None,
            Self::User => "user",
        };
        Some(Rule { id: format!("{owner}/{}", rule.id), ..rule })
    }
}

/// The folder of the package that this file of the project belongs to, be it in there or in its `docs`.
///
/// It is empty for the root's files, and for those that are not the project's.
pub fn package_of(file: &str) -> &str {
    match file.rsplit_once('/').filter(|_| Path::new(file).is_relative()) {
        None | Some(("docs", _)) => "",
        Some((folder, _)) => folder.strip_suffix("/docs").unwrap_or(folder),
    }
}

/// The path in the project of a package's `file`.
pub fn join(package: &str, file: &str) -> String {
    if package.is_empty() { file.to_owned() } else { format!("{package}/{file}") }
}

/// Whether this path is that of `agent-rules.md`, or of a part such as `agent-rules.done.md`.
pub fn is_rule_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is = |part: Option<&str>, wanted| part.is_some_and(|part| part.eq_ignore_ascii_case(wanted));
    is(name.split('.').next(), "agent-rules") && is(name.rsplit('.').next(), "md")
}

/// Whether a text is meant for checkrein. Other tools keep plain prose in files of the same name.
pub fn is_meant(text: &str) -> bool {
    text.lines().filter_map(|line| line.split_once(':')).any(|(key, value)| {
        let key = key.trim_matches(|c: char| !c.is_alphabetic());
        let is_call = || value.split_once('(').is_some_and(|(name, _)| !name.trim_start().contains(' '));
        key.eq_ignore_ascii_case("category") || (key.eq_ignore_ascii_case("check") && is_call())
    }) && text.to_ascii_lowercase().contains("check")
}

/// The public functions and methods that a Python file defines.
pub fn functions_in(python: &str) -> Vec<String> {
    let defined = python
        .lines()
        .filter_map(|line| line.trim_start_matches(['\u{feff}', ' ', '\t']).strip_prefix("def ")?.split_once('('));
    defined.map(|(name, _)| name.trim().to_owned()).filter(|name| !name.starts_with('_')).collect()
}
