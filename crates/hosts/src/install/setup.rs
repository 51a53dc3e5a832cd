//! What a host says about itself, so that checkrein can be installed in it.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Error, Scope, Site};

/// What there is to know about installing in one host.
pub struct Setup {
    /// Its name in prose.
    pub title: &'static str,
    /// The names of its programs.
    pub(crate) programs: &'static [&'static str],
    /// Its folder in a project.
    pub(crate) folder: &'static str,
    /// Other files that show that a project uses it.
    pub(crate) signs: &'static [&'static str],
    /// Its folder for a user with this home.
    pub(crate) user_folder: fn(&Path) -> PathBuf,
    /// The file, in either folder, that gets the hooks.
    pub(crate) file: &'static str,
    pub(crate) form: Form,
    /// What keeps it from running installed hooks, such as trust that is owed, each with its cure.
    pub(crate) obstacles: fn(&Installed) -> Result<Vec<String>, Error>,
    /// What checkrein cannot do in it.
    pub limits: &'static [&'static str],
    pub(crate) probe: Probe,
}

/// How a host takes hooks.
pub(crate) enum Form {
    /// As commands in a JSON file, listed by event under `hooks`.
    Settings(super::settings::Layout),
    /// As a file of checkrein's own, with this source.
    Plugin(&'static str),
}

/// How to provoke a stop without the host.
pub(crate) struct Probe {
    /// The payload that announces the nth call in a folder.
    pub call: fn(&Path, u32) -> Value,
    /// Whether a reply is the host's way to stop.
    pub is_stop: fn(&Value) -> bool,
}

/// A host's hooks, as found in one file.
pub(crate) struct Installed<'a> {
    pub site: &'a Site,
    pub scope: Scope,
    pub path: PathBuf,
    pub text: String,
    /// None in a plugin.
    pub hooks: Vec<Hook>,
}

/// One of checkrein's entries in a settings file.
pub(crate) struct Hook {
    pub event: String,
    /// The index of its group in the event, and its own in the group.
    pub place: (usize, usize),
    pub command: String,
    pub fields: Value,
    /// Whether the host waits for it on every occasion of the event.
    pub is_binding: bool,
}

/// The path in an environment variable, unless it is unset or empty.
pub(crate) fn variable(name: &str) -> Option<PathBuf> {
    std::path::absolute(env::var_os(name)?).ok()
}
