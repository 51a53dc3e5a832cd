//! A source file that was not searched for loops.

use crate::{Finding, Rule, Sample, Severity, Tree, tenfold};

pub const RULE: Rule = Rule {
    name: "skipped-source",
    summary: "A source file that deals with a model was not searched for loops.",
    explanation: "\
A file is not parsed if it is minified, larger than 1 MiB, or nested more than 200 deep. Such files are mostly \
generated: check their source instead.",
    sample: Sample { path: "bundle.js", bad: MINIFIED, good: "llm();\n", beside: &[] },
    check,
};

const MINIFIED: &str = tenfold!(tenfold!(tenfold!("llm();")));

fn check(tree: &Tree) -> Vec<Finding> {
    let finding = |(file, why): &(usize, String)| {
        let help = "if it is generated, add it to `.gitignore` or `.ignore`";
        Some(Finding::new(tree.files.get(*file)?, 0..0, Severity::Info, format!("not searched for loops: {why}"), help))
    };
    tree.program().skipped.iter().filter_map(finding).collect()
}
