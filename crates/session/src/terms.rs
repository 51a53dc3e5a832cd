//! What a run is held to: its project's settings and rules, under the run's own limits.

use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use checkrein_core::{Limits, Policy, RunState, Terms};

use crate::loaded::Loaded;
use crate::{Governor, Project};

/// The project of a run that began at `root`: it keeps its settings wherever its agent wanders. With it come the rule
/// files that the run began with there.
fn project_of<'t>(root: &Path, terms: &'t Terms, cwd: &Path) -> (Project, &'t [String]) {
    let began_with: Vec<_> = terms.settings.iter().chain(&terms.outer_settings).map(PathBuf::from).collect();
    let start = began_with.first().and_then(|nearest| nearest.parent()).filter(|folder| folder.starts_with(root));
    let mut project = Project::at(root, start.unwrap_or(root)).entered_at(cwd);
    // A file that has gone, as after `git clean`, counts as broken, so its limits still hold.
    if began_with.iter().any(|path| !project.settings.contains(path)) {
        project.settings = began_with;
    }
    if cwd != root && !project.is_governed(&terms.rule_files) {
        let here = Project::find(cwd);
        if !project.is_kin(&here.root) {
            return (here, &[]);
        }
        project = Project::at(root, cwd);
    }
    (project, &terms.rule_files)
}

impl Project {
    /// Whether it has settings of its own, or one of these `rule_files` is its own.
    pub(crate) fn is_governed(&self, rule_files: &[String]) -> bool {
        rule_files.iter().any(|file| Path::new(file).is_relative()) || self.own_settings().next().is_some()
    }
}

impl Governor {
    /// The policy of `run`, whose agent is now working in `cwd`.
    pub(crate) fn load(&self, run: Option<&RunState>, cwd: &Path) -> Loaded {
        let begun = run.map(|run| (run.start().project.as_str(), run.terms()));
        let read = || match begun {
            Some((root, terms)) => {
                let (project, rule_files) = project_of(root.as_ref(), terms, cwd);
                self.read(project, Some(rule_files), terms.limits)
            }
            None => self.read(Project::find(cwd), None, Limits::default()),
        };
        self.lately((begun, cwd.as_os_str()), read)
    }

    /// What `read` gives; or, in a warm governor, what it gave lately for this `key`.
    pub(crate) fn lately(&self, key: impl Hash, read: impl Fn() -> Loaded) -> Loaded {
        self.fresh.as_ref().map_or_else(&read, |fresh| fresh.get_or(key, &read))
    }

    /// The policy of a run that was given these `limits`, and that `began_with` these rule files unless it is new.
    pub(crate) fn read(&self, project: Project, began_with: Option<&[String]>, limits: Limits) -> Loaded {
        let (mut policy, broken, rule_files) = match &self.policy {
            Some(policy) => (Policy::clone(policy), Vec::new(), Vec::new()),
            None => {
                let (policy, mut broken) = project.policy_in_force(&self.ledger);
                let in_force = project.rules_in_force(&self.ledger, began_with, &self.functions);
                broken.extend(in_force.fault);
                (Policy { rules: in_force.rules, ..policy }, broken, in_force.files)
            }
        };
        policy.agents.extend(self.enclosing.iter().flat_map(|enclosing| enclosing.shares()));
        policy.has_default_steps &= limits.steps.or(self.ceiling.steps).is_none();
        [policy.budget, policy.attended] =
            [policy.budget, policy.attended].map(|it| self.ceiling.under(limits.over(it)));
        Loaded { project, policy: Arc::new(policy), broken, rule_files }
    }
}
