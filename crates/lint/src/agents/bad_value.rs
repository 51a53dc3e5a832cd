//! A value of the wrong type, or not among the choices.

use std::ops::Range;

use checkrein_hosts::schema::{Entry, Node, Shape, Value};

use crate::definition::Definition;
use crate::text::quoted;
use crate::{Finding, Host, Rule, Sample, Severity};

pub(crate) const RULE: Rule = Rule {
    name: "bad-value",
    summary: "A value of the wrong type, or not among the choices.",
    explanation: "One such value stops opencode from loading any configuration. Gemini CLI and Codex drop the agent.",
    sample: Sample {
        path: ".opencode/agents/reviewer.md",
        bad: "---\ncolor: blue\n---\n",
        good: "---\ncolor: \"#0000ff\"\n---\n",
        beside: &[],
    },
    check: |tree| tree.each_definition(check),
};

fn check(definition: &Definition) -> Vec<Finding> {
    let mut findings = Vec::new();
    let name = definition.name.unwrap_or("settings");
    visit(definition, name, &definition.span, definition.node, &Shape::Table(definition.schema.table), &mut findings);
    findings
}

fn visit(definition: &Definition, key: &str, at: &Range<usize>, node: &Node, shape: &Shape, found: &mut Vec<Finding>) {
    let mut inside = |entry: &Entry, shape| visit(definition, &entry.key, &entry.span, &entry.node, shape, found);
    match shape.fitting(node) {
        Some(Shape::Map(shape)) => node.entries().iter().for_each(|entry| inside(entry, shape)),
        Some(Shape::Table(table)) => {
            node.entries().iter().filter_map(|it| Some((it, table.shape(&it.key)?))).for_each(|it| inside(it.0, it.1));
        }
        Some(Shape::List(shape)) => {
            node.items().iter().for_each(|it| visit(definition, key, &it.span, it, shape, found))
        }
        Some(_) => {}
        None => found.extend(finding(definition, key, at, node, shape)),
    }
}

fn finding(definition: &Definition, key: &str, at: &Range<usize>, node: &Node, shape: &Shape) -> Option<Finding> {
    let is_claude = definition.host == Host::CLAUDE;
    let (given, help) = match &node.value {
        Value::Null if is_claude => return None,
        Value::Null => ("empty".to_owned(), ", in quotes if it starts with `#`"),
        Value::List(_) => ("a list".to_owned(), ""),
        Value::Map(_) => ("a map".to_owned(), ""),
        Value::Text(text) if text.starts_with("{env:") || text.starts_with("{file:") => return None,
        Value::Text(text) => (format!("the text {}", quoted(text)), ""),
        _ => (quoted(&node.scalar()?), ""),
    };
    let severity = if is_claude && key == "color" { Severity::Warning } else { Severity::Error };
    let fault = format!("{} cannot be {given}", quoted(key));
    let help = format!("give {}{help}", shape.in_words());
    Some(definition.finding(at, severity, &fault, definition.schema.if_invalid, &help))
}
