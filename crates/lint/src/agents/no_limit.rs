//! An agent with no limit on its steps, in a host that checkrein does not govern.

use crate::definition::Definition;
use crate::{Finding, Rule, Sample, Severity, Tree};

pub(crate) const RULE: Rule = Rule {
    name: "no-limit",
    summary: "An agent with no limit on its steps, in a host that checkrein does not govern.",
    explanation: "Nothing ends the agent if it loops. `checkrein init` gives every agent of the host a budget. \
        Gemini CLI has a limit by default. In opencode 1, `steps` only asks the model to finish.",
    sample: Sample {
        path: ".claude/agents/reviewer.md",
        bad: "---\nname: reviewer\ndescription: Reviews changes.\n---\n",
        good: "---\nname: reviewer\ndescription: Reviews changes.\nmaxTurns: 40\n---\n",
        beside: &[],
    },
    check: |tree| tree.each_definition(|definition| check(definition, tree)),
};

fn check(definition: &Definition, tree: &Tree) -> Option<Finding> {
    let host = definition.host;
    let limits = host.files()?.step_limits?;
    let is_governed = || tree.governed.contains(&host) || definition.file.project.is_governed(host);
    if !definition.is_whole_agent() || limits.iter().any(|key| definition.node.get(key).is_some()) || is_governed() {
        return None;
    }
    let or_set = limits.first().map(|key| format!(", or set `{key}`")).unwrap_or_default();
    let help = format!("run `checkrein init --host {}`{or_set}", host.name());
    Some(definition.finding(&definition.span, Severity::Info, "the agent has no limit", "lets it run for ever", &help))
}
