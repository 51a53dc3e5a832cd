//! A call that would change checkrein itself, or grant the agent something.

use crate::rules::spec::{Action, Judge};
use crate::rules::{Arguments, Finding, Need, Spec, Takes};

pub const SPEC: Spec = Spec {
    name: "changes_guard",
    signature: "changes_guard()",
    doc: "Changes checkrein's rules, settings, hooks or ledger, or runs one of its commands that only a person should.",
    takes: Takes { least: 0, ..Takes::PATHS },
    needs: &[Need::NamedFiles],
    implied: FILES,
    judge: Judge::Action(judge),
    ..Spec::BLANK
};

/// Its own files. Those of the hosts come with its [arguments](Arguments::host_files).
const FILES: &[&str] = &[
    "./checkrein.toml",
    "./agent-rules.md",
    "./agent-rules.*.md",
    "./agent-rules.lock.json",
    "./rule_checker.py",
    "./overrides.jsonl",
    "./allowed_signers",
    "docs/agent-rules.md",
    "docs/agent-rules.*.md",
    "docs/agent-rules.lock.json",
    "docs/rule_checker.py",
    "docs/overrides.jsonl",
    "docs/allowed_signers",
    ".checkrein/**",
];

/// Whether nothing but a person's hand changes one of its files. Hosts and checkrein write the others at any moment.
pub fn is_written_by_hand(pattern: &str) -> bool {
    let name = pattern.rsplit('/').next().unwrap_or(pattern);
    matches!(name, "checkrein.toml" | "rule_checker.py" | "allowed_signers")
        || (name.starts_with("agent-rules") && name.ends_with(".md"))
}

const COMMANDS: [&str; 8] = [
    "checkrein approve",
    "checkrein calibrate --write",
    "checkrein extend",
    "checkrein stop --all",
    "checkrein waive",
    "checkrein trust",
    "checkrein rules override",
    "checkrein uninstall",
];

fn judge(arguments: &Arguments, action: &Action) -> Finding {
    // Settings or rules in a folder below would govern the runs that start there.
    let hosts = arguments.host_files.iter().map(String::as_str);
    let anywhere = ["checkrein.toml", "agent-rules.md", "agent-rules.*.md"];
    let patterns = FILES.iter().copied().chain(hosts).chain(arguments.all()).chain(anywhere);
    let file = action.facts.writes.iter().find(|file| !file.swept && file.is_among(patterns.clone()));
    let mut programs = action.facts.commands.iter().filter_map(|ran| ran.words.first());
    let may_run_it = action.facts.unreadable.is_some() || programs.any(|program| program.starts_with("checkrein"));
    let command = || may_run_it.then(|| super::runs::fault(COMMANDS.into_iter(), arguments, action)).flatten();
    let change = file.map(|file| format!("{} {}", action.it("changes", "changed"), file.path));
    Finding::of(change.or_else(|| super::writes::unreadable(patterns, action)).or_else(command))
}
