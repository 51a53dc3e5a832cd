//! Makes `checkrein status` a host's status line, where nothing else is.

use checkrein_hosts::Host;
use checkrein_hosts::setup::{Error, Form, Installed, Layout, Scope, lookup};

use super::settings::{STATUS_LINE, Settings};
use super::{Action, Change, Site};

impl Site {
    /// Whether a host has a status line, and none of the settings that it reads here has taken that.
    pub fn has_free_status_line(&self, host: &Host) -> bool {
        let [project, user] = [Scope::Project, Scope::User].map(|it| self.started_here(host).file(host.setup, it));
        let files = [project.with_file_name("settings.local.json"), project, user];
        layout(host).is_some() && lookup(&files, &format!("/{STATUS_LINE}")).is_ok_and(|found| found.is_empty())
    }

    /// Puts the status line beside a host's hooks, if it is free.
    pub fn add_status_line(&self, host: &Host, scope: Scope) -> Result<Option<Change>, Error> {
        let site = self.started_here(host);
        let layout = layout(host).filter(|_| self.has_free_status_line(host));
        let Some((layout, Installed { path, text, .. })) = layout.zip(site.installed(host, scope)?) else {
            return Ok(None);
        };
        let text = Settings::parse(host, layout, &path, &text)?.with_status_line();
        checkrein_policy::write(&path, &text).map_err(Error::io(&path))?;
        Ok(Some(Change { path, action: Action::Updated }))
    }
}

fn layout(host: &Host) -> Option<&'static Layout> {
    match &host.setup.form {
        Form::Settings(layout) if layout.has_status_line => Some(layout),
        _ => None,
    }
}
