//! What a run is held to: its project's settings and rules, under the run's own limits.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use checkrein_core::Policy;

use crate::{Governor, Limits, Project};

/// How long a warm governor goes by what it has read.
const FRESH_FOR: Duration = Duration::from_secs(1);
const MOST_FRESH: usize = 256;

/// A project's policy, ready to decide by.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Terms {
    pub project: Project,
    pub policy: Arc<Policy>,
    /// What is wrong with the settings or the rules.
    pub broken: Vec<String>,
    /// The rule files that are there, a line each.
    pub rule_files: String,
}

/// What a run began under, as its session remembers it.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(crate) struct Origin<'a> {
    pub root: Option<&'a str>,
    pub settings: Option<&'a str>,
    pub rule_files: &'a str,
    /// [`Limits`] in JSON, or nothing.
    pub limits: &'a str,
}

impl Origin<'_> {
    /// A run keeps its project's settings wherever its agent wanders.
    fn project(&self, cwd: &Path) -> Project {
        let pinned = self.root.map(PathBuf::from).map(|root| match self.settings.map(PathBuf::from) {
            // A file that has gone, as after `git clean`, counts as broken, so its limits still hold.
            Some(path) if !path.exists() || path.starts_with(&root) => Project { root, settings: Some(path) },
            _ if self.rule_files.is_empty() => Project::find(&root),
            _ => Project { settings: Project::find(&root).settings, root },
        });
        pinned
            .filter(|project| project.settings.is_some() || !self.rule_files.is_empty() || cwd == project.root)
            .unwrap_or_else(|| Project::find(cwd))
    }
}

/// The terms that were read lately, and when.
#[derive(Debug, Default)]
pub(crate) struct Fresh(Mutex<HashMap<u64, (Instant, Terms)>>);

impl Fresh {
    fn get_or(&self, key: impl Hash, read: impl FnOnce() -> Terms) -> Terms {
        let mut hasher = DefaultHasher::new();
        key.hash(&mut hasher);
        let (key, all) = (hasher.finish(), || self.0.lock().unwrap_or_else(PoisonError::into_inner));
        let known = all().get(&key).cloned();
        let terms = match known {
            Some((then, terms)) if then.elapsed() < FRESH_FOR => return terms,
            // The ledger knows an unchanged policy by its address.
            Some((_, old)) => Some(read()).filter(|new| *new != old).unwrap_or(old),
            None => read(),
        };
        let mut all = all();
        if all.len() >= MOST_FRESH {
            all.clear();
        }
        all.insert(key, (Instant::now(), terms.clone()));
        terms
    }
}

impl Governor {
    /// The terms of a run of this `origin`, whose agent is now working in `cwd`.
    pub(crate) fn terms(&self, origin: Origin, cwd: &Path) -> Terms {
        let read = || self.read_terms(origin.project(cwd), origin);
        self.fresh.as_ref().map_or_else(read, |fresh| fresh.get_or((origin, cwd.as_os_str()), read))
    }

    pub(crate) fn read_terms(&self, project: Project, origin: Origin) -> Terms {
        let (mut policy, broken, rule_files) = match &self.policy {
            Some(policy) => (Policy::clone(policy), Vec::new(), String::new()),
            None => {
                let (policy, broken_settings) = project.policy_in_force(&self.ledger);
                let in_force = project.rules_in_force(&self.ledger, origin.rule_files, &self.functions);
                let broken = broken_settings.into_iter().chain(in_force.fault).collect();
                (Policy { rules: in_force.rules, ..policy }, broken, in_force.files)
            }
        };
        policy.agents.extend(self.enclosing.iter().flat_map(|enclosing| enclosing.shares()));
        let limits: Limits = serde_json::from_str(origin.limits).unwrap_or_default();
        [policy.budget, policy.attended] =
            [policy.budget, policy.attended].map(|it| self.ceiling.under(limits.over(it)));
        Terms { project, policy: Arc::new(policy), broken, rule_files }
    }
}
