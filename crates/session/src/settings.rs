//! The settings in force: all the files that apply, merged, with the last good text of any that is broken.

use std::env;
use std::path::Path;

use checkrein_core::{PeriodBudget, Policy, UserLimits};
use checkrein_ledger::Ledger;
use checkrein_policy::{Error, Settings};

use crate::{Fault, Project};

impl Project {
    /// Its settings files, in the order of [their paths](Self::settings); or the first mistake in them.
    pub fn read_settings(&self) -> Result<Vec<Settings>, Error> {
        self.settings.iter().map(|path| Settings::read(path)).collect()
    }

    /// Its policy, without its [rules](Self::rules): the defaults if it has no settings.
    pub fn policy(&self) -> Result<Policy, Error> {
        self.merge(self.read_settings()?)
    }

    /// Its policy, with a word for the person on each file that is broken. That file's last good text stands in.
    pub(crate) fn policy_in_force(&self, ledger: &Ledger) -> (Policy, Vec<Fault>) {
        let (mut files, mut faults) = (Vec::new(), Vec::new());
        for path in &self.settings {
            match Settings::read(path) {
                Ok(settings) => {
                    // A ledger that cannot be written is reported by the session.
                    let _ = ledger.keep(path, &*settings.text_to_keep());
                    files.push(settings);
                }
                Err(error) => {
                    let last_good = ledger.kept(path).and_then(|text| Settings::parse(text, path).ok());
                    faults.push(Fault::Settings { error: error.to_string(), has_last_good: last_good.is_some() });
                    files.extend(last_good);
                }
            }
        }
        let policy = self.merge(files).unwrap_or_else(|error| {
            faults.push(Fault::Settings { error: error.to_string(), has_last_good: false });
            Policy::default()
        });
        (policy, faults)
    }

    /// All the work trees of a repository share its budgets for periods, so a linked one cannot loosen the main one's.
    fn merge(&self, mut files: Vec<Settings>) -> Result<Policy, Error> {
        let users = files.pop_if(|last| Self::user_settings().is_some_and(|path| path == last.path));
        let mut policy = checkrein_policy::merge(&files, users.as_ref())?;
        if let Some(main) = &self.main_tree {
            files.retain(|file| file.path.parent().is_some_and(|folder| main.starts_with(folder)));
            checkrein_policy::merge(&files, None)?.periods.into_iter().for_each(|it| tighten(&mut policy.periods, it));
        }
        Ok(Policy { users: users.as_ref().map(limits_of).transpose()?.map(Into::into), ..policy })
    }
}

fn limits_of(users: &Settings) -> Result<UserLimits, Error> {
    let in_home = env::home_dir().and_then(|home| Some(Path::new("~").join(users.path.strip_prefix(home).ok()?)));
    Ok(UserLimits {
        file: in_home.as_ref().unwrap_or(&users.path).display().to_string(),
        of_run: [false, true].map(|attended| users.limits(attended)),
        alone: checkrein_policy::merge(&[], Some(users))?,
    })
}

fn tighten(budgets: &mut Vec<PeriodBudget>, other: PeriodBudget) {
    match budgets.iter_mut().find(|own| own.pool == other.pool && own.period == other.period) {
        Some(own) => own.limits = own.limits.least(&other.limits),
        None => budgets.push(other),
    }
}
