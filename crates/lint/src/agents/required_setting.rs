//! An agent lacks a setting that the project requires.

use crate::document::{Node, Value};
use crate::text::quoted;
use crate::{File, Finding, Kind, Rule, Sample, Severity};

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
    check: |tree| tree.each_host_file(check),
};

fn check(file: &File) -> Vec<Finding> {
    let required = file.host().and_then(|host| file.project.settings().ok()?.require.get(host.name()));
    let Some(required) = required else { return Vec::new() };
    let definitions = file.definitions();
    let mut agents: Vec<_> =
        definitions.iter().filter(|it| it.is_whole_agent()).map(|it| (Some(it.node), it.span.clone())).collect();
    if definitions.is_empty() && matches!(file.kind, Kind::Agent(_)) {
        agents.push((None, 0..0));
    }
    let mut findings = Vec::new();
    for (agent, whole) in agents {
        for setting in required {
            let (path, wanted) =
                setting.split_once([':', '=']).map_or((&**setting, None), |(key, it)| (key, Some(it.trim())));
            let found = agent.and_then(|it| it.get(path.trim())).filter(|it| !matches!(it.value, Value::Null));
            if found.is_none() || wanted.is_some_and(|it| found.and_then(Node::scalar).as_deref() != Some(it)) {
                let span = found.map_or(&whole, |node| &node.span).clone();
                let message = format!("the agent lacks {}, which checkrein.toml requires", quoted(setting));
                findings.push(Finding::new(file, span, Severity::Warning, message).help("set it"));
            }
        }
    }
    findings
}
