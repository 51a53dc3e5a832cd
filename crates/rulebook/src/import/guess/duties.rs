//! Reads the instructions that ask for something: a check to pass, a tool to call, a file to update, a question.

use checkrein_core::rules::Category;

use super::call::{Call, Guess};
use super::checks::{self, passing};
use super::grammar::{ALL_OF, OPENERS, is_explained, is_over};
use super::guides::at_the_start;
use super::timing::Timing;
use super::{actions, chores, gates};
use crate::import::names;
use crate::import::words::Words;

/// An order that starts with one of these is for every run.
const ALWAYS: &str = "always run|always format|always lint|you must run|you must always run|always verify|\
    verify your changes|verify your work|validate your changes|verify all changes";

/// The duties in a `sentence`. Its heading may have said when they are `due`, and its file `offers` these commands.
pub fn read(mut sentence: Words, due: Option<&Timing>, offers: &[String]) -> Vec<Guess> {
    let is_always = sentence.starts(ALWAYS)
        || sentence.starts("run") && sentence.has("to verify your changes|to validate your changes");
    let is_reminded = sentence.skip(OPENERS).eat("don't forget to|do not forget to|never skip|do not skip|don't skip");
    let (own, others) = Timing::take(sentence);
    let (timing, others) = (own.as_ref().or(due), Words(&others));
    let always = is_always.then(Timing::default);
    let owed = timing.or(always.as_ref());
    let done = passing(others, owed, own.is_none())
        .or_else(|| checks::mentioned(others, owed?, due.is_some() || is_reminded))
        .or_else(|| chores::read(others, owed, offers))
        .or_else(|| gates::read(sentence, offers))
        .or_else(|| tool(others).filter(|_| timing.is_some_and(Timing::is_plain)));
    let calls = done
        .map(|call| vec![call])
        .or_else(|| together(others, timing?))
        .or_else(|| entailed(sentence))
        .or_else(|| twins(sentence));
    calls.into_iter().flatten().map(|call| call.under(Category::DefinitionOfDone)).collect()
}

/// "Call the `a` MCP tool", "run `a()`". A host puts the server's name before that of its tool.
fn tool(mut words: Words) -> Option<Call> {
    let is_run = words.skip(",|:").skip(OPENERS).starts("run");
    words.eat("run|call|use|invoke").then_some(())?;
    let code = words.skip("the").list("", |code| Some(code.to_owned()))?.pop()?;
    let name = names::callee(&code)?;
    let is_tool = words.eat("mcp tool") || name.starts_with("mcp__") || is_run && name.contains('_') && name != code;
    let pattern = if name.starts_with("mcp__") { name.to_owned() } else { format!("*{name}") };
    at_the_start(words.skip("tool"));
    (is_tool && is_explained(words)).then(|| Call::new("called", [pattern]))
}

/// "Call the `a` MCP tool first". Its heading may have said that it `is_first`.
pub fn first_call(mut words: Words, is_first: bool) -> Option<Guess> {
    let is_timed = at_the_start(&mut words) || is_first || words.tails().any(|mut rest| at_the_start(&mut rest));
    tool(words).filter(|_| is_timed).map(|call| call.under(Category::Startup))
}

/// "Update `a`", where the timing names paths or is that of any change.
fn together(mut words: Words, timing: &Timing) -> Option<Vec<Call>> {
    let is_updated = words.skip(",|:").skip(OPENERS).eat("update|updating|add an entry to|an update to|an entry in");
    let leaders = if timing.is_plain() { &["**".to_owned()] } else { timing.after.as_slice() };
    let followers = (is_updated && (timing.has_paths() || timing.is_plain()))
        .then(|| words.skip("the").list(ALL_OF, names::one_file))??;
    words.skip("file|too|as well|accordingly|to match|in the same commit|in the same pr|in the same change");
    let call = |leader| Call::new("changed_together", [leader].into_iter().chain(&followers));
    is_over(words).then(|| leaders.iter().map(call).collect())
}

/// "Changes to `a/` require running `b`", "any change to `a/` must also update `c`".
fn entailed(mut words: Words) -> Option<Vec<Call>> {
    words.skip("any|all|every").eat("change|changes|edit|edits|changing|editing|modifying").then_some(())?;
    let after =
        if words.eat("to") { actions::paths(&mut words)? } else { words.attempt(actions::paths).unwrap_or_default() };
    let timing = Timing { before: Vec::new(), after };
    words.eat("require|requires|need|needs|must be followed by|must come with|must").then_some(())?;
    together(words, &timing).or_else(|| Some(vec![passing(*words.skip("pass"), Some(&timing), true)?]))
}

/// "Keep `a.md` and `a.fr.md` in sync". Files with unlike names need to agree only in part.
fn twins(mut words: Words) -> Option<Vec<Call>> {
    let files = words.skip("keep").list("and", names::one_file)?;
    let [one, other] = files.as_slice() else { return None };
    let stem = |file: &str| Some(file.rsplit('/').next()?.split(['.', '_']).next()?.replace("CLAUDE", "AGENTS"));
    let is_prose = files.iter().all(|file| file.ends_with(".md"));
    let is_kept = words.skip("must|should|stay|remain|be|kept").eat("in sync|identical");
    let calls = [[one, other], [other, one]].map(|pair| Call::new("changed_together", pair));
    (is_prose && stem(one) == stem(other) && is_kept && is_over(words)).then(|| calls.into())
}

/// "If you are unsure, ask".
pub fn question(mut words: Words) -> Option<Guess> {
    let doubt = |words: &mut Words| {
        words.eat("if|when")
            && words
                .skip("you|are|you're|is|something|anything|the|a|task|request|requirement|requirements")
                .eat("unsure|uncertain|in doubt|unclear|ambiguous|not sure")
    };
    let ask = |words: &mut Words| words.skip(",|:|—|stop and|always|please").eat("ask");
    let mut turned = words;
    let fits = (doubt(&mut words) && ask(&mut words))
        || (ask(&mut turned)
            && doubt(turned.skip("the user|for clarification|questions|clarifying questions"))
            && is_over(turned));
    fits.then(|| Call::bare("question_noted").under(Category::Uncertainty))
}
