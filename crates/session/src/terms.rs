//! What a run is held to: its project's settings and rules, under the run's own limits.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use checkrein_core::{Policy, RunState, Terms};

use crate::loaded::Loaded;
use crate::{Governor, Project};

/// The project of a run that began at `root`: it keeps its settings wherever its agent wanders.
fn project_of(root: Option<&str>, terms: &Terms, cwd: &Path) -> Project {
    let pinned = root.map(PathBuf::from).map(|root| match terms.settings.as_ref().map(PathBuf::from) {
        // A file that has gone, as after `git clean`, counts as broken, so its limits still hold.
        Some(path) if !path.exists() || path.starts_with(&root) => Project { root, settings: Some(path) },
        _ if terms.rule_files.is_empty() => Project::find(&root),
        _ => Project { settings: Project::find(&root).settings, root },
    });
    pinned
        .filter(|project| project.settings.is_some() || !terms.rule_files.is_empty() || cwd == project.root)
        .unwrap_or_else(|| Project::find(cwd))
}

impl Governor {
    /// The policy of `run`, whose agent is now working in `cwd`.
    pub(crate) fn load(&self, run: Option<&RunState>, cwd: &Path) -> Loaded {
        let (root, none) = (run.map(|run| run.start().project.as_str()), Terms::default());
        let terms = run.map_or(&none, RunState::terms);
        let read = || self.read(project_of(root, terms, cwd), terms);
        self.fresh.as_ref().map_or_else(read, |fresh| fresh.get_or((root, terms, cwd.as_os_str()), read))
    }

    pub(crate) fn read(&self, project: Project, terms: &Terms) -> Loaded {
        let (mut policy, broken, rule_files) = match &self.policy {
            Some(policy) => (Policy::clone(policy), Vec::new(), Vec::new()),
            None => {
                let (policy, broken_settings) = project.policy_in_force(&self.ledger);
                let in_force = project.rules_in_force(&self.ledger, &terms.rule_files, &self.functions);
                let broken = broken_settings.into_iter().chain(in_force.fault).collect();
                (Policy { rules: in_force.rules, ..policy }, broken, in_force.files)
            }
        };
        policy.agents.extend(self.enclosing.iter().flat_map(|enclosing| enclosing.shares()));
        policy.has_default_steps &= terms.limits.steps.or(self.ceiling.steps).is_none();
        [policy.budget, policy.attended] =
            [policy.budget, policy.attended].map(|it| self.ceiling.under(terms.limits.over(it)));
        Loaded { project, policy: Arc::new(policy), broken, rule_files }
    }
}
