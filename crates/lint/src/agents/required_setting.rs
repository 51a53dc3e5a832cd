//! An agent lacks a setting that the project requires.

use checkrein_hosts::schema::Value;

use crate::definition::Definition;
use crate::text::quoted;
use crate::{Finding, Rule, Sample, Severity};

pub(crate) const RULE: Rule = Rule {
    name: "required-setting",
    summary: "An agent lacks a setting that the project requires.",
    explanation: "The requirements are in checkrein.toml, under `[lint.require]`.",
    sample: Sample {
        path: ".opencode/agents/reviewer.md",
        bad: "---\nsteps: 40\n---\n",
        good: "---\nsteps: 40\npermission:\n  doom_loop: deny\n---\n",
        beside: &[("checkrein.toml", "[lint.require]\nopencode = [\"steps\", \"permission.doom_loop: deny\"]\n")],
    },
    check: |tree| tree.each_definition(check),
};

fn check(definition: &Definition) -> Vec<Finding> {
    let finding = |setting: &String| {
        let (path, wanted) =
            setting.split_once([':', '=']).map_or((&**setting, None), |(key, it)| (key, Some(it.trim())));
        let found = definition.node.get(path.trim()).filter(|node| !matches!(node.value, Value::Null));
        if found.is_some_and(|node| wanted.is_none() || node.scalar().as_deref() == wanted) {
            return None;
        }
        let span = found.map_or(&definition.span, |node| &node.span).clone();
        let message = format!("the agent lacks {}, which checkrein.toml requires", quoted(setting));
        Some(Finding::new(definition.file, span, Severity::Warning, message, "set it"))
    };
    let settings = definition.file.project.settings().ok().filter(|_| definition.is_whole_agent());
    settings.and_then(|it| it.require.get(definition.host.name())).into_iter().flatten().filter_map(finding).collect()
}
