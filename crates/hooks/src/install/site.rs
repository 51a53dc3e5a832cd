//! Finds a project, the hosts in use there, and the hooks that they have.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use checkrein_hosts::setup::{Error, Form, Installed, Scope, Setup, file};
use checkrein_hosts::{HOSTS, Host, plugin};
use checkrein_ledger::Ledger;
use checkrein_policy::FILE_NAME as POLICY_FILE;
use checkrein_session::{Checkout, Project, folders_under};

use super::command;
use super::settings::Settings;

/// A project and its user.
#[derive(Clone)]
pub struct Site {
    pub(crate) project: Project,
    /// The folder that gets the project's hooks.
    pub(crate) root: PathBuf,
    /// The working folder, where a host would be started.
    pub(crate) cwd: PathBuf,
    pub(crate) home: PathBuf,
    pub(crate) ledger: Ledger,
}

impl Site {
    /// The project around the working folder.
    pub fn here() -> Result<Self, Error> {
        let cwd = env::current_dir().map_err(Error::io(".".as_ref()))?;
        let home = env::home_dir().ok_or_else(|| Error::new("~".as_ref(), "there is no home folder", "set HOME"))?;
        // Settings may come from further up, but a host looks no further than the repository, and hooks in the home
        // folder would be the user's.
        let is_root = |folder: &&Path| [POLICY_FILE, ".git"].iter().any(|name| folder.join(name).exists());
        let root = cwd.ancestors().take_while(|folder| *folder != home).find(is_root).unwrap_or(&cwd).to_owned();
        Ok(Self { project: Project::find(&cwd), root, cwd, home, ledger: Ledger::of_user() })
    }

    /// The folder that gets the project's hooks.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The site whose hooks a host would run if it were started in the working folder.
    pub fn started_here(&self, host: &Host) -> Self {
        let at = |folder: &Path| Self { root: folder.to_owned(), ..self.clone() };
        if !host.setup.looks_up {
            return at(&self.cwd);
        }
        let top = Checkout::holding(&self.cwd).map(|checkout| checkout.top).filter(|top| *top != self.home);
        let folders = self.cwd.ancestors().take_while(|folder| folder.starts_with(top.as_ref().unwrap_or(&self.root)));
        folders.map(at).find(|site| site.has_hooks(host, Scope::Project)).unwrap_or_else(|| self.clone())
    }

    /// The nearest folder that has a host's hooks, in the project or in its repository's main work tree.
    pub(crate) fn nearest_hooks(&self, host: &Host) -> Option<&Path> {
        let own = self.cwd.ancestors().take_while(|folder| folder.starts_with(&self.project.root));
        let folders = own.chain([self.root.as_path()]).chain(self.project.main_tree.as_deref());
        let has_hooks = |root: &&Path| Self { root: root.into(), ..self.clone() }.has_hooks(host, Scope::Project);
        folders.filter(|folder| *folder != self.home).find(has_hooks)
    }

    /// The sites that get a host's hooks: this one, and the working folder if a start there would miss those.
    pub(crate) fn for_hooks(&self, host: &Host, scope: Scope) -> Vec<Self> {
        let is_missed = scope == Scope::Project && !host.setup.looks_up && self.cwd != self.root;
        [self.clone()].into_iter().chain(is_missed.then(|| self.started_here(host))).collect()
    }

    /// The sites of the folders under this one, in each of which `init` may have been run.
    pub(crate) fn below(&self) -> Vec<Self> {
        // A folder that nothing marks as a project may hold other projects, as a home folder does.
        let is_marked = [POLICY_FILE, ".git"].iter().any(|name| self.root.join(name).exists());
        let folders = (is_marked && !self.home.starts_with(&self.root)).then(|| folders_under(&self.root));
        folders.into_iter().flatten().map(|root| Self { root, ..self.clone() }).collect()
    }

    /// The hosts that have files in the project or the user's home, or a program on the PATH.
    pub fn hosts_in_use(&self) -> Vec<&'static Host> {
        let is_used = |setup: &Setup| {
            let mut folders = [&self.root, &self.cwd, &self.project.root].into_iter().chain(&self.project.main_tree);
            let is_in = |folder: &PathBuf| setup.signs.iter().chain([&setup.folder]).any(|it| folder.join(it).exists());
            folders.any(is_in)
                || self.folder(setup, Scope::User).exists()
                || setup.programs.iter().any(|program| command::on_path(program).next().is_some())
        };
        HOSTS.iter().copied().filter(|host| is_used(host.setup)).collect()
    }

    /// Whether a host has checkrein's hooks, in working order or not.
    pub fn has_hooks(&self, host: &Host, scope: Scope) -> bool {
        !matches!(self.installed(host, scope), Ok(None))
    }

    /// What a person has yet to do before the host runs its hooks, such as to trust them.
    pub fn steps_owed(&self, host: &Host, scope: Scope) -> Vec<String> {
        let steps = || {
            let Some(installed) = self.installed(host, scope)? else { return Ok(Vec::new()) };
            if let Form::Settings(layout) = &host.setup.form {
                layout.check_readable(&installed.path, &installed.text)?;
            }
            (host.setup.obstacles)(&installed)
        };
        steps().unwrap_or_else(|error: Error| vec![error.to_string()])
    }

    /// How long an unattended run here waits for a person.
    pub(crate) fn wait(&self) -> Option<Duration> {
        self.project.policy().ok()?.wait
    }

    pub(crate) fn folder(&self, setup: &Setup, scope: Scope) -> PathBuf {
        setup.folder_for(scope, &self.root, &self.home)
    }

    pub(crate) fn file(&self, setup: &Setup, scope: Scope) -> PathBuf {
        self.folder(setup, scope).join(setup.file)
    }

    /// A host's hooks, if it has any. A file that never mentions checkrein is not judged.
    pub(crate) fn installed(&self, host: &Host, scope: Scope) -> Result<Option<Installed<'_>>, Error> {
        let path = self.file(host.setup, scope);
        let Some(text) = file::read(&path)?.filter(|text| text.contains("checkrein")) else { return Ok(None) };
        let hooks = match &host.setup.form {
            Form::Settings(layout) => {
                Some(Settings::parse(host, layout, &path, &text)?.hooks()).filter(|hooks| !hooks.is_empty())
            }
            Form::Plugin(_) => plugin::is_ours(&text).then(Vec::new),
        };
        Ok(hooks.map(|hooks| Installed { root: &self.root, home: &self.home, scope, path, text, hooks }))
    }
}
