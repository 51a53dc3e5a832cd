//! An agent or a policy where its host does not look.

use std::path::Path;

use checkrein_hosts::gemini::schema as gemini;

use crate::text::read;
use crate::{File, Finding, Host, Kind, Rule, Sample, Severity};

pub(crate) const RULE: Rule = Rule {
    name: "unread-file",
    summary: "An agent or a policy where its host does not look.",
    explanation: "Gemini CLI reads no sub-folder of `.gemini/agents`. A name that starts with `_` marks a draft. It \
        reads `.gemini/policies` in the user's home, but in a project only if `policyPaths` or `--policy` names it.",
    sample: Sample {
        path: ".gemini/agents/review/reviewer.md",
        bad: "---\nname: reviewer\ndescription: Reviews changes.\n---\n",
        good: "Notes on reviewing.\n",
        beside: &[],
    },
    check: |tree| tree.each_host_file(agent).into_iter().chain(tree.each(Kind::GeminiPolicy, policy)).collect(),
};

fn agent(file: &File) -> Option<Finding> {
    let is_too_deep = || file.absolute.ancestors().skip(2).any(|folder| folder.ends_with(".gemini/agents"));
    let message = "this agent is in a sub-folder: Gemini CLI does not load it";
    (file.kind == Kind::Agent(Host::GEMINI) && file.document().body > 0 && is_too_deep())
        .then(|| Finding::new(file, 0..0, Severity::Error, message, "move it to .gemini/agents"))
}

fn policy(file: &File) -> Option<Finding> {
    let is_read = |folder: &Path| {
        std::env::home_dir().and_then(|home| home.canonicalize().ok()).as_deref() == folder.parent()
            || read(&folder.join("settings.json"))
                .is_ok_and(|text| text.contains("policyPaths") || text.contains("adminPolicyPaths"))
    };
    file.absolute.ancestors().nth(2).filter(|folder| !is_read(folder))?;
    let message = format!("{} does not load a project's policies: none of these rules holds", gemini::HOST);
    let help = "move it to ~/.gemini/policies, or list both folders under `policyPaths` in .gemini/settings.json";
    Some(Finding::new(file, 0..0, Severity::Warning, message, help))
}
