//! Runs the rules over a tree, less those that a project or a comment silences.

use std::collections::HashMap;

use checkrein_policy::FILE_NAME;

use crate::suppression::Suppressions;
use crate::text::{nearest, quoted};
use crate::{Finding, Project, RULES, Tree};

impl Tree {
    /// What every rule finds, by file and line.
    pub fn lint(&self) -> Vec<Finding> {
        let (mut findings, mut suppressions) = (Vec::new(), HashMap::new());
        for rule in RULES {
            findings.extend((rule.check)(self).into_iter().map(|finding| Finding { rule: rule.name, ..finding }));
        }
        findings.retain(|finding| {
            let Some(file) = self.file(finding) else { return true };
            let is_ignored = file.project.settings().is_ok_and(|it| it.ignore.iter().any(|rule| rule == finding.rule));
            !is_ignored
                && !suppressions.entry(&file.path).or_insert_with(|| Suppressions::of(file)).cover(file, finding)
        });
        findings.sort_by(|a, b| (a.path.as_os_str(), a.span.start).cmp(&(b.path.as_os_str(), b.span.start)));
        findings
    }

    /// What is wrong with the checkrein.toml of a project in the tree, if anything.
    pub fn bad_settings(&self) -> Option<String> {
        self.files.iter().find_map(|file| mistake_in(&file.project))
    }
}

fn mistake_in(project: &Project) -> Option<String> {
    let ignored = match project.settings() {
        Ok(settings) => &settings.ignore,
        Err(why) => return Some(why.to_owned()),
    };
    let name = ignored.iter().find(|name| RULES.iter().all(|rule| rule.name != *name))?;
    Some(format!("{}: `ignore` names {}", project.root.join(FILE_NAME).display(), no_such_rule(name)))
}

/// The end of a sentence about a name that no rule has.
pub fn no_such_rule(name: &str) -> String {
    let names: Vec<_> = RULES.iter().map(|rule| rule.name).collect();
    let cure = nearest(name, names.iter().copied()).map_or(format!("one of {}", names.join(", ")), quoted);
    format!("{}, which is not a rule; use {cure}", quoted(name))
}
