//! A setting, flag or option that lets every call run unasked.

use std::ops::Range;

use super::switches::thrown;
use crate::agents::permissions::by_strength;
use crate::definition::Definition;
use crate::source::in_effect;
use crate::text::quoted;
use crate::{File, Finding, Host, Kind, Rule, Sample, Severity, Tree, parallel};

pub(crate) const RULE: Rule = Rule {
    name: "permissions-off",
    summary: "A setting, flag or option that switches all permission checks off.",
    explanation: "\
The agent then runs any command that it thinks of, or that a page or an issue tells it to. Allow only what the task \
needs. If it runs in a sandbox that has nothing to lose, say so in a comment that silences this finding.

Read are the hosts' settings and agents, scripts, workflows, and the options and command lines in source. A comment, a \
message, a test, and source that throws the switch only on a condition are not reported.",
    sample: Sample {
        path: ".github/workflows/review.yml",
        bad: "steps:\n  - run: claude -p \"Review this\" --dangerously-skip-permissions\n",
        good: "steps:\n  - run: claude -p \"Review this\" --allowedTools Read,Grep\n",
        beside: &[],
    },
    check,
};

const HELP: &str = "allow only the tools that the task needs; in a throwaway sandbox, silence this with a comment";

fn check(tree: &Tree) -> Vec<Finding> {
    let written = parallel::map(&tree.files, in_file).into_iter().flatten();
    written.chain(tree.each_definition(allows_all)).collect()
}

fn in_file(file: &File) -> Vec<Finding> {
    let places = match file.kind {
        Kind::Agent(host) if !host.is_toml() => thrown(file.text().get(..file.document().body).unwrap_or_default()),
        Kind::Agent(_) | Kind::Settings(_) => thrown(file.text()),
        Kind::Script if file.is_in_use() => thrown(file.text()),
        Kind::Source if file.is_in_use() => in_effect(file, thrown(file.text())),
        _ => Vec::new(),
    };
    let finding = |place: Range<usize>| {
        let switch = file.text().get(place.clone()).unwrap_or_default().replace(['"', '\''], "");
        let message = format!("{} switches all permission checks off", quoted(&switch));
        Finding::new(file, place, Severity::Warning, message, HELP)
    };
    places.into_iter().map(finding).collect()
}

/// opencode has no switch, but a rule can allow everything.
fn allows_all(definition: &Definition) -> Option<Finding> {
    let rules = by_strength(definition);
    let mut allowed = rules.iter().take_while(|rule| definition.host == Host::OPENCODE && rule.action == "allow");
    let rule = allowed.find(|rule| rule.tool == "*" && rule.pattern == "*")?;
    Some(definition.finding(&rule.span, Severity::Warning, "this allows every tool", "then asks about nothing", HELP))
}
