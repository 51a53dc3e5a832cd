//! Frontmatter that is missing, unclosed, indented or not on the first line.

use crate::text::{frontmatter, lines, span_in};
use crate::{File, Finding, Fix, Host, Kind, Rule, Sample, Severity};

pub(crate) const RULE: Rule = Rule {
    name: "no-frontmatter",
    summary: "Frontmatter that is missing, unclosed, indented or not on the first line.",
    explanation: "The host sees no settings. opencode needs none, so there only a block out of place is a fault. \
        `--fix` removes blank lines above the block.",
    sample: Sample {
        path: ".claude/agents/reviewer.md",
        bad: "\n---\nname: reviewer\ndescription: Reviews changes.\n---\n",
        good: "---\nname: reviewer\ndescription: Reviews changes.\n---\n",
        beside: &[],
    },
    check: |tree| tree.each_host_file(check),
};

/// How far down a block may be and still be meant as frontmatter.
const OPENING_LINES: usize = 8;

fn check(file: &File) -> Option<Finding> {
    let (Kind::Agent(host), schema, text) = (file.kind, file.schema()?, file.text()) else { return None };
    if host.is_toml() || file.document().body > 0 || file.failure().is_some() {
        return None;
    }
    let is_setting = |line: &str| line.trim().split_once(':').is_some_and(|(key, _)| schema.table.shape(key).is_some());
    let mut pairs = lines(text).zip(lines(text).skip(1)).take(OPENING_LINES);
    let opening = pairs.find(|((_, line), (_, next))| line.trim() == "---" && is_setting(next)).map(|(it, _)| it);
    let (span, fault) = match opening {
        Some((0, line)) if line.starts_with('-') => (0..3, "the frontmatter has no closing `---`"),
        Some((_, line)) => (span_in(text, line.trim()), "the frontmatter does not start at the top left of the file"),
        None if host == Host::OPENCODE => return None,
        None => (0..0, "the file has no frontmatter"),
    };
    let is_only_lowered = |(start, _): &(usize, &str)| {
        text.split_at_checked(*start)
            .is_some_and(|(above, rest)| above.trim().is_empty() && frontmatter(rest).is_some())
    };
    let fix = opening.filter(is_only_lowered).map(|(start, _)| Fix { span: 0..start, text: String::new() });
    let message = format!("{fault}: {} {}", schema.host, schema.if_broken);
    let help = "put the settings between two unindented `---` lines, from line 1";
    Some(Finding { fix, ..Finding::new(file, span, Severity::Error, message, help) })
}
