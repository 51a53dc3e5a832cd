//! An instruction file that is a manual, not a map.

use crate::{File, Finding, Kind, Rule, Sample, Severity, tenfold};

pub const RULE: Rule = Rule {
    name: "long-router",
    summary: "An instruction file is much longer than 50 lines.",
    explanation: "\
Every line is sent with every request, and a rule among many is easily missed. Keep the file a map of about 50 lines, \
and move each topic to a document that it points to. It is reported past 60 lines that are not blank.",
    sample: Sample {
        path: "AGENTS.md",
        bad: tenfold!(tenfold!("- One more rule.\n")),
        good: "- [Style](docs/style.md)\n",
        beside: &[("docs/style.md", "")],
    },
    check: |tree| tree.each(Kind::Instructions, check),
};

const MOST_LINES: usize = 60;

fn check(file: &File) -> Option<Finding> {
    let lines = file.text().lines().filter(|line| !line.trim().is_empty()).count();
    let message = format!("{lines} lines are sent with every request; a map needs about 50");
    let help = "move each topic to a document of its own, and point to it from here";
    (lines > MOST_LINES).then(|| Finding::new(file, file.first_line(), Severity::Info, message, help))
}
