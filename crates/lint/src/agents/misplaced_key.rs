//! A real key, at a level where the host does not read it.

use checkrein_hosts::schema::{Entry, Node};

use super::strays::{Meant, Stray, strays};
use crate::definition::Definition;
use crate::{File, Finding, Fix, Rule, Sample, Severity};

pub(crate) const RULE: Rule = Rule {
    name: "misplaced-key",
    summary: "A real key, at a level where the host does not read it.",
    explanation: "The file looks guarded and is not. `--fix` removes the key when the same setting is already in its place.",
    sample: Sample {
        path: ".opencode/agents/reviewer.md",
        bad: "---\nsteps: 100\ndoom_loop: deny\n---\n",
        good: "---\nsteps: 100\npermission:\n  doom_loop: deny\n---\n",
        beside: &[],
    },
    check: |tree| tree.each_definition(check),
};

fn check(definition: &Definition) -> Vec<Finding> {
    let finding = |Stray { entry, map, meant }| {
        let key = &entry.key;
        let (place, home, outcome) = match meant {
            Meant::Inside(home) => (format!("under `{home}`"), map.get(home), definition.schema.if_unknown.1),
            Meant::AtTheTop => ("at the top level".to_owned(), Some(definition.node), "does not obey it here"),
            _ => return None,
        };
        let twin = home.and_then(|home| home.get(key)).and_then(Node::scalar);
        let (help, fix) = if twin.is_some() && twin == entry.node.scalar() {
            (format!("remove it; the one {place} stays"), removal(definition.file, entry))
        } else {
            (format!("move it {place}"), None)
        };
        let fault = format!("`{key}` belongs {place}");
        Some(Finding { fix, ..definition.finding(&entry.span, Severity::Error, &fault, outcome, &help) })
    };
    strays(definition).into_iter().filter_map(finding).collect()
}

/// Takes out an entry of frontmatter that has a line to itself. A comment on that line stays.
fn removal(file: &File, entry: &Entry) -> Option<Fix> {
    let line = file.line_around(entry.span.start);
    let before = file.text().get(line.start..entry.span.start)?;
    let after = file.text().get(entry.node.span.end..line.end)?;
    let span = match after.trim_start() {
        _ if file.document().body == 0 || !before.trim().is_empty() => return None,
        "" => line,
        comment if comment.starts_with('#') => entry.span.start..line.end - comment.len(),
        _ => return None,
    };
    Some(Fix { span, text: String::new() })
}
