//! Installs and uninstalls: works out every edit first, then makes them.

use std::path::{Path, PathBuf};

use checkrein_hosts::setup::{Error, Form, Installed, Scope, file};
use checkrein_hosts::{HOSTS, Host, plugin};
use checkrein_policy::{FILE_NAME as POLICY_FILE, write as write_file};
use checkrein_session::Project;

use super::settings::Settings;
use super::site::Site;
use super::undo::Undo;
use super::{link, starter};

/// What was done to a file.
pub struct Change {
    /// The file.
    pub path: PathBuf,
    /// What was done.
    pub action: Action,
}

/// What can be done to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// It is new.
    Created,
    /// It was edited.
    Updated,
    /// It was left alone.
    Kept,
    /// It is gone.
    Removed,
}

/// A change that is worked out and not yet made.
struct Edit {
    path: PathBuf,
    old: Option<String>,
    new: Option<String>,
    /// The note to leave for `uninstall`, unless the present one stands.
    undo: Option<Undo>,
}

impl Site {
    /// Installs the hooks, and a `checkrein.toml` if none applies. If any host's file is broken, nothing is changed.
    pub fn init(&self, scope: Scope, hosts: &[&Host]) -> Result<Vec<Change>, Error> {
        let edits = self.places(scope, hosts).map(|(site, host)| site.put_in(host, scope));
        let mut edits = edits.collect::<Result<Vec<_>, _>>()?;
        let is_governed = scope == Scope::Project && !self.project.settings.is_empty();
        if let Some(path) = self.policy_file(scope).filter(|path| !is_governed && path.symlink_metadata().is_err()) {
            let undo = Some(Undo { text: None, folder: self.empty_folder_above(&path) });
            edits.push(Edit { path, old: None, new: Some(starter::text()), undo });
        }
        link::renew()?;
        edits.into_iter().map(|edit| self.apply(edit)).collect()
    }

    /// Takes the hooks out, those of packages too, and with the last of them a `checkrein.toml` that is as `init` wrote it.
    pub fn uninstall(&self, scope: Scope, hosts: &[&Host]) -> Result<Vec<Change>, Error> {
        let mut edits = Vec::<Edit>::new();
        let below = if scope == Scope::Project { self.below() } else { Vec::new() };
        let below = below.iter().flat_map(|site| hosts.iter().map(move |&host| (site.clone(), host)));
        for (site, host) in self.places(scope, hosts).chain(below) {
            if let Some(Installed { path, text, .. }) = site.installed(host, scope)?
                && edits.iter().all(|edit| edit.path != path)
            {
                let new = Undo::load(&self.ledger, &path).restore(without(host, &path, &text)?);
                let is_linked_json = || path.is_symlink() && matches!(host.setup.form, Form::Settings(_));
                let new = new.or_else(|| is_linked_json().then(|| "{}\n".to_owned()));
                edits.push(Edit { path, old: Some(text), new, undo: Some(Undo::default()) });
            }
        }
        let mut others = HOSTS.iter().filter(|other| hosts.iter().all(|host| host.name != other.name));
        if !others.any(|other| self.has_hooks(other, scope))
            && let Some(path) = self.policy_file(scope)
            && let Ok(Some(old)) = file::read(&path)
        {
            let new = Some(old.clone()).filter(|text| text.lines().ne(starter::text().lines()));
            edits.push(Edit { path, old: Some(old), new, undo: Some(Undo::default()) });
        }
        edits.into_iter().map(|edit| self.apply(edit)).collect()
    }

    fn places<'h>(&self, scope: Scope, hosts: &[&'h Host]) -> impl Iterator<Item = (Self, &'h Host)> {
        hosts.iter().flat_map(move |&host| self.for_hooks(host, scope).into_iter().map(move |site| (site, host)))
    }

    fn policy_file(&self, scope: Scope) -> Option<PathBuf> {
        match scope {
            Scope::Project => Some(self.root.join(POLICY_FILE)),
            Scope::User => Project::user_settings(),
        }
    }

    fn put_in(&self, host: &Host, scope: Scope) -> Result<Edit, Error> {
        let path = self.file(host.setup, scope);
        let (old, is_first) = (file::read(&path)?, self.installed(host, scope)?.is_none());
        let new = match &host.setup.form {
            Form::Settings(layout) => {
                Settings::parse(host, layout, &path, old.as_deref().unwrap_or("{}\n"))?.with(self.wait())
            }
            Form::Plugin(_) if is_first && old.is_some() => {
                return Err(Error::new(&path, "is not checkrein's plugin", "give it another name"));
            }
            Form::Plugin(source) => plugin::render(source, host.name),
        };
        let left = without(host, &path, &new)?;
        let text = old.clone().filter(|old| Some(old) != left.as_ref()).map(|old| (left, old));
        let undo = is_first.then(|| Undo { text, folder: self.empty_folder_above(&path) });
        Ok(Edit { path, old, new: Some(new), undo })
    }

    /// The folder that `uninstall` would take for one of `init`'s making.
    fn empty_folder_above(&self, path: &Path) -> Option<PathBuf> {
        let nearest = path.ancestors().find(|folder| folder.exists())?;
        let is_empty = nearest.read_dir().ok()?.next().is_none();
        (is_empty && nearest != self.home && nearest != self.root).then(|| nearest.to_owned())
    }

    fn apply(&self, Edit { path, old, new, undo }: Edit) -> Result<Change, Error> {
        let action = match (&old, &new) {
            _ if old == new => Ok(Action::Kept),
            (None, Some(text)) => write_file(&path, text).map(|()| Action::Created),
            (Some(_), Some(text)) => write_file(&path, text).map(|()| Action::Updated),
            (_, None) => {
                let old_folder = Undo::load(&self.ledger, &path).folder.unwrap_or_default();
                file::remove(&path, &[&self.root, &self.cwd, &self.home, &old_folder]).map(|()| Action::Removed)
            }
        };
        let action = action.map_err(Error::io(&path))?;
        undo.inspect(|undo| undo.save(&self.ledger, &path));
        Ok(Change { path, action })
    }
}

/// What is left of a host's file without checkrein.
fn without(host: &Host, path: &Path, text: &str) -> Result<Option<String>, Error> {
    match &host.setup.form {
        Form::Settings(layout) => Ok(Settings::parse(host, layout, path, text)?.without()),
        Form::Plugin(_) => Ok(None),
    }
}
