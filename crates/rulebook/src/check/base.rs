//! What governs a diff. It is taken from the base commit, so that a change cannot approve itself.

use std::fs;
use std::path::{Path, PathBuf};

use checkrein_core::rules::Rule;
use checkrein_policy::rules::{CHECKER_FILES, is_rule_file};
use checkrein_session::Project;
use checkrein_session::grants::SIGNERS_FILES;
use tempfile::TempDir;

use super::blobs::Blobs;
use super::git::Git;
use super::{Check, Error};

/// The files that say which scope contract holds.
const STATE_FILE: &str = "agent_state.json";
const CONTRACT_FILES: [&str; 3] = [STATE_FILE, "scope_contract.json", "docs/scope_contract.json"];
/// The folders of tasks' scope contracts.
const CONTRACTS: [&str; 2] = ["scope/", "outputs/scope/"];

/// The commit that a diff is scored against.
pub struct Base {
    /// What the person calls it.
    name: String,
    /// git, in the project's root.
    pub git: Git,
    /// The project's folder in the repository.
    pub prefix: String,
    commit: String,
    /// A copy of its governing files.
    copy: TempDir,
}

impl Base {
    /// The `commit` of the repository at `top`, for the project that `cwd` is in.
    pub fn open(name: &str, commit: &str, top: &Path, cwd: &Path) -> Result<Self, Error> {
        let git = Git { folder: root(commit, top, cwd)? };
        let copy = tempfile::tempdir().map_err(Error::at(&std::env::temp_dir()))?;
        let prefix = git.line(&["rev-parse", "--show-prefix"])?;
        let base = Self { name: name.to_owned(), git, prefix, commit: commit.to_owned(), copy };
        let mut files = base.git.list(commit, &[&["./", "docs/"][..], &CONTRACTS].concat())?;
        files.retain(|file| governs(file) || CONTRACTS.iter().any(|folder| file.starts_with(folder)));
        base.fetch(&files)?;
        Ok(base)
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

    /// Its rules; or, with a word in `notes`, the work tree's if it has none yet.
    pub fn rules(&self, check: &Check, notes: &mut Vec<String>) -> Result<Vec<Rule>, Error> {
        let named = check.rules.map(|path| self.version_of(path)).transpose()?;
        let own = match &named {
            Some(None) => Err(Error::NoRules(String::new())),
            _ => super::read_rules(self.files(), named.flatten()),
        };
        match own {
            Err(Error::NoRules(_)) => {
                notes.push(match check.rules {
                    Some(path) => format!("{} is not in {}, so it is used as it stands.", path.display(), self.name),
                    None => format!("{} has no rules yet, so those in the work tree are used.", self.name),
                });
                check.rules_at(&self.git.folder)
            }
            Err(Error::Rules(error)) => Err(Error::BaseRules(self.name.clone(), Box::new(error))),
            rules => rules,
        }
    }

    /// What to say of a change to `file`, if that would have changed how it is judged.
    pub fn remark_on(&self, file: &str) -> Option<String> {
        (file != STATE_FILE && self.files().join(file).is_file())
            .then(|| format!("This change touches {file}. It is judged by that file as it is in {}.", self.name))
    }
}

fn governs(file: &str) -> bool {
    is_rule_file(file) || [&CHECKER_FILES[..], &SIGNERS_FILES, &CONTRACT_FILES].concat().contains(&file)
}

/// The nearest folder that has rules in `commit`; else the project's root as the work tree has it.
fn root(commit: &str, top: &Path, cwd: &Path) -> Result<PathBuf, Error> {
    for folder in
        cwd.ancestors().filter(|folder| folder.starts_with(top) && (*folder == top || !folder.ends_with("docs")))
    {
        let listed = Git { folder: folder.to_owned() }.list(commit, &["./", "docs/"])?;
        if listed.iter().any(|file| is_rule_file(file)) {
            return Ok(folder.to_owned());
        }
    }
    Ok(Some(Project::find(cwd).root).filter(|root| root.starts_with(top)).unwrap_or_else(|| top.to_owned()))
}
