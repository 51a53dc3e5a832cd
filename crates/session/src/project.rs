//! Finds a project and its settings.

use std::env;
use std::path::{Path, PathBuf};

use checkrein_core::Policy;
use checkrein_ledger::Ledger;
use checkrein_policy::{Error, FILE_NAME};

use crate::Fault;

/// The folder that an agent works in, and the settings that govern it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    /// The nearest folder with a rule file; else with a `checkrein.toml`; else the root of the repository; else the working folder.
    pub root: PathBuf,
    /// The nearest `checkrein.toml`; else the user's own, if there is one.
    pub settings: Option<PathBuf>,
}

impl Project {
    /// The project that `cwd` is in.
    pub fn find(cwd: &Path) -> Self {
        let holding = |name| cwd.ancestors().find(|folder| folder.join(name).symlink_metadata().is_ok());
        let settled = holding(FILE_NAME);
        Self {
            root: cwd
                .ancestors()
                .find(|folder| has_rules(folder))
                .or(settled)
                .or_else(|| holding(".git"))
                .unwrap_or(cwd)
                .to_owned(),
            settings: settled
                .map(|folder| folder.join(FILE_NAME))
                .or_else(|| Self::user_settings().filter(|path| path.symlink_metadata().is_ok())),
        }
    }

    /// Where the settings for all of a user's projects go.
    pub fn user_settings() -> Option<PathBuf> {
        let chosen = env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        Some(chosen.or_else(|| Some(env::home_dir()?.join(".config")))?.join("checkrein").join(FILE_NAME))
    }

    /// Its policy, without its [rules](Self::rules): the defaults if it has no settings.
    pub fn policy(&self) -> Result<Policy, Error> {
        let Some(path) = &self.settings else { return Ok(Policy::default()) };
        checkrein_policy::parse(&checkrein_policy::read(path)?, path)
    }

    /// Its policy; or, if the settings are broken, the last good one or the defaults, and a word for the person.
    pub(crate) fn policy_in_force(&self, ledger: &Ledger) -> (Policy, Option<Fault>) {
        let Some(path) = &self.settings else { return (Policy::default(), None) };
        let read = checkrein_policy::read(path).and_then(|text| Ok((checkrein_policy::parse(&text, path)?, text)));
        match read {
            Ok((policy, text)) => {
                // A ledger that cannot be written is reported by the session.
                let _ = ledger.keep(path, &text);
                (policy, None)
            }
            Err(error) => {
                let last_good = ledger.kept(path).and_then(|text| checkrein_policy::parse(&text, path).ok());
                let fault = Fault::Settings { error: error.to_string(), has_last_good: last_good.is_some() };
                (last_good.unwrap_or_default(), Some(fault))
            }
        }
    }
}

/// Whether a folder has a rule file of its own. Those in `docs` are of the folder above.
fn has_rules(folder: &Path) -> bool {
    let has = |path: &str| folder.join(path).symlink_metadata().is_ok();
    let parts = ["", ".forbidden", ".approval", ".done", ".startup", ".uncertainty"];
    (has("docs") && parts.iter().any(|part| has(&format!("docs/agent-rules{part}.md"))))
        || (!folder.ends_with("docs") && has("agent-rules.md"))
}
