//! A key that the host does not have.

use super::strays::{Meant, strays};
use crate::definition::Definition;
use crate::text::quoted;
use crate::{Finding, Host, Rule, Sample};

pub(crate) const RULE: Rule = Rule {
    name: "unknown-key",
    summary: "A key that the host does not have.",
    explanation: "opencode sends it to the provider, and a strict provider refuses the request. Gemini CLI and Codex \
        drop the agent. Claude Code ignores the key.",
    sample: Sample {
        path: ".opencode/agents/reviewer.md",
        bad: "---\nsteps: 40\ncategory: review\n---\n",
        good: "---\nsteps: 40\n# category: review\n---\n",
        beside: &[],
    },
    check: |tree| tree.each_definition(check),
};

fn check(definition: &Definition) -> Vec<Finding> {
    let (severity, outcome) = definition.schema.if_unknown;
    let help = match (definition.host, definition.name) {
        (Host::OPENCODE, Some(_)) => "make it a comment, or put it under `options` if it is for the provider",
        _ => "remove it, or make it a comment",
    };
    let unknown = strays(definition).into_iter().filter(|stray| matches!(stray.meant, Meant::Nothing));
    let fault = |key| format!("{} is not a key", quoted(key));
    unknown.map(|it| definition.finding(&it.entry.span, severity, &fault(&it.entry.key), outcome, help)).collect()
}
