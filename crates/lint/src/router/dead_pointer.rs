//! An instruction file points to something that is not there.

use checkrein_core::Excerpt;
use checkrein_pointers::Pointer;

use crate::{File, Finding, Kind, Rule, Sample, Severity};

pub const RULE: Rule = Rule {
    name: "dead-pointer",
    summary: "An instruction file points to a file or folder that does not exist.",
    explanation: "\
Every session reads this file first, and a careful model searches for what it names. Links, `@` imports and paths in \
prose are followed. URLs, patterns, code blocks, examples, files that git ignores and files yet to be made are spared.",
    sample: Sample {
        path: "AGENTS.md",
        bad: "Before a release, read `docs/release.md`.\n",
        good: "Before a release, read `docs/releasing.md`.\n",
        beside: &[("docs/releasing.md", "")],
    },
    check: |tree| tree.each(Kind::Instructions, check),
};

fn check(file: &File) -> Vec<Finding> {
    let finding = |Pointer { path, span, .. }| {
        let path = &*Excerpt::from(path.as_str());
        let message = format!("`{path}` does not exist: the model will search for it");
        Finding::new(file, span, Severity::Warning, message, "mend the path, or remove the pointer")
    };
    file.project.files.dead(&file.absolute, file.text()).into_iter().map(finding).collect()
}
