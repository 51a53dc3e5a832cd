//! A document for agents that the router does not lead to.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use checkrein_core::rules::ROUTERS;
use checkrein_pointers::Files;

use crate::{File, Finding, Kind, Rule, Sample, Severity, Tree};

pub const RULE: Rule = Rule {
    name: "unreachable-document",
    summary: "A rule or topic document is more than two hops from the instruction file.",
    explanation: "\
A model reads what it is pointed to, and seldom follows a third link. Each document directly in `docs/`, and each in \
`docs/rules/`, `docs/agents/` or `agent_docs/`, should be named by the project's top AGENTS.md, CLAUDE.md or \
GEMINI.md, or by a document that one of those names. A pointer to a folder reaches what is in it. \
`docs/agent-rules.md` is a warning; the rest, which may be meant for people, are for information.",
    sample: Sample {
        path: "AGENTS.md",
        bad: "Run the tests before you finish.\n",
        good: "Follow [the rules](docs/agent-rules.md).\n",
        beside: &[("docs/agent-rules.md", "")],
    },
    check,
};

const HOPS: usize = 2;
const RULE_FILE: &str = "docs/agent-rules.md";
const FOLDERS: [&str; 3] = ["docs/rules/", "docs/agents/", "agent_docs/"];
const MOST_NAMED: usize = 5;

fn check(tree: &Tree) -> Vec<Finding> {
    let mut roots = HashSet::new();
    let is_first_at_top =
        |file: &&File| file.absolute.parent() == Some(&file.project.root) && roots.insert(file.project.root.clone());
    tree.of_kind(Kind::Instructions).into_iter().filter(is_first_at_top).filter_map(unreached).collect()
}

fn unreached(router: &File) -> Option<Finding> {
    let (root, files) = (&router.project.root, &router.project.files);
    let mut reached: HashSet<_> = ROUTERS.iter().map(|name| root.join(name)).collect();
    let mut edge = reached.clone();
    for _ in 0..HOPS {
        edge = edge
            .iter()
            .flat_map(|from| pointed_to(from, root, files))
            .filter(|to| reached.insert(to.clone()))
            .collect();
    }
    // A project with no documents is not walked.
    let has_documents = ["docs", "agent_docs"].iter().any(|folder| root.join(folder).is_dir());
    let is_reached =
        |path: &str| root.join(path).ancestors().take_while(|it| it != root).any(|it| reached.contains(it));
    let paths = has_documents.then(|| files.paths())?.iter().map(String::as_str);
    let mut lost: Vec<_> = paths.filter(|path| is_topic(path) && !is_reached(path)).collect();
    lost.sort_by_key(|path| *path != RULE_FILE);
    let severity = if *lost.first()? == RULE_FILE { Severity::Warning } else { Severity::Info };
    let more = lost.len().checked_sub(MOST_NAMED).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
    lost.truncate(MOST_NAMED);
    let message = format!("two hops from here do not reach {}{}", lost.join(", "), more.unwrap_or_default());
    let help = "point to each from here, or from an index that this file names";
    Some(Finding::new(router, router.first_line(), severity, message, help))
}

fn is_topic(path: &str) -> bool {
    let is_in_docs = path.strip_prefix("docs/").is_some_and(|name| !name.contains('/'));
    path.ends_with(".md") && (is_in_docs || FOLDERS.iter().any(|folder| path.starts_with(folder)))
}

fn pointed_to(from: &Path, root: &Path, files: &Files) -> Vec<PathBuf> {
    let is_document = from.extension().is_some_and(|it| it == "md");
    let text = is_document.then(|| crate::text::read(from).ok()).flatten().unwrap_or_default();
    let target = |path: &str| files.resolve(from, path).or_else(|| Some(root.join(files.ending_in(path).next()?)));
    checkrein_pointers::find(&text).iter().filter_map(|pointer| target(&pointer.path)).collect()
}
