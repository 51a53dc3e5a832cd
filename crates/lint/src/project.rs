//! The project around a file: what exists in it, and what git ignores.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use checkrein_pointers::Files;
use checkrein_policy::{FILE_NAME, LintSettings, Settings, merge_lint};

use crate::Host;
use crate::text::read;

/// A repository, or the folder that stands in for one.
pub struct Project {
    /// Its top folder, absolute.
    pub root: PathBuf,
    pub(crate) files: Files,
    /// The numbers of its decision records, once a rule has looked for them.
    pub(crate) records: OnceLock<HashSet<u32>>,
    governed: OnceLock<Vec<Host>>,
    settings: OnceLock<Result<LintSettings, String>>,
}

impl Project {
    /// The project whose top folder is `root`.
    pub fn new(root: PathBuf) -> Self {
        let (records, governed, settings) = Default::default();
        Self { files: Files::new(root.clone()), root, records, governed, settings }
    }

    /// The `[lint]` of its checkrein.toml and of those above it, or what is wrong with one of them.
    pub(crate) fn settings(&self) -> Result<&LintSettings, &str> {
        let load = || {
            let paths = self.root.ancestors().map(|folder| folder.join(FILE_NAME)).filter(|path| path.exists());
            let files = paths.map(|path| Settings::read(&path)).collect::<Result<Vec<_>, _>>();
            files.and_then(|files| merge_lint(&files)).map_err(|error| error.to_string())
        };
        self.settings.get_or_init(load).as_ref().map_err(String::as_str)
    }

    /// Whether it has checkrein's hooks for a host. `checkrein doctor` tells whether they work.
    pub(crate) fn is_governed(&self, host: Host) -> bool {
        let has_hooks = |host: &Host| {
            let text = |name| read(&self.root.join(host.folder()).join(name)).unwrap_or_default();
            let call = format!("checkrein hook {}", host.name());
            !text("plugins/checkrein.js").is_empty()
                || ["settings.json", "settings.local.json", "hooks.json"].iter().any(|name| text(name).contains(&call))
        };
        self.governed.get_or_init(|| Host::all().filter(has_hooks).collect()).contains(&host)
    }
}

/// The projects of a walk, by their folders.
#[derive(Default)]
pub(crate) struct Projects(HashMap<PathBuf, Arc<Project>>);

impl Projects {
    /// The project of a file found under `top`: the nearest repository or checkrein.toml, or else the folder that
    /// holds the host's own, or else the folder that was named.
    pub fn around(&mut self, file: &Path, top: &Path) -> Arc<Project> {
        let folder = file.parent().unwrap_or(file);
        if let Some(project) = self.0.get(folder) {
            return project.clone();
        }
        let marked = folder.ancestors().find(|it| [".git", FILE_NAME].iter().any(|mark| it.join(mark).exists()));
        let hosting = || folder.ancestors().find(|it| Host::all().any(|host| it.ends_with(host.folder())))?.parent();
        let root = marked.or_else(hosting).unwrap_or(if top == file { folder } else { top });
        let project = match self.0.get(root).filter(|project| project.root == root) {
            Some(project) => project.clone(),
            None => Arc::new(Project::new(root.to_owned())),
        };
        self.0.extend([root, folder].map(|it| (it.to_owned(), project.clone())));
        project
    }
}
