//! Tries each form of instruction on one sentence.

use checkrein_core::rules::Category;

use super::call::Guess;
use super::frame::Frame;
use super::grammar::{OPENERS, SCOPES, is_narrowing};
use super::{bans, checks, duties, git, guides, places, ways, workflow};
use crate::import::names;
use crate::import::words::{Token, Words};

/// The checks in an item that its frame completes.
pub fn in_frame(frame: &Frame, mut item: Words, offers: &[String]) -> Option<Vec<Guess>> {
    item.skip("❌");
    let after = |verb: &str| [&[Token::Word(verb.to_owned())], item.0].concat();
    match frame {
        Frame::Ban(category, verb) => bans::banned(Words(&after(verb)), *category)
            .or_else(|| bans::banned(item, *category).filter(|_| *verb == "use")),
        Frame::Check(timing) => Some(duties::read(item, Some(timing), offers)),
        Frame::Start { reads, place } => {
            let implied = || guides::reading(Words(&after("read")), true, place.clone()).filter(|_| *reads);
            guides::reading(item, true, place.clone())
                .or_else(implied)
                .or_else(|| duties::first_call(item, true).filter(|_| place.is_none()))
                .map(|guess| vec![guess])
        }
    }
}

/// The checks in a sentence that opens with its own frame, as in "Ask first: adding dependencies".
pub fn after_label(sentence: Words) -> Option<Vec<Guess>> {
    let mut rest = sentence;
    let labelled = Frame::ban_with_reason(rest.until(":"))
        .filter(|_| !rest.skip(":").is_empty())
        .and_then(|frame| in_frame(&frame, rest, &[]));
    labelled
        .or_else(|| sentence.starts("❌").then(|| in_frame(&Frame::Ban(Category::Forbidden, "use"), sentence, &[]))?)
}

/// The checks in a sentence that stands by itself. An "it" may be the `subject` of the sentence before.
pub fn in_sentence(sentence: Words, subject: Words, offers: &[String]) -> Vec<Guess> {
    let mut guesses = Vec::new();
    for mut clause in sentence.after_each(":|;|—|,|(|and") {
        let before = sentence.before(clause);
        let is_labelled = matches!(before.0.last(), Some(Token::Word(mark)) if mark == ":");
        // "`bun` only", "use only our scripts".
        let is_sole = before.starts("use only|only use") || { before }.list("", names::program).is_some()
            && before.0.len() < 4
            && before.has("only");
        if is_narrowing(before) && !is_sole || is_labelled && before.has(SCOPES) {
            continue;
        }
        // After a comma or "and", a list may be going on.
        let is_new =
            before.0.last().is_none_or(|last| !matches!(last, Token::Word(mark) if mark == "," || mark == "and"));
        clause.skip(OPENERS);
        if !is_new && !clause.starts(bans::BANS) {
            continue;
        }
        let subject = if before.codes().next().is_some() { before } else { subject };
        let others = || {
            places::of_pronoun(subject, clause)
                .or_else(|| bans::of_pronoun(subject, clause))
                .or_else(|| Some(checks::of_pronoun(subject, clause)?.under(Category::DefinitionOfDone)))
                .or_else(|| ways::read(clause, sentence.before(clause).has("always|must"), offers))
                .or_else(|| workflow::read(clause))
                .or_else(|| places::of_place(clause))
                .or_else(|| places::of_read_only(clause))
                .or_else(|| duties::first_call(clause, false))
                .or_else(|| guides::reading(clause, false, None))
                .or_else(|| duties::question(clause))
        };
        guesses.extend(bans::read(before, clause).unwrap_or_else(|| others().into_iter().collect()));
    }
    guesses
}

/// The checks in a `sentence` that hold whatever it stands under. `all` is its line.
pub fn anywhere(sentence: Words, all: Words, lead: Option<Words>) -> Vec<Guess> {
    let mut guesses = guides::of_folders(sentence, lead);
    guesses.extend(duties::read(sentence, None, &[]).into_iter().filter(is_tied));
    guesses.extend(ways::of_pair(sentence));
    guesses.extend(git::despite_failure(sentence).into_iter().filter(|_| all.has("fail|fails")));
    guesses
}

/// Whether a duty says by itself which work owes it.
pub fn is_tied(Guess { call, .. }: &Guess) -> bool {
    let place = call.value("after").or(call.value("before_changing"));
    let is_named = !call.listed.iter().any(|command| command.starts_with("cd "));
    is_named && place.is_some_and(|path| !path.starts_with('*')) || call.value("before") == Some("git tag v*")
}
