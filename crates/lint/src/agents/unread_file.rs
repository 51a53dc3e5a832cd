//! An agent's file where its host does not look.

use crate::{File, Finding, Host, Kind, Rule, Sample, Severity};

pub(crate) const RULE: Rule = Rule {
    name: "unread-file",
    summary: "An agent's file where its host does not look.",
    explanation: "Gemini CLI reads no sub-folder of `.gemini/agents`. A name that starts with `_` marks a draft.",
    sample: Sample {
        path: ".gemini/agents/review/reviewer.md",
        bad: "---\nname: reviewer\ndescription: Reviews changes.\n---\n",
        good: "Notes on reviewing.\n",
        beside: &[],
    },
    check: |tree| tree.each_host_file(check),
};

fn check(file: &File) -> Option<Finding> {
    let is_too_deep = || file.absolute.ancestors().skip(2).any(|folder| folder.ends_with(".gemini/agents"));
    (file.kind == Kind::Agent(Host::Gemini) && file.document().body > 0 && is_too_deep()).then(|| {
        Finding::new(file, 0..0, Severity::Error, "this agent is in a sub-folder: Gemini CLI does not load it")
            .help("move it to .gemini/agents")
    })
}
