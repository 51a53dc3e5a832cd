//! Reads the instructions that ask for something: a check to pass, a file to read or to update, a question.

use checkrein_core::rules::Category;

use super::actions;
use super::bans::BANS;
use super::call::{Call, Guess};
use super::grammar::{ALL_OF, CONDITIONS, OPENERS, is_explained, is_over};
use super::timing::{Timing, area};
use crate::import::names;
use crate::import::words::Words;

pub const MUST_PASS: &str = "must pass|must succeed|must all pass|must both pass|should pass|must be green|must be clean|\
    must exit|must be passing|should succeed|must be run|should be run|must run|needs to pass|need to pass|has to pass|have to pass";
/// With one of these, a command is one of several, or is for someone else to run.
const LOOSE: &str = "e.g|for example|such as|like|or|either|consider|may|can|could|runs|ci will|relevant|affected";
/// These begin the purpose of an order, in which anything may be said.
const PURPOSES: &str = "to ensure|to verify|to catch|to check|to make sure|to keep|to avoid|to confirm|to fix|to update|\
    to regenerate|to refresh|to rebuild|to format|to validate|and fix|and report|and commit|so|because|since";
const CHECKING_VERBS: &str = "run|verify|validate|check|format|lint|test|typecheck|type-check|regenerate|rebuild|build|\
    ensure|make sure|confirm";
const PASSING: &str = "pass|and|verify|ensure|make sure|confirm|they|all|tests|are passing|are green";
const TESTS: &str = "tests|the tests|all tests|the test suite|the full test suite|existing tests|all existing tests|\
    the full suite|test suite|full test suite|unit tests|the unit tests|that tests|that all tests";

/// The duties in a `sentence`. Its heading may have said when they are `due`.
pub fn read(sentence: Words, due: Option<&Timing>) -> Vec<Guess> {
    let (own, others) = Timing::take(sentence);
    let timing = own.as_ref().or(due);
    let always = sentence.starts("always run|you must run|you must always run").then(Timing::default);
    let is_implied = own.is_none();
    let done = passing(Words(&others), timing.or(always.as_ref()), is_implied)
        .or_else(|| until(sentence))
        .or_else(|| held_back(sentence))
        .or_else(|| tool(Words(&others)).filter(|_| timing.is_some_and(Timing::is_plain)));
    let calls =
        done.map(|call| vec![call]).or_else(|| together(Words(&others), timing?)).or_else(|| entailed(sentence));
    calls.into_iter().flatten().map(|call| call.under(Category::DefinitionOfDone)).collect()
}

/// "Run `a`", "`a` must pass", "Lint: `a`". Where the timing `is_implied`, only a command that checks work is meant.
fn passing(words: Words, timing: Option<&Timing>, is_implied: bool) -> Option<Call> {
    let mut rest = words;
    let order = rest.until(PURPOSES);
    let is_owed = order.has(MUST_PASS);
    if timing.is_none() && !is_owed || order.has(CONDITIONS) || rest.has(", if|, unless|, or|if needed") {
        return None;
    }
    let mut clauses = order.after_each(":|,|;|—|(|and|by|with|via|using");
    let is_wanted = |command: &String| {
        let is_tied = timing.is_some_and(Timing::has_paths) && !names::lasts(command) && !names::is_incidental(command);
        names::checks(command) || command.contains("generate") || is_tied
    };
    let commands = clauses.find_map(|clause| {
        let before = order.before(clause);
        let is_free = before.codes().next().is_none() && !before.has(BANS) && !before.has(LOOSE) && !is_placed(before);
        // After "with", code is a command only where it is the means of a check.
        let is_means = before.tails().last().is_some_and(|last| last.starts("by|with|via|using"));
        let is_ordered = !is_means || before.after_each(":|,").any(|mut it| it.skip(OPENERS).starts(CHECKING_VERBS));
        let (commands, is_run) = proof(clause).filter(|_| is_free && is_ordered)?;
        let is_meant = (is_run || is_owed) && !is_implied && !is_means && !commands.iter().any(|it| names::lasts(it));
        (is_meant || commands.iter().all(is_wanted)).then_some(commands)
    });
    let timing = timing.cloned().unwrap_or_default();
    let Some(commands) = commands else {
        let mut clause = order;
        let is_run = clause.skip(OPENERS).skip(",|:").skip(OPENERS).eat("run|ensure|make sure|verify") || is_owed;
        let is_tests = clause.eat(TESTS) && clause.skip(MUST_PASS).skip("pass|locally|still").skip(PASSING).is_empty();
        return (is_run && is_tests && timing.after.is_empty())
            .then(|| Call::bare("tests_pass").with("before", timing.before));
    };
    // A check in a folder is for that folder's files.
    let folders: Option<Vec<_>> = commands.iter().map(|it| it.strip_prefix("cd ")?.split(' ').next()).collect();
    let folders = folders.into_iter().flatten().map(|folder| format!("{}/", folder.trim_end_matches('/')));
    let after = if timing.after.is_empty() { folders.collect() } else { timing.after };
    Some(Call::new("passed", commands).with("after", after).with("before", timing.before))
}

/// "The work is not done until `a` passes", "never stop before pushing".
fn until(mut words: Words) -> Option<Call> {
    if words.attempt(|words| (words.skip(OPENERS).eat(BANS) && words.eat("stop|finish")).then_some(())).is_some() {
        words.eat("before|without").then_some(())?;
        let commands = match words.attempt(actions::read_bare) {
            Some(call) => call.listed,
            None => words.eat("running").then(|| words.list(ALL_OF, names::chain))??,
        };
        return is_over(words).then(|| Call::new("passed", commands));
    }
    let is_open =
        words.skip("the|a|your|work|task|change|you|is|are").eat("not") && words.eat("done|complete|finished");
    let commands = (is_open && words.eat("until")).then(|| words.list(ALL_OF, names::chain))??;
    (words.eat("pass|passes|succeed|succeeds") && is_over(words)).then(|| Call::new("passed", commands))
}

/// "Never commit without running `a`".
fn held_back(mut words: Words) -> Option<Call> {
    words.skip(OPENERS).eat(BANS).then_some(())?;
    let mut before = Vec::new();
    while let Some(call) = words.attempt(|words| actions::read_bare(words.skip("or"))) {
        before.extend(call.listed);
    }
    let is_held = !before.is_empty() && words.eat("without|until|unless|before");
    let commands = is_held.then(|| words.skip("first|running|you run").list(ALL_OF, names::chain))??;
    is_over(*words.skip("first|pass|passes|passing|succeeds"))
        .then(|| Call::new("passed", commands).with("before", before))
}

/// Whether these words say where, or for what, an order holds.
fn is_placed(words: Words) -> bool {
    words.has("for|in|from|on|after|before")
}

/// The commands in `clause`, and whether a verb says to run them.
fn proof(mut clause: Words) -> Option<(Vec<String>, bool)> {
    clause.attempt(|next| {
        next.skip("all|every|each|code|changes|change|commit|commits|pr|prs").eat(MUST_PASS).then_some(())
    });
    let verbs = "run|running|re-run|rerun|execute|ensure|make sure|verify|confirm|check that|validate with|verify with|\
        format with|lint with|check with";
    let is_run = clause.skip(OPENERS).eat(verbs);
    // "Run the tests with `a`".
    if is_run && clause.skip("that|both").0.len() > 1 {
        clause.attempt(|next| {
            let what = next.until("with|using|via|(|:");
            (what.codes().next().is_none() && what.0.len() < 6 && !is_placed(what) && next.eat("with|using|via|(|:"))
                .then_some(())
        });
    }
    let commands = clause.list(ALL_OF, names::chain)?;
    clause
        .skip(MUST_PASS)
        .skip(")|pass|passes|succeeds|exits 0|is clean|is green|locally|first|automatically|cleanly|from the repo root|from repo root|from root|\
            from the repository root|from the project root|from the root|at the repo root|without errors|with no errors|successfully");
    let is_whole = is_explained(clause) && !clause.starts("( or") || clause.skip(",").is_empty();
    is_whole.then_some((commands, is_run))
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

/// "Update `a`", where the timing names paths.
fn together(mut words: Words, timing: &Timing) -> Option<Vec<Call>> {
    let is_updated = words.skip(",|:").skip(OPENERS).eat("update|updating|add an entry to|an update to|an entry in");
    let followers = (is_updated && timing.has_paths()).then(|| words.skip("the").list(ALL_OF, names::one_file))??;
    words.skip("file|too|as well|accordingly|to match|in the same commit|in the same pr|in the same change");
    let call = |leader| Call::new("changed_together", [leader].into_iter().chain(&followers));
    is_over(words).then(|| timing.after.iter().map(call).collect())
}

/// "Changes to `a/` require running `b`", "any change to `a/` must also update `c`".
fn entailed(mut words: Words) -> Option<Vec<Call>> {
    words.skip("any|all|every").eat("change|changes|edits|changing|editing|modifying").then_some(())?;
    let timing = Timing { before: Vec::new(), after: actions::paths(words.skip("to"))? };
    words.eat("require|requires|need|needs|must be followed by|must come with|must").then_some(())?;
    together(words, &timing).or_else(|| Some(vec![passing(*words.skip("pass"), Some(&timing), true)?]))
}

/// Steps over "first" or "before making any change".
pub fn at_the_start(words: &mut Words) -> bool {
    let fillers =
        "making|you make|doing|you|any|every|each|all|a|code|starting any|starting a|your|writing|planning or";
    let work = "change|changes|edit|edits|editing|modifications|work|working|task|coding|starting|start|anything|contributing|writing code|writing any code";
    let start = words.attempt(|words| {
        let is_timed = words.eat("first|at the start of every session|at the start of each session|at session start|at the start of a session|at the start of every task|at the start of each task|at the start of a new conversation")
            || words.eat("before") && words.skip(fillers).eat(work);
        is_timed.then(|| words.skip("work|else|in this repo|in this repository|on this project|,|:")).map(drop)
    });
    start.is_some()
}

/// "Read `a` first", "before changing `b/`, read `a`", "read a file before editing it". Its heading may have said that it `is_first`.
pub fn reading(mut words: Words, is_first: bool) -> Option<Guess> {
    let mut place = area(&mut words);
    let is_timed = at_the_start(&mut words) || is_first;
    let is_timed = words.skip(OPENERS).eat("first") || is_timed;
    words.eat("read|read and follow|read through").then_some(())?;
    let call = if let Some(files) = words.skip("the").list(ALL_OF, names::one_file) {
        words.skip("file|in full|fully|completely|carefully");
        place = place.or_else(|| area(&mut words));
        let is_timed = at_the_start(&mut words) || is_timed || place.is_some();
        let is_whole = is_over(words) || words.starts("for the|to understand|to learn") && !words.has(CONDITIONS);
        (is_timed && is_whole)
            .then(|| Call::new("was_read", files).with("before_changing", place.unwrap_or_default()))?
    } else {
        words.skip("a|every|each|any|existing|file|files|code|you modify|you edit|in full|completely|first");
        let is_edit =
            words.eat("before") && words.skip("you").eat("edit|editing|modify|modifying|changing|write|writing");
        (is_edit && place.is_none() && is_over(*words.skip("it|them"))).then_some(())?;
        return Some(Call::bare("changes_unread").under(Category::Forbidden));
    };
    Some(call.under(Category::Startup))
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
