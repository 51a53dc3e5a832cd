//! Makes one policy of all the settings files that apply.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use checkrein_core::{Limits, Policy, Pool};
use toml::de::{DeTable, DeValue};

use crate::schema::{self, File, LintSettings};
use crate::{Error, Invalid, Notify};

/// One settings file that has no mistake.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Where it is.
    pub path: PathBuf,
    text: String,
    file: File,
}

impl Settings {
    /// Those in `text`, or its first mistake.
    pub fn parse(text: String, path: &Path) -> Result<Self, Error> {
        Ok(Self { file: crate::parse_file(&text, path)?, path: path.to_owned(), text })
    }

    /// Those in the file at `path`, or its first mistake.
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(crate::read(path)?, path)
    }

    /// The file's text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Its text without the address of its webhook, which is a secret.
    pub fn text_to_keep(&self) -> Cow<'_, str> {
        let cleared = self.file.notify.webhook.as_ref().and_then(|webhook| webhook.left_out_of(&self.text));
        cleared.map_or(Cow::Borrowed(self.text.as_str()), Cow::Owned)
    }

    /// Where it sends notices.
    pub fn notify(&self) -> &Notify {
        &self.file.notify
    }

    /// The limits that it gives a run, which is `attended` or not.
    pub fn limits(&self, attended: bool) -> Limits {
        self.file.limits(attended)
    }
}

/// The policy of a `project` whose files these are, the nearest first, for a `user` with these settings of their own.
///
/// Of each key the nearest file's value counts, but no limit is looser than the user's. A project's budget for a
/// period binds its own runs, and the user's binds all.
pub fn merge(project: &[Settings], user: Option<&Settings>) -> Result<Policy, Error> {
    let own = overlay(project.iter().rev())?;
    let Some(user) = user else { return Ok(own.policy()) };
    let all = overlay([user].into_iter().chain(project.iter().rev()))?;
    let periods = [own.periods(Pool::Project), user.file.periods(Pool::All)].concat();
    Ok(Policy { periods, ..all.with_strictest(&own, &user.file).policy() })
}

/// What these files, the nearest first, ask of `checkrein lint`.
pub fn merge_lint(files: &[Settings]) -> Result<LintSettings, Error> {
    Ok(overlay(files.iter().rev())?.lint)
}

/// One file with the keys of all these. Where two have the same key, the later counts.
fn overlay<'s>(files: impl Iterator<Item = &'s Settings>) -> Result<File, Error> {
    let files: Vec<_> = files.collect();
    let [_, .., nearest] = files.as_slice() else {
        return Ok(files.first().map(|only| only.file.clone()).unwrap_or_default());
    };
    let mut all = DeTable::default();
    for settings in &files {
        let document = DeTable::parse(settings.text.trim_start_matches('\u{feff}'));
        document.into_iter().for_each(|document| put(&mut all, document.into_inner()));
    }
    schema::file(&all).map_err(|fault| {
        let message = format!("does not merge with the other settings: {}", fault.what.message);
        Invalid::new(message, fault.what.cure).in_file(&nearest.path, None)
    })
}

fn put<'t>(all: &mut DeTable<'t>, over: DeTable<'t>) {
    for (key, value) in over {
        match (all.get_mut(&key).map(toml::Spanned::get_mut), value.get_ref()) {
            (Some(DeValue::Table(inner)), DeValue::Table(more)) => put(inner, more.clone()),
            _ => drop(all.insert(key, value)),
        }
    }
}
