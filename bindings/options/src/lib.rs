//! A run's options as plain data, the way another language has them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use checkrein::{Ledger, RunBuilder};
use serde::Deserialize;

/// All that a [`RunBuilder`] takes, but for functions.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// Each as [`RunBuilder::limit`] takes it.
    pub limits: BTreeMap<String, String>,
    /// As [`RunBuilder::agent`].
    pub agent: Option<String>,
    /// As [`RunBuilder::folder`].
    pub folder: Option<PathBuf>,
    /// As [`Ledger::named`] takes it.
    pub ledger: Option<PathBuf>,
    /// As [`RunBuilder::key`].
    pub key: Option<String>,
    /// Each as [`RunBuilder::label`] takes it, with `=` between its key and its value.
    pub labels: BTreeMap<String, String>,
}

impl Options {
    /// `run`, with those of these that are given.
    pub fn apply(self, mut run: RunBuilder) -> RunBuilder {
        run = self.limits.iter().fold(run, |run, (name, amount)| run.limit(name, amount));
        run = self.labels.iter().fold(run, |run, (key, value)| run.label(format!("{key}={value}")));
        run = self.agent.into_iter().fold(run, RunBuilder::agent);
        run = self.folder.into_iter().fold(run, RunBuilder::folder);
        run = self.ledger.map(Ledger::named).into_iter().fold(run, RunBuilder::ledger);
        self.key.into_iter().fold(run, RunBuilder::key)
    }
}
