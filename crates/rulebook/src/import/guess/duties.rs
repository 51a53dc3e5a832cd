//! Reads the instructions that ask for something: a check to pass, a file to read or to update, a question.

use checkrein_core::rules::Category;

use super::actions;
use super::bans::BANS;
use super::call::{Call, Guess};
use super::grammar::{ALL_OF, CONDITIONS, OPENERS, is_over};
use super::timing::Timing;
use crate::import::names;
use crate::import::words::Words;

pub const MUST_PASS: &str = "must pass|must succeed|must all pass|must both pass|should pass|must be green|must be clean|\
    must exit|needs to pass|need to pass|has to pass|have to pass";
/// With one of these, a command is one of several, or is for someone else to run.
const LOOSE: &str = "e.g|for example|such as|like|or|either|consider|may|can|could|runs|ci will|relevant|affected";
/// These begin the purpose of an order, in which anything may be said.
const PURPOSES: &str = "to ensure|to verify|to catch|to check|to make sure|to keep|to avoid|to confirm|to fix|to update|\
    to regenerate|to refresh|to rebuild|to format|to validate|and fix|and report|and commit|so|because|since";
const TESTS: &str = "tests|the tests|all tests|the test suite|the full test suite|existing tests|all existing tests";

/// The duties in a `sentence`. Its heading may have said when they are `due`.
pub fn read(sentence: Words, due: Option<&Timing>) -> Option<Guess> {
    let (own, others) = Timing::take(sentence);
    let timing = own.as_ref().or(due);
    let always = sentence.starts("always run|you must run|you must always run").then(Timing::default);
    let done = passing(Words(&others), timing.or(always.as_ref()), own.is_none())
        .or_else(|| until(sentence))
        .or_else(|| held_back(sentence))
        .or_else(|| together(Words(&others), own.as_ref()?));
    done.map(|call| call.under(Category::DefinitionOfDone))
}

/// "Run `a`", "`a` must pass", "Lint: `a`". Where the timing `is_implied`, only a command that checks work is meant.
fn passing(words: Words, timing: Option<&Timing>, is_implied: bool) -> Option<Call> {
    let mut rest = words;
    let order = rest.until(PURPOSES);
    let is_owed = order.has(MUST_PASS);
    if timing.is_none() && !is_owed || order.has(CONDITIONS) {
        return None;
    }
    let mut clauses = order.after_each(":|,|;|—|(|and");
    let commands = clauses.find_map(|clause| {
        let before = order.before(clause);
        let is_free = before.codes().next().is_none() && !before.has(BANS) && !before.has(LOOSE) && !is_placed(before);
        proof(clause, is_owed, is_implied).filter(|_| is_free)
    });
    let timing = timing.cloned().unwrap_or_default();
    let Some(commands) = commands else {
        let mut clause = order;
        let is_run = clause.skip(OPENERS).skip(",|:").skip(OPENERS).eat("run|ensure|make sure|verify") || is_owed;
        let is_tests =
            clause.eat(TESTS) && clause.skip(MUST_PASS).skip("pass|locally|and verify tests pass").is_empty();
        return (is_run && is_tests && timing.after.is_empty())
            .then(|| Call::bare("tests_pass").with("before", timing.before));
    };
    // A check in a folder is for that folder's files.
    let folders: Option<Vec<_>> = commands.iter().map(|it| it.strip_prefix("cd ")?.split(' ').next()).collect();
    let folders = folders.into_iter().flatten().map(|folder| format!("{}/", folder.trim_end_matches('/')));
    let after = if timing.after.is_empty() { folders.collect() } else { timing.after };
    Some(Call::new("passed", commands).with("after", after).with("before", timing.before))
}

/// "The work is not done until `a` passes".
fn until(mut words: Words) -> Option<Call> {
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

/// The commands that `clause` says to run.
fn proof(mut clause: Words, is_owed: bool, is_implied: bool) -> Option<Vec<String>> {
    clause.attempt(|next| {
        next.skip("all|every|each|code|changes|change|commit|commits|pr|prs").eat(MUST_PASS).then_some(())
    });
    let verbs =
        "run|execute|ensure|make sure|verify|check that|validate with|verify with|format with|lint with|check with";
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
        .skip(")|pass|passes|succeeds|exits 0|is clean|is green|locally|first|automatically|cleanly|from the repo root|from repo root|from root");
    let is_whole = is_over(clause) && !clause.starts("( or") || clause.skip(",").is_empty();
    let is_check = commands.iter().all(|command| names::checks(command) || command.contains("generate"));
    (is_whole && (is_check || (is_run || is_owed) && !is_implied)).then_some(commands)
}

/// "Update `a`", where the timing names one path.
fn together(mut words: Words, timing: &Timing) -> Option<Call> {
    let [leader] = timing.after.as_slice() else { return None };
    let followers = words.skip(",|:").skip(OPENERS).eat("update").then(|| words.list(ALL_OF, names::one_file))??;
    is_over(*words.skip("too|as well|accordingly|to match"))
        .then(|| Call::new("changed_together", [leader].into_iter().chain(&followers)))
}

/// Steps over "first" or "before making any change".
pub fn at_the_start(words: &mut Words) -> bool {
    let fillers = "making|you make|doing|you|any|every|each|all|a|code|starting any|starting a|your|writing";
    let work =
        "change|changes|edit|edits|editing|modifications|work|working|task|coding|starting|start|anything|contributing";
    let start = words.attempt(|words| {
        let is_timed = words.eat("first|at the start of every session|at the start of each session|at session start|at the start of a new conversation")
            || words.eat("before") && words.skip(fillers).eat(work);
        is_timed.then(|| words.skip("work|else|in this repo|in this repository|on this project|,|:")).map(drop)
    });
    start.is_some()
}

/// "Read `a` first", "read a file before editing it". Its heading may have said that it `is_first`.
pub fn reading(mut words: Words, is_first: bool) -> Option<Guess> {
    let is_timed = at_the_start(&mut words) || is_first;
    words.skip(OPENERS).eat("read").then_some(())?;
    let call = if let Some(files) = words.skip("the").list(ALL_OF, names::one_file) {
        let is_timed = at_the_start(words.skip("in full")) || is_timed;
        let is_whole = is_over(words) || is_first && words.starts("for the|to understand|to learn");
        (is_timed && is_whole).then(|| Call::new("was_read", files))?
    } else {
        words.skip("a|every|each|any|existing|file|files|code|you modify|you edit|in full|completely|first");
        let is_edit =
            words.eat("before") && words.skip("you").eat("edit|editing|modify|modifying|changing|write|writing");
        (is_edit && is_over(*words.skip("it|them"))).then_some(())?;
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
