//! A near miss of a real key, or another host's name for it.

use super::strays::{Meant, Stray, strays};
use crate::definition::Definition;
use crate::text::{folded, quoted};
use crate::{Finding, Fix, Host, Rule, Sample, Severity};

pub(crate) const RULE: Rule = Rule {
    name: "misspelt-key",
    summary: "A near miss of a real key, or another host's name for it.",
    explanation: "The setting is lost. An agent whose `tools` is misspelt gets every tool. `--fix` mends letter case and punctuation.",
    sample: Sample {
        path: ".claude/agents/reviewer.md",
        bad: "---\nname: reviewer\ndescription: Reviews changes.\nallowedTools: Read\n---\n",
        good: "---\nname: reviewer\ndescription: Reviews changes.\ntools: Read\n---\n",
        beside: &[],
    },
    check: |tree| tree.each_definition(check),
};

fn check(definition: &Definition) -> Vec<Finding> {
    let finding = |Stray { entry, map, meant }| {
        let Meant::Key(right) = meant else { return None };
        let is_unset = map.get(right).is_none();
        let is_top = std::ptr::eq(map, definition.node);
        let (severity, outcome) = match (definition.host, right) {
            (Host::CLAUDE, "tools") if is_unset => (Severity::Error, "ignores it, and gives the agent every tool"),
            (Host::OPENCODE, _) if !is_top => (Severity::Warning, "does not apply it to any tool of its own"),
            _ => (Severity::Error, definition.schema.if_unknown.1),
        };
        let fault = format!("{} is written for `{right}`, and is not a key", quoted(&entry.key));
        let written = definition.file.text().get(entry.span.clone())?;
        let is_slip = is_unset && folded(&entry.key) == folded(right) && written.contains(&entry.key);
        let fix = is_slip.then(|| Fix { span: entry.span.clone(), text: written.replace(&entry.key, right) });
        Some(Finding { fix, ..definition.finding(&entry.span, severity, &fault, outcome, &format!("use `{right}`")) })
    };
    strays(definition).into_iter().filter_map(finding).collect()
}
