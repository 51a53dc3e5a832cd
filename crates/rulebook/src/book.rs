//! A project's rules, free of mistakes.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use checkrein_core::rules::Rule;
use checkrein_policy::Error as PolicyError;
use checkrein_policy::rules::{FILE, Sources, package_of};
use checkrein_session::Project;

/// Why the upkeep of rules could not be done.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file has a mistake, or cannot be read.
    #[error("{}", .0.render().trim_start_matches("error: "))]
    Mistake(#[from] PolicyError),
    /// The project has no rule file.
    #[error("{0} has no {FILE}; write one, or draft it with `checkrein rules import`")]
    NoRules(PathBuf),
    /// The project has no instruction file to import.
    #[error("{0} has no AGENTS.md, CLAUDE.md, GEMINI.md, Copilot or Cursor rules; name a file to import")]
    NoInstructions(PathBuf),
    /// A file cannot be read or written.
    #[error("{0}: {1}; check its path and permissions")]
    File(PathBuf, io::Error),
    /// Git failed.
    #[error("git failed: {0}")]
    Git(#[from] checkrein_session::git::Error),
    /// Git's hook is there and is switched off.
    #[error("{0} is not executable, so git skips it; run `chmod +x` on it or delete it, then try again")]
    IdleHook(PathBuf),
    /// New rules would break the rule file.
    #[error("nothing was written, since the new rules do not fit in {0}: {1}")]
    Unfit(String, String),
}

impl Error {
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::File(path.to_owned(), error)
    }
}

/// A project's rules, free of mistakes.
#[derive(Clone, Debug)]
pub struct Rulebook {
    pub(crate) root: PathBuf,
    pub(crate) sources: Sources,
    pub(crate) rules: Vec<Rule>,
}

impl Rulebook {
    /// Those that are written at `root` and in the packages under it. There must be a rule file.
    pub fn open(root: &Path) -> Result<Self, Error> {
        Self::open_or_empty(root)?.unless_empty()
    }

    /// All that apply in `project`, the user's too. There must be a rule file.
    pub fn in_force(project: &Project) -> Result<Self, Error> {
        Self::of(&project.root, project.sources())?.unless_empty()
    }

    pub(crate) fn open_or_empty(root: &Path) -> Result<Self, Error> {
        Self::of(root, checkrein_session::sources_under(root))
    }

    pub(crate) fn unless_empty(self) -> Result<Self, Error> {
        if self.sources.files.is_empty() { Err(Error::NoRules(self.root)) } else { Ok(self) }
    }

    pub(crate) fn of(root: &Path, sources: Sources) -> Result<Self, Error> {
        Ok(Self { root: root.to_owned(), rules: sources.parse().strict()?, sources })
    }

    /// The main rule file's path in the project.
    pub(crate) fn main_file(&self) -> &str {
        self.sources
            .files
            .iter()
            .map(|(file, _)| file.as_str())
            .find(|file| package_of(file).is_empty())
            .unwrap_or(FILE)
    }

    pub(crate) fn text_of(&self, file: &str) -> &str {
        self.sources.files.iter().find(|(name, _)| name == file).map_or("", |(_, text)| text)
    }
}

/// Writes a file, and the folders that it needs.
pub(crate) fn save(path: &Path, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
    checkrein_policy::write(path, bytes).map_err(Error::at(path))
}

/// A file's bytes, if it is there.
pub(crate) fn load(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(Error::at(path)),
    }
}

/// Adds `text` to the end of a file, in that file's line endings. A new file opens with `title`.
pub(crate) fn append(path: &Path, title: &str, text: &str) -> Result<(), Error> {
    if text.is_empty() {
        return Ok(());
    }
    let Some(old) = load(path)? else { return save(path, [title, text].concat()) };
    let text = [if old.ends_with(b"\n") { "" } else { "\n" }, text].concat();
    let text = if old.windows(2).any(|pair| pair == b"\r\n") { text.replace('\n', "\r\n") } else { text };
    fs::File::options()
        .append(true)
        .open(path)
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .map_err(Error::at(path))
}
