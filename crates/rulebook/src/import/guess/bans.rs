//! Reads the instructions that forbid an action, or hold it for a person.

use checkrein_core::rules::Category;

use super::actions;
use super::call::{Call, Guess};
use super::grammar::{ADVERBS, ANY_OF, BREAKS, CONDITIONS, SCOPES, is_over};
use crate::import::names;
use crate::import::words::{Token, Words};

pub const BANS: &str = "never|never ever|do not|do not ever|don't|dont|not|may not|shall not|cannot|avoid|no|\
    under no circumstances|are not allowed to";
pub const ASKS: &str = "ask|confirm|check with|get approval|get explicit approval|get confirmation|get permission|\
    wait for approval|wait for confirmation|request approval";
/// What may stand between one of those and "before".
pub const ASKED: &str =
    "the|user|user's|me|a human|maintainer|first|for|with|from|explicit|permission|approval|confirmation";
pub const CONSENTS: &str = "asking|approval|permission|confirmation|consent|asked|asks|ask|requested|requests|request|told|\
    tells|instructed|instructs|instruction|instructions|approved|approves|explicit|directed|confirming|authorization|discussion|discussing|sign-off";
pub const FORBIDDEN: &str =
    "forbidden|prohibited|banned|blocked|not allowed|never allowed|not permitted|disallowed|off-limits|off limits";

/// The bans in a `clause`, which follows `before` in its sentence.
pub fn read(before: Words, clause: Words) -> Option<Vec<Guess>> {
    let is_contrast =
        clause.starts("not|no") && matches!(before.0.last(), Some(Token::Word(mark)) if !":;—".contains(mark));
    let ban = |mut words: Words| (!is_contrast && words.eat(BANS)).then(|| banned(words, Category::Forbidden))?;

    ban(clause)
        .or_else(|| choice(before, clause))
        .or_else(|| passive(clause))
        .or_else(|| asked(clause))
        .or_else(|| as_subject(clause))
}

/// The actions that `words` list, each under `category` unless a person may allow it.
pub fn banned(mut words: Words, category: Category) -> Option<Vec<Guess>> {
    let (calls, has_bare) = listed(&mut words)?;
    let category = match consent(&mut words) {
        Some(()) => Category::Approval,
        None if is_over(words) => category,
        None if has_bare || !words.skip(ADVERBS).starts(ANY_OF) => return None,
        // The list goes on with things that no check can tell. What ends it may narrow all of it.
        None => {
            let others = words.until(&format!("{BREAKS}|{CONDITIONS}|{SCOPES}"));
            let category = consent(&mut words).map(|()| Category::Approval).or(is_over(words).then_some(category))?;
            (!others.has("but")).then_some(category)?
        }
    };
    Some(calls.into_iter().map(|call| call.under(category)).collect())
}

/// "Do not run it", said of the command that the `subject` starts with.
pub fn of_pronoun(mut subject: Words, mut clause: Words) -> Option<Guess> {
    let commands = subject.list("", names::command).filter(|_| subject.codes().next().is_none())?;
    (clause.eat(BANS) && clause.eat("run|use") && !subject.has(CONDITIONS)).then_some(())?;
    let category = consent(clause.skip("it|this")).map(|()| Category::Approval);
    Some(Call::new("runs", commands).under(category.or(is_over(clause).then_some(Category::Forbidden))?))
}

/// Steps over actions with "or" between. Says too whether one of them was a verb alone.
fn listed(words: &mut Words) -> Option<(Vec<Call>, bool)> {
    let (mut calls, mut has_bare) = (Vec::<Call>::new(), false);
    loop {
        let next = words.attempt(|words| {
            if !calls.is_empty() && (words.starts(BREAKS) || !words.skip(ADVERBS).eat(",|or|nor|, or|/|and")) {
                return None;
            }
            let whole =
                words.attempt(actions::read).or_else(|| words.attempt(|words| actions::named(words.skip("raw|plain"))));
            let bare = || words.attempt(actions::read_bare).inspect(|_| has_bare = true);
            whole.or_else(bare).or_else(|| further(words))
        });
        match (next, calls.last_mut()) {
            (Some(call), Some(last)) if last.check == call.check && last.named == call.named => {
                let new: Vec<_> = call.listed.into_iter().filter(|it| !last.listed.contains(it)).collect();
                last.listed.extend(new);
            }
            (Some(call), _) => calls.push(call),
            (None, last) => return last.is_some().then_some((calls, has_bare)),
        }
    }
}

/// Steps over the items of a list that no check can tell, and then over an action.
fn further(words: &mut Words) -> Option<Call> {
    // A lone comma may start the advice, as in "do not guess, read `a`".
    let joints = if { *words }.until(BREAKS).has(", or") { ",|, or|or" } else { "or" };
    loop {
        let item = words.until(",|or");
        let is_item = (1..6).contains(&item.0.len())
            && item.codes().next().is_none()
            && ![BREAKS, CONDITIONS, "to|that|which|and"].iter().any(|marks| item.has(marks));
        (is_item && !words.starts(BREAKS) && words.eat(joints)).then_some(())?;
        if let Some(call) = words.attempt(actions::read) {
            return Some(call);
        }
    }
}

/// Steps over "unless the user asks", if that ends the order.
fn consent(words: &mut Words) -> Option<()> {
    words.attempt(|words| {
        words.skip(ADVERBS).attempt(|words| words.aside().filter(|aside| !aside.has(CONDITIONS)));
        words.skip(",|(|—").eat("without|unless|until|only when|only if|only after|only with|only on").then_some(())?;
        let terms = words.until(BREAKS);
        (terms.has(CONSENTS) && !terms.has("necessary|needed|required|running|explanation")).then_some(())
    })
}

/// "Use `a`, not `b`", "prefer `a` over `b`".
fn choice(before: Words, mut words: Words) -> Option<Vec<Guess>> {
    let is_labelled = before.0.len() < 4 && before.tails().last().is_some_and(|last| last.starts(":"));
    // After other words, "uses" tells what those use.
    let is_told = words.starts("uses") && !before.is_empty() && !is_labelled;
    let is_soft = words.starts("prefer");
    let is_chosen =
        !is_told && words.skip("this|repo|repository|project|only").eat("use|uses|run|prefer|package manager :");
    // "Run the tests with `a`".
    words.attempt(|words| words.skip("the|all").eat("tests with|tests using|tests via|scripts with").then_some(()));
    let is_named =
        words.skip("the").list(",|or|and|/", names::program).is_some() || words.list("", names::invoked).is_some();
    words.attempt(|words| words.aside().filter(|gloss| !gloss.has("not|never|instead of") && !gloss.has(CONDITIONS)));
    (is_chosen || is_labelled && is_named).then_some(())?;
    let purpose = words.until(",|(|—|;|instead of|rather than|over|not|never|and not");
    let is_general = !purpose.has(CONDITIONS) && purpose.codes().next().is_none() && !purpose.has("in|on|from");
    let is_refused = words.skip(",|(|—|;").eat("not|never|instead of|rather than|over|and not");
    let refused = words
        .skip("the|global|raw|plain|bare|running|using|calling|invoking")
        .list(",|or|nor|/|not|and", names::invoked)?;
    let category = consent(words.skip(")")).map(|()| Category::Approval);
    let is_whole = is_over(words)
        || purpose.is_empty() && words.starts("for") && words.has("for all|package management|dependency management");
    let category = category.or((is_whole && !is_soft).then_some(Category::Forbidden))?;
    (is_general && is_refused).then(|| vec![Call::new("runs", refused).under(category)])
}

/// "`a` must never be edited", read as "never edit `a`".
fn passive(mut words: Words) -> Option<Vec<Guess>> {
    let subject = words.until("must|should|may");
    (words.eat("must|should|may") && words.eat("not|never") && words.eat("be")).then_some(())?;
    let verbs =
        [("edited|modified|changed|hand-edited", "edit"), ("committed|checked in", "commit"), ("run|used", "use")];
    let (_, verb) = verbs.into_iter().find(|(participles, _)| words.skip("manually|directly").eat(participles))?;
    let active = [&[Token::Word(verb.to_owned())], subject.0].concat();
    let mut object = Words(&active);
    listed(&mut object).filter(|_| object.skip(ADVERBS).is_empty())?;
    banned(Words(&[&active, words.0].concat()), Category::Forbidden)
}

/// "Ask before adding dependencies", "only commit when asked".
fn asked(mut words: Words) -> Option<Vec<Guess>> {
    let asks = |words: &mut Words| {
        let is_sought = words.starts("get|obtain|seek|wait for") && { *words }.until("before").has(CONSENTS);
        let is_asked = words.eat(ASKS) || is_sought && words.eat("get|obtain|seek|wait for");
        (is_asked && words.skip(ASKED).eat("before|before you")).then_some(())
    };
    if words.attempt(asks).is_some() {
        return banned(words, Category::Approval);
    }
    let is_only = words.eat("only");
    let (calls, _) = listed(&mut words)?;
    let is_limited = words.eat("only") || is_only;
    let terms = (is_limited && words.eat("when|if|after|with|on|upon")).then(|| words.until(BREAKS))?;
    terms.has(CONSENTS).then(|| calls.into_iter().map(|call| call.under(Category::Approval)).collect())
}

/// "`a` is forbidden", "new dependencies need approval".
fn as_subject(mut words: Words) -> Option<Vec<Guess>> {
    let (calls, _) = listed(&mut words)?;
    // The list may go on with things that no check can tell.
    words.attempt(|words| {
        let others = words.starts(",|/|and|or").then(|| words.until("require|requires|need|needs"))?;
        (!words.is_empty() && others.0.len() < 6 && !others.has(CONDITIONS) && !others.has(SCOPES)).then_some(())
    });
    // A reason may come between: "`a` — skips the checks and is never allowed".
    if words.skip(ADVERBS).eat("—|:") {
        let reason = words.until(&format!("and is|is|{FORBIDDEN}"));
        (reason.codes().next().is_none() && !reason.has(CONDITIONS)).then(|| words.skip("and"))?;
    }
    let category = if words.skip("is|are|strictly").eat(FORBIDDEN) {
        Category::Forbidden
    } else {
        let is_needed = words.eat("require|requires|need|needs")
            && words.skip("explicit|user|human|prior|the user's").eat(CONSENTS);
        is_needed
            .then(|| words.skip("approval|permission|confirmation|first|from the user"))
            .map(|_| Category::Approval)?
    };
    is_over(words).then(|| calls.into_iter().map(|call| call.under(category)).collect())
}
