//! An agent lacks a key that its host requires.

use checkrein_hosts::schema::{Node, Value};

use crate::definition::Definition;
use crate::{Finding, Rule, Sample, Severity};

pub(crate) const RULE: Rule = Rule {
    name: "missing-key",
    summary: "An agent lacks a key that its host requires.",
    explanation: "The host does not load the agent, so work meant for it goes to one without its limits.",
    sample: Sample {
        path: ".claude/agents/reviewer.md",
        bad: "---\nname: reviewer\n---\n",
        good: "---\nname: reviewer\ndescription: Reviews changes.\n---\n",
        beside: &[],
    },
    check: |tree| tree.each_definition(check),
};

fn check(definition: &Definition) -> Vec<Finding> {
    let is_blank =
        |node: &Node| matches!(node.value, Value::Null) || node.text().is_some_and(|it| it.trim().is_empty());
    let finding = |key| {
        let (fault, help) = (format!("the agent has no `{key}`"), format!("give it a `{key}`"));
        definition.finding(&definition.span, Severity::Error, &fault, definition.schema.if_broken, &help)
    };
    let required = definition.schema.required.split_whitespace();
    required.filter(|key| definition.node.get(key).is_none_or(is_blank)).map(finding).collect()
}
