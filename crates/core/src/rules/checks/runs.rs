//! A call that would run a banned command.

use crate::rules::spec::{Action, Judge};
use crate::rules::{Finding, Ran, Spec, Takes};

pub const SPEC: Spec = Spec {
    name: "runs",
    signature: r#"runs("git push --force", "terraform apply")"#,
    doc: "Runs one of these commands, with its options in any order and spelling, anywhere on a shell line.",
    takes: Takes::TEXTS,
    judge: Judge::Action(|arguments, action| Finding::of(fault(arguments.all(), action))),
    ..Spec::BLANK
};

pub fn fault<'a>(mut patterns: impl Iterator<Item = &'a str> + Clone, action: &Action) -> Option<String> {
    let is_help = |ran: &Ran| ran.words.first().is_some_and(|program| ran.is(&format!("{program} --help")));
    let is_run = |pattern: &&str| action.facts.commands.iter().any(|ran| ran.is(pattern) && !is_help(ran));
    if let Some(pattern) = patterns.clone().find(is_run) {
        return Some(format!("this call runs `{pattern}`"));
    }
    let line = action.facts.unreadable.as_ref()?;
    let is_mentioned =
        |word: &str| line.split(|c: char| c.is_whitespace() || "\"'`;&|()".contains(c)).any(|seen| seen == word);
    let pattern = patterns.find(|pattern| pattern.split_whitespace().all(is_mentioned))?;
    Some(format!("this line mentions `{pattern}` and cannot be read in full; write it more simply"))
}
