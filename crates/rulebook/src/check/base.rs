//! What governs a diff. It is taken from the base commit, so that a change cannot approve itself.

use std::fs;
use std::path::{Path, PathBuf};

use checkrein_core::rules::{Rule, paths};
use checkrein_policy::rules::{CHECKER_FILES, Sources, is_rule_file, join, package_of};
use checkrein_session::grants::SIGNERS_FILES;
use checkrein_session::{Project, is_package_file};
use tempfile::TempDir;

use super::blobs::Blobs;
use super::git::Git;
use super::{Check, Error};

/// The files that say which scope contract holds.
const STATE_FILE: &str = "agent_state.json";
const CONTRACT_FILES: [&str; 2] = [STATE_FILE, "scope_contract.json"];
/// The name of the folders that hold tasks' scope contracts.
const CONTRACTS: &str = "scope";

/// The commit that a diff is scored against.
pub struct Base {
    /// What the person calls it.
    name: String,
    /// git, in the project's root.
    pub git: Git,
    /// The project's folder in the repository.
    pub prefix: String,
    /// The nearest package with rules that holds the working folder; empty for the root.
    pub package: String,
    /// The package whose signers count, if the root has none.
    pub signed: String,
    /// Its rule files, but for those of packages beside [that one](Self::package).
    rule_files: Vec<String>,
    commit: String,
    /// A copy of its governing files.
    copy: TempDir,
}

impl Base {
    /// The `commit` of the repository at `top`, for work that is scored from `cwd`.
    pub fn open(name: &str, commit: &str, top: &Path, cwd: &Path) -> Result<Self, Error> {
        let git = Git { folder: root(commit, top, cwd)? };
        let prefix = git.line(&["rev-parse", "--show-prefix"])?;
        let copy = tempfile::tempdir().map_err(Error::at(&std::env::temp_dir()))?;
        let mut files = git.list(commit, &["-r"])?;
        files.retain(|file| governs(file));
        let (package, signed, rule_files) = Default::default();
        let mut base =
            Self { name: name.to_owned(), git, prefix, package, signed, rule_files, commit: commit.to_owned(), copy };
        base.fetch(&files)?;
        let here = Project::at(&base.git.folder, cwd);
        let has_signers = |folder: &&str| SIGNERS_FILES.iter().any(|file| files.contains(&join(folder, file)));
        base.signed = [""].into_iter().chain(here.folders()).find(has_signers).unwrap_or_default().to_owned();
        files.retain(|file| is_rule_file(file) && (package_of(file).is_empty() || is_package_file(base.files(), file)));
        let package = here.folders().find(|folder| files.iter().any(|file| package_of(file) == *folder));
        let package = package.unwrap_or_default();
        files.retain(|file| paths::holds(package, file) || paths::holds(package_of(file), package));
        Sources::sort(&mut files);
        Ok(Self { package: package.to_owned(), rule_files: files, ..base })
    }

    /// A folder that holds its governing files, as the project would.
    pub fn files(&self) -> &Path {
        self.copy.path()
    }

    /// What git calls the project's `file` as it is in `commit`.
    pub fn name_in(&self, commit: &str, file: &str) -> String {
        format!("{commit}:{}{file}", self.prefix)
    }

    fn fetch(&self, files: &[String]) -> Result<(), Error> {
        let files = files.iter().filter(|file| !file.contains('\n') && !file.split('/').any(|part| part == ".."));
        let mut blobs = Blobs::of(&self.git, files.clone().map(|file| self.name_in(&self.commit, file)))?;
        for file in files {
            let Some(bytes) = blobs.blob()? else { continue };
            let path = self.files().join(file);
            let written = fs::create_dir_all(path.parent().unwrap_or(&path)).and_then(|()| fs::write(&path, bytes));
            written.map_err(Error::at(&path))?;
        }
        Ok(())
    }

    /// Its version of a file that the person named, and that file's path in the project. None if it has none.
    pub fn version_of(&self, path: &Path) -> Result<Option<(PathBuf, String)>, Error> {
        let Some(file) = super::within(&self.git.folder, path) else { return Ok(None) };
        self.fetch(std::slice::from_ref(&file))?;
        Ok(Some((self.files().join(&file), file)).filter(|(copy, _)| copy.is_file()))
    }

    /// Its rules and the user's; or, with a word in `notes`, the work tree's if it has none yet.
    pub fn rules(&self, check: &Check, notes: &mut Vec<String>) -> Result<Vec<Rule>, Error> {
        let own = match check.rules.map(|path| self.version_of(path)).transpose()? {
            Some(Some((copy, name))) => super::read_named(self.files(), &self.package, &copy, &name),
            None if !self.rule_files.is_empty() => {
                let files = self.rule_files.iter().cloned().chain(Project::user_rule_files());
                let roots = Project::at(&self.git.folder, check.cwd).spellings();
                super::strict(Sources { roots, ..Sources::of(self.files(), files) }.parse(), "")
            }
            _ => Err(Error::NoRules(String::new())),
        };
        match own {
            Err(Error::NoRules(_)) => {
                notes.push(match check.rules {
                    Some(path) => format!("{} is not in {}, so it is used as it stands.", path.display(), self.name),
                    None => format!("{} has no rules yet, so those in the work tree are used.", self.name),
                });
                check.rules_of(&Project::at(&self.git.folder, check.cwd))
            }
            Err(Error::Rules(error)) if error.path.is_relative() || error.path.starts_with(self.files()) => {
                Err(Error::BaseRules(self.name.clone(), Box::new(error)))
            }
            rules => rules,
        }
    }

    /// What to say of a change to `file`, if that would have changed how it is judged.
    pub fn remark_on(&self, file: &str) -> Option<String> {
        (!file.ends_with(STATE_FILE) && self.files().join(file).is_file())
            .then(|| format!("This change touches {file}. It is judged by that file as it is in {}.", self.name))
    }
}

/// Whether a file may govern the repository or one of its packages.
fn governs(file: &str) -> bool {
    let name = file.rsplit('/').next().unwrap_or(file);
    let is_contract = file.strip_suffix(name).is_some_and(|folder| Path::new(folder).ends_with(CONTRACTS));
    is_rule_file(file)
        || (is_contract && name.ends_with(".json"))
        || [&CHECKER_FILES[..], &SIGNERS_FILES, &CONTRACT_FILES].concat().contains(&name)
}

/// The outermost folder around `cwd` that has rules or signers in `commit`; else the top of the repository.
fn root(commit: &str, top: &Path, cwd: &Path) -> Result<PathBuf, Error> {
    let folders = cwd.ancestors().filter(|folder| folder.starts_with(top) && !folder.ends_with("docs"));
    for folder in [top].into_iter().chain(folders.collect::<Vec<_>>().into_iter().rev()) {
        let listed = Git { folder: folder.to_owned() }.list(commit, &["--", "./", "docs/"])?;
        if listed.iter().any(|file| is_rule_file(file) || SIGNERS_FILES.contains(&file.as_str())) {
            return Ok(folder.to_owned());
        }
    }
    Ok(top.to_owned())
}
