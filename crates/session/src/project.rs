//! Finds the project that a folder is in.

use std::env;
use std::path::{Path, PathBuf};

use checkrein_core::rules::paths;
use checkrein_policy::FILE_NAME;

use crate::Checkout;
use crate::facts::Disk;

/// The folder that an agent works in, and the settings that govern it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Project {
    /// Where its paths start: the top of its repository, or the outermost folder with a rule file.
    pub root: PathBuf,
    /// The folder in it that the work is done from, as a path from the root. It is empty for the root.
    pub folder: String,
    /// Every `checkrein.toml` that applies there: the nearest first, and the user's own last.
    pub settings: Vec<PathBuf>,
    /// Its repository's main work tree, if it is a linked one.
    pub main_tree: Option<PathBuf>,
}

impl Project {
    /// The project that `cwd` is in.
    pub fn find(cwd: &Path) -> Self {
        Self::at(root_of(cwd), cwd)
    }

    /// The project at `root`, for work that is done from `cwd`.
    pub fn at(root: &Path, cwd: &Path) -> Self {
        let main_tree = Checkout::at(root).and_then(|checkout| Some(checkout.main_tree()?.to_owned()));
        let project = Self { root: root.to_owned(), folder: String::new(), settings: Vec::new(), main_tree };
        let project = project.entered_at(cwd);
        Self { settings: project.find_settings(), ..project }
    }

    /// It with the same settings, for an agent that has gone on to `cwd`.
    pub(crate) fn entered_at(self, cwd: &Path) -> Self {
        let folder = (cwd != self.root).then(|| Disk::new(&self.root).name(cwd));
        Self { folder: folder.filter(|name| name != "." && !paths::is_outside(name)).unwrap_or_default(), ..self }
    }

    /// Its folder and those above it, from the root's point of view, the nearest first. The root is left out.
    pub fn folders(&self) -> impl Iterator<Item = &str> {
        Path::new(&self.folder).ancestors().filter_map(Path::to_str).filter(|folder| !folder.is_empty())
    }

    /// The nearest of its [folders](Self::folders) that has a rule file; empty if that is the root, or none has.
    pub fn package(&self) -> &str {
        self.folders().find(|folder| has_rules(&self.root.join(folder))).unwrap_or_default()
    }

    /// Where [that package](Self::package) is, or else the root.
    pub fn package_root(&self) -> PathBuf {
        self.root.join(self.package()).components().collect()
    }

    /// The top of the work tree that an agent in `cwd` works on: a linked one of its repository, or else the root.
    pub fn tree(&self, cwd: &Path) -> PathBuf {
        Disk::new(&self.root).at(cwd).root().to_owned()
    }

    /// Whether the project at `root` is this one, perhaps in another work tree.
    pub fn is_kin(&self, root: &Path) -> bool {
        self.root == root || Checkout::at(&self.root).zip(Checkout::at(root)).is_some_and(|(a, b)| a.is_kin(&b))
    }

    /// Where the settings for all of a user's projects go. Their rules go beside them.
    pub fn user_settings() -> Option<PathBuf> {
        let chosen = env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        Some(chosen.or_else(|| Some(env::home_dir()?.join(".config")))?.join("checkrein").join(FILE_NAME))
    }

    /// Those of its settings files that are not the user's own, the nearest first.
    pub fn own_settings(&self) -> impl Iterator<Item = &PathBuf> {
        let users = Self::user_settings();
        self.settings.iter().filter(move |path| Some(*path) != users.as_ref())
    }

    fn find_settings(&self) -> Vec<PathBuf> {
        let own = self.folders().map(|folder| self.root.join(folder)).chain([self.root.clone()]);
        let outer = self.main_tree.iter().chain([&self.root]).flat_map(|top| top.ancestors()).map(Path::to_owned);
        let mut found = Vec::new();
        for path in own.chain(outer).map(|folder| folder.join(FILE_NAME)).chain(Self::user_settings()) {
            if !found.contains(&path) && path.symlink_metadata().is_ok() {
                found.push(path);
            }
        }
        found
    }
}

/// A home folder may be a repository, or have rules. It is the root only of work that has no nearer one.
fn root_of(cwd: &Path) -> &Path {
    let home = env::home_dir().unwrap_or_default();
    let is_above_projects = |folder: &&Path| home.starts_with(folder);
    let own = || cwd.ancestors().take_while(|folder| !is_above_projects(folder));
    let repository = own().find_map(|folder| Some((folder, Checkout::at(folder)?)));
    // A linked worktree that lies in the main one is no package of it.
    let main_tree = repository.as_ref().and_then(|(_, checkout)| checkout.main_tree());
    let top = repository.as_ref().map(|(top, _)| *top);
    let outer = own().filter(|folder| top.is_none_or(|top| !folder.starts_with(top)));
    let ruled = outer.filter(|folder| main_tree.is_none_or(|main| !folder.starts_with(main)) && has_rules(folder));
    let holding = |name| cwd.ancestors().find(|folder| folder.join(name).symlink_metadata().is_ok());
    let nearest = cwd.ancestors().find(|folder| has_rules(folder));
    let at_home = nearest.filter(is_above_projects).filter(|_| main_tree.is_none());
    at_home.or(ruled.last()).or(top).or_else(|| holding(FILE_NAME)).or_else(|| holding(".git")).unwrap_or(cwd)
}

/// Whether a folder has a rule file of its own under a usual name. Those in `docs` are of the folder above.
pub(crate) fn has_rules(folder: &Path) -> bool {
    let has = |path: &str| folder.join(path).symlink_metadata().is_ok();
    let parts = ["", ".forbidden", ".approval", ".done", ".startup", ".uncertainty"];
    (has("docs") && parts.iter().any(|part| has(&format!("docs/agent-rules{part}.md"))))
        || (!folder.ends_with("docs") && has("agent-rules.md"))
}
