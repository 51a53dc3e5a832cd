//! A call that would run a banned command.

use checkrein_shell::Pattern;

use crate::rules::spec::{Action, Judge};
use crate::rules::{Arguments, Finding, Ran, Spec, Takes};

pub const SPEC: Spec = Spec {
    name: "runs",
    signature: r#"runs("git push --force", "git stash", except = "git stash pop")"#,
    doc: "Runs one of these [commands](#commands), anywhere on a shell line, in a form that `except` does not name. \
          With `containing`, only if it holds one of those texts.",
    takes: Takes { named: &["except", "containing"], ..Takes::TEXTS },
    judge: Judge::Action(|arguments, action| Finding::of(fault(arguments.all(), arguments, action))),
    ..Spec::BLANK
};

/// How a call runs one of `patterns`, as the named `arguments` narrow them.
pub fn fault<'a>(
    mut patterns: impl Iterator<Item = &'a str> + Clone,
    arguments: &Arguments,
    action: &Action,
) -> Option<String> {
    let commands = &action.facts.commands;
    if let Some(pattern) = patterns.clone().find(|pattern| is_run(pattern, arguments, commands)) {
        let texts: Vec<_> = arguments.values("containing").collect();
        let with = if texts.is_empty() { String::new() } else { format!(" with `{}`", texts.join("` or `")) };
        return Some(format!("this call runs `{pattern}`{with}"));
    }
    let line = action.facts.unreadable.as_ref()?;
    let is_mentioned =
        |word: &str| line.split(|c: char| c.is_whitespace() || "\"'`;&|()".contains(c)).any(|seen| seen == word);
    let mentions = |text: &str| text.split_whitespace().all(is_mentioned);
    let mut texts = arguments.values("containing").peekable();
    let has_text = texts.peek().is_none() || texts.any(mentions);
    let pattern = patterns.find(|pattern| has_text && mentions(pattern))?;
    Some(format!("this line mentions `{pattern}` and cannot be read in full; write it more simply"))
}

fn is_run(written: &str, arguments: &Arguments, commands: &[Ran]) -> bool {
    let mut suspects = commands.iter().filter(|ran| ran.invocation().may_be(written)).peekable();
    let Some(pattern) = suspects.peek().and_then(|_| Pattern::parse(written).ok()) else { return false };
    let pattern = pattern.containing(arguments.values("containing"));
    let exceptions: Vec<_> = arguments.values("except").flat_map(Pattern::parse).collect();
    suspects.filter(|ran| pattern.matches(ran.invocation())).any(|ran| {
        let is_layer = |other: &&Ran| other.place == ran.place && (ran.place > 0 || std::ptr::eq(*other, ran));
        let layers: Vec<_> = commands.iter().filter(is_layer).map(Ran::invocation).collect();
        let mut upstream =
            commands.iter().filter(|other| ran.fed_from.is_some_and(|first| (first..ran.place).contains(&other.place)));
        pattern.bans(ran.invocation(), &exceptions, &layers)
            && pattern.feeder().is_none_or(|feeder| upstream.any(|other| feeder.matches(other.invocation())))
    })
}
