//! Where a host's hooks go, and what they need.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::error::Error;
use super::layout::Layout;

/// Whose hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// One project's.
    Project,
    /// The user's, in every project.
    User,
}

/// What there is to know about installing in one host.
pub struct Setup {
    /// Its name in prose.
    pub title: &'static str,
    /// The names of its programs.
    pub programs: &'static [&'static str],
    /// Its folder in a project.
    pub folder: &'static str,
    /// Other files that show that a project uses it.
    pub signs: &'static [&'static str],
    /// Its folder for a user with this home.
    pub user_folder: fn(&Path) -> PathBuf,
    /// The file, in either folder, that gets the hooks.
    pub file: &'static str,
    /// Whether, started in a subfolder, it also takes the hooks of the folders above, up to the top of the repository.
    pub looks_up: bool,
    /// How the hooks are written there.
    pub form: Form,
    /// What keeps it from running installed hooks, such as trust that is owed, each with its cure.
    pub obstacles: fn(&Installed) -> Result<Vec<String>, Error>,
    /// What checkrein cannot do in it.
    pub limits: &'static [&'static str],
    /// How `doctor` tries them.
    pub probe: Probe,
}

impl Setup {
    /// Its folder in the project at `root`, or for the user with this `home`.
    pub fn folder_for(&self, scope: Scope, root: &Path, home: &Path) -> PathBuf {
        match scope {
            Scope::Project => root.join(self.folder),
            Scope::User => (self.user_folder)(home),
        }
    }
}

/// How a host takes hooks.
pub enum Form {
    /// As commands in a JSON file, listed by event under `hooks`.
    Settings(Layout),
    /// As a file of checkrein's own, with this source.
    Plugin(&'static str),
}

/// How to provoke a stop without the host.
pub struct Probe {
    /// The payload that announces the nth call in a folder.
    pub call: fn(&Path, u32) -> Value,
    /// Whether a reply is the host's way to stop.
    pub is_stop: fn(&Value) -> bool,
}

/// A host's hooks, as found in one file.
pub struct Installed<'a> {
    /// The project's folder.
    pub root: &'a Path,
    /// The user's.
    pub home: &'a Path,
    /// Whose hooks they are.
    pub scope: Scope,
    /// The file.
    pub path: PathBuf,
    /// What it holds.
    pub text: String,
    /// None in a plugin.
    pub hooks: Vec<Hook>,
}

impl Installed<'_> {
    /// A file in a host's folder for the project or the user.
    pub(crate) fn file(&self, setup: &Setup, scope: Scope, name: &str) -> PathBuf {
        setup.folder_for(scope, self.root, self.home).join(name)
    }
}

/// One of checkrein's entries in a settings file.
pub struct Hook {
    /// The event that it hangs on.
    pub event: String,
    /// The index of its group in the event, and its own in the group.
    pub place: (usize, usize),
    /// The line that the host runs.
    pub command: String,
    /// The whole entry.
    pub fields: Value,
    /// Whether the host waits for it on every occasion of the event.
    pub is_binding: bool,
}

/// The path in an environment variable, unless it is unset or empty.
pub fn variable(name: &str) -> Option<PathBuf> {
    std::path::absolute(env::var_os(name)?).ok()
}
