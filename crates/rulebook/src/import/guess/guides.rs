//! Reads the instructions that ask for a file to be read before the work.

use checkrein_core::rules::Category;

use super::bans::BANS;
use super::call::{Call, Guess};
use super::grammar::{ALL_OF, CONDITIONS, OPENERS, is_over};
use super::timing::area;
use crate::import::names;
use crate::import::words::Words;

/// Steps over "first" or "before making any change".
pub fn at_the_start(words: &mut Words) -> bool {
    let fillers =
        "making|you make|doing|you|any|every|each|all|a|code|starting any|starting a|your|writing|planning or";
    let work = "change|changes|edit|edits|editing|modifications|work|working|task|coding|starting|start|anything|contributing|\
        start working|start coding|beginning|implementing|implementation|writing code|writing any code";
    let start = words.attempt(|words| {
        let is_timed = words.eat("first|at session start")
            || words.eat("at the start of") && words.skip("a|each|every|new").eat("session|task|conversation")
            || words.eat("before") && words.skip(fillers).eat(work);
        is_timed
            .then(|| {
                words.skip(
                    "work|else|in this repo|in this repository|on this project|on this repo|on this repository|,|:",
                )
            })
            .map(drop)
    });
    start.is_some()
}

/// "Read `a` first", "before changing `b/`, read `a`", "read a file before editing it". Its heading may have
/// said that it `is_first`, and for which `place`.
pub fn reading(mut words: Words, is_first: bool, place: Option<Vec<String>>) -> Option<Guess> {
    let mut place = area(&mut words).or(place);
    let is_timed = at_the_start(&mut words) || is_first;
    let is_timed = words.skip(OPENERS).eat("first|start by|begin by") || is_timed;
    let is_firm = words.starts("read");
    words.skip(",").eat("read|reading|read and follow|read through|consult|review|check").then_some(())?;
    let call = if let Some(mut files) = words.skip("the").list(ALL_OF, names::one_file) {
        // A host gives the agent these by itself.
        files.retain(|file| !["AGENTS.md", "CLAUDE.md"].contains(&file.as_str()));
        words.skip("file|in full|fully|completely|carefully");
        place = place.or_else(|| area(&mut words));
        let is_timed = at_the_start(&mut words) || is_timed || place.is_some();
        let is_whole = is_over(words)
            || words.starts("or opening|or submitting")
            || words.starts("for the|to understand|to learn") && !words.has(CONDITIONS);
        (is_timed && is_whole)
            .then(|| Call::new("was_read", files).with("before_changing", place.unwrap_or_default()))?
    } else {
        words.skip(
            "a|the|whole|entire|every|each|any|existing|file|files|code|you modify|you edit|in full|completely|first",
        );
        let is_edit =
            words.eat("before") && words.skip("you").eat("edit|editing|modify|modifying|changing|write|writing");
        (is_edit && is_firm && place.is_none() && is_over(*words.skip("it|them|code"))).then_some(())?;
        return Some(Call::bare("changes_unread").under(Category::Forbidden));
    };
    Some(call.under(Category::Startup))
}

/// "For work on the server, read `api/AGENTS.md`". Such a file is for its own folder, whatever that is called.
/// An item that only names it takes its verb from its `lead`.
pub fn of_folders(sentence: Words, lead: Option<Words>) -> Vec<Guess> {
    let is_order = |words: Words| {
        let verbs = if words.has("before|first") { "read|check|consult|see|follow" } else { "read|follow" };
        words.after_each(":|,|;|—").any(|mut clause| clause.skip(OPENERS).starts(verbs))
            && !words.has(BANS)
            && !words.has("for details|for more|optional|optionally|as needed|if needed")
    };
    let is_owed = is_order(sentence) || lead.is_some_and(is_order) && !sentence.has(BANS);
    let guess = |code: &str| {
        let call = Call::new("was_read", [code]).with("before_changing", [names::guided_folder(code)?]);
        is_owed.then(|| call.under(Category::Startup))
    };
    sentence.codes().filter_map(guess).collect()
}
