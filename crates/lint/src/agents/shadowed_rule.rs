//! A permission that another always overrides.

use std::collections::BTreeMap;

use checkrein_hosts::schema::{Entry, Node, Value};

use super::permissions::{MAX_RULES, Permission, by_strength, fits};
use crate::definition::Definition;
use crate::text::{listed, quoted};
use crate::{Finding, Host, Rule, Sample, Severity};

pub(crate) const RULE: Rule = Rule {
    name: "shadowed-rule",
    summary: "A permission that another always overrides.",
    explanation: "In opencode the last match wins, so broad patterns go first. In Claude Code `deny` beats `ask` and `ask` \
        beats `allow`, however narrow they are. It is an error when the rule that wins is the looser one.",
    sample: Sample {
        path: ".opencode/agents/reviewer.md",
        bad: "---\npermission:\n  bash:\n    \"git push *\": deny\n    \"*\": allow\n---\n",
        good: "---\npermission:\n  bash:\n    \"*\": allow\n    \"git push *\": deny\n---\n",
        beside: &[],
    },
    check: |tree| tree.each_definition(check),
};

fn check(definition: &Definition) -> Vec<Finding> {
    let rules = by_strength(definition);
    if rules.len() > MAX_RULES {
        let message = format!("more than {MAX_RULES} permission rules are too many to check");
        return vec![Finding::new(definition.file, definition.span.clone(), Severity::Warning, message, "merge some")];
    }
    let mut losers = BTreeMap::<usize, Vec<&Permission>>::new();
    for (rank, rule) in rules.iter().enumerate() {
        let winner = rules.iter().take(rank).enumerate().find(|(_, it)| it.covers(rule, definition.host));
        if let Some((winner, _)) = winner.filter(|(_, winner)| winner.action != rule.action) {
            losers.entry(winner).or_default().push(rule);
        }
    }
    let shadowed = losers.iter().filter_map(|(winner, losers)| finding(definition, rules.get(*winner)?, losers));
    shadowed.chain(lost_switches(definition, &rules)).collect()
}

/// In opencode's `tools`, three names are one switch, and `permission` overrides them all.
fn lost_switches(definition: &Definition, rules: &[Permission]) -> Vec<Finding> {
    let switches =
        definition.node.get("tools").filter(|_| definition.host == Host::OPENCODE).map_or(&[][..], Node::entries);
    let is_edit = |switch: &Entry| listed("write edit patch", &switch.key);
    let is_on = |switch: &Entry| matches!(switch.node.value, Value::Flag(true));
    let last_edit = switches.iter().rfind(|switch| is_edit(switch));
    let finding = |switch: &Entry| {
        let tool = if is_edit(switch) { "edit" } else { &switch.key };
        let permission = rules.iter().find(|rule| fits(rule.tool, tool) && rule.pattern == "*");
        let (winner, outcome) = match (permission, last_edit) {
            (Some(rule), _) if !is_on(switch) && rule.action != "deny" => {
                (&rule.span, "puts `permission` above `tools`")
            }
            (None, Some(last)) if is_edit(switch) && is_on(last) != is_on(switch) => {
                (&last.span, "takes `write`, `edit` and `patch` for one switch, and obeys the last")
            }
            _ => return None,
        };
        let fault = format!("{} is overridden by line {}", quoted(&switch.key), definition.file.line_at(winner.start));
        Some(definition.finding(&switch.span, Severity::Warning, &fault, outcome, "say it once, under `permission`"))
    };
    switches.iter().take(MAX_RULES).filter_map(finding).collect()
}

/// One finding for all that one rule overrides, at the first of them.
fn finding(definition: &Definition, winner: &Permission, losers: &[&Permission]) -> Option<Finding> {
    let first = losers.iter().min_by_key(|rule| rule.span.start)?;
    let others = if losers.len() > 1 { format!(", like {} more below it,", losers.len() - 1) } else { String::new() };
    let line = definition.file.line_at(winner.span.start);
    let fault = format!("{}{others} is overridden by {} on line {line}", first.in_words(), winner.in_words());
    let (outcome, help) = match definition.host {
        Host::OPENCODE => ("obeys the last rule that matches", format!("move line {line} above this one")),
        _ => ("obeys the strictest rule that matches", format!("narrow line {line}, or remove this one")),
    };
    // By chance the actions' names sort from loosest to strictest.
    let is_loosened = losers.iter().any(|loser| winner.action < loser.action);
    let severity = if is_loosened { Severity::Error } else { Severity::Warning };
    Some(definition.finding(&first.span, severity, &fault, outcome, &help))
}
