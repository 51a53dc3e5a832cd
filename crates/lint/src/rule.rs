//! One kind of finding.

use std::fmt;

use crate::{Finding, Tree};

/// One kind of finding: what it means, what it looks like, and how to look for it.
pub struct Rule {
    /// What `--explain` and a suppression call it.
    pub name: &'static str,
    /// One line, for the table.
    pub summary: &'static str,
    /// Why it matters and how to cure it, in Markdown.
    pub explanation: &'static str,
    /// A test proves that the rule finds the bad sample and spares the good one.
    pub sample: Sample,
    /// Looks for it.
    pub check: fn(&Tree) -> Vec<Finding>,
}

/// One file, with the fault and without.
pub struct Sample {
    /// Its place in a project.
    pub path: &'static str,
    /// With the fault.
    pub bad: &'static str,
    /// Without.
    pub good: &'static str,
    /// Any other files that the project needs, as paths and texts.
    pub beside: &'static [(&'static str, &'static str)],
}

/// The rule explained, in Markdown.
impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { name, summary, explanation, sample: Sample { path, bad, good, .. }, .. } = self;
        writeln!(f, "# {name}\n\n{summary}\n\n{explanation}\n")?;
        write!(f, "In {path}, not:\n\n```\n{}\n```\n\nbut:\n\n```\n{}\n```", bad.trim_end(), good.trim_end())
    }
}
