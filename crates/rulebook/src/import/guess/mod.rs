//! Reads checks out of an instruction. A wrong check is worse than none, so a clause must fit a known form from its
//! first word to its last: one with a condition or a scope that the check would lose stays a wish.
//!
//! `bans` and `duties` read a sentence, with the help of `actions` and `timing`. `frame` reads what stands above it.

mod actions;
mod bans;
mod call;
mod duties;
mod frame;
mod grammar;
mod timing;

use checkrein_core::rules::Category;

pub(super) use self::call::{Call, Guess};
use self::frame::Frame;
use self::grammar::{OPENERS, SCOPES, is_narrowing};
use super::instructions::Instruction;
use super::names;
use super::words::{Token, Words, sentences};

/// A longer sentence is no simple instruction.
const MOST_WORDS: usize = 80;
/// Nor is a longer paragraph.
const MOST_BYTES: usize = 2000;
/// A heading with one of these is about one kind of task, whose duties are not those of every run.
const TASKS: &str =
    "adding|add|creating|new|release|releases|releasing|publishing|migration|migrations|upgrading|deploying";
/// The files that package managers write, and those programs.
const MANAGED: [(&str, &[&str]); 9] = [
    ("package-lock.json", &["npm"]),
    ("pnpm-lock.yaml", &["pnpm"]),
    ("yarn.lock", &["yarn"]),
    ("bun.lock", &["bun"]),
    ("node_modules", &["npm", "pnpm", "yarn", "bun"]),
    ("Cargo.lock", &["cargo"]),
    ("uv.lock", &["uv"]),
    ("poetry.lock", &["poetry"]),
    ("go.sum", &["go"]),
];

/// Each sentence of `line`, and the checks that it asks for. Its file `offers` these commands for use.
pub(super) fn guesses<'l>(line: &'l Instruction, offers: &[String]) -> Vec<(&'l str, Vec<Guess>)> {
    let sentences = sentences(&line.text);
    if line.is_scoped || line.text.len() > MOST_BYTES {
        return sentences.into_iter().map(|sentence| (sentence, Vec::new())).collect();
    }
    let (leads, heading) = (split_each(&line.leads), Words::split(&line.heading));
    let (leads, heading): (Vec<_>, _) = (leads.iter().map(|lead| Words(lead)).collect(), Words(&heading));
    let frame = Frame::of(&leads);
    let is_narrowed = frame.is_none() && leads.iter().any(|lead| is_narrowing(*lead));
    let mut is_free = !is_narrowed && !heading.starts("when|if|on|for|during|example|examples");
    let (all, mut subject) = (Words::split(&line.text), Vec::new());
    let has_exception = Words(&all).has("exception|exceptions")
        || sentences.iter().any(|sentence| Words(&Words::split(sentence)).starts("except|unless"));
    let mut read = Vec::new();
    for (nth, sentence) in sentences.into_iter().enumerate() {
        let tokens = Words::split(sentence);
        if tokens.len() > MOST_WORDS {
            read.push((sentence, Vec::new()));
            continue;
        }
        let (words, frame) = (Words(&tokens), frame.as_ref().filter(|_| nth == 0));
        let mut found = frame.and_then(|frame| in_frame(frame, words)).unwrap_or_default();
        if found.is_empty() && is_free {
            found = after_label(words).unwrap_or_default();
        }
        if found.is_empty() && is_free {
            found = in_sentence(words, Words(&subject), offers);
        }
        found.retain(|guess| match guess.category {
            Category::Forbidden => !has_exception,
            Category::Approval => true,
            // A terse duty further on in a line is likely to be about that line's topic.
            _ => !heading.has(TASKS) && (nth == 0 || words.has("run|read|must|ask|ensure|make sure")),
        });
        found.iter_mut().for_each(|guess| allow_for(guess, Words(&all), line, offers));
        read.push((sentence, found));
        // What follows a condition is likely to be under it.
        is_free &= !words.starts("if|when|for|in|on|during");
        if nth == 0 {
            subject = tokens;
        }
    }
    read
}

/// Whether what stands above `line` makes an order of it.
pub(super) fn is_framed(line: &Instruction) -> bool {
    Frame::of(&split_each(&line.leads).iter().map(|lead| Words(lead)).collect::<Vec<_>>()).is_some()
}

fn split_each(texts: &[String]) -> Vec<Vec<Token<'_>>> {
    texts.iter().map(|text| Words::split(text)).collect()
}

/// The checks in an item that its frame completes.
fn in_frame(frame: &Frame, mut item: Words) -> Option<Vec<Guess>> {
    item.skip("❌");
    let after = |verb: &str| [&[Token::Word(verb.to_owned())], item.0].concat();
    match frame {
        Frame::Ban(category, verb) => bans::banned(Words(&after(verb)), *category)
            .or_else(|| bans::banned(item, *category).filter(|_| *verb == "use")),
        Frame::Check(timing) => duties::read(item, Some(timing)).map(|guess| vec![guess]),
        Frame::Start { reads } => {
            let implied = || duties::reading(Words(&after("read")), true).filter(|_| *reads);
            duties::reading(item, true).or_else(implied).map(|guess| vec![guess])
        }
    }
}

/// The checks in a sentence that opens with its own frame, as in "Ask first: adding dependencies".
fn after_label(sentence: Words) -> Option<Vec<Guess>> {
    let mut rest = sentence;
    let labelled = Frame::ban(rest.until(":")).and_then(|frame| in_frame(&frame, *rest.skip(":")));
    labelled.or_else(|| sentence.starts("❌").then(|| in_frame(&Frame::Ban(Category::Forbidden, "use"), sentence))?)
}

/// The checks in a sentence that stands by itself. An "it" may be the `subject` of the sentence before.
fn in_sentence(sentence: Words, subject: Words, offers: &[String]) -> Vec<Guess> {
    let mut guesses: Vec<_> = duties::read(sentence, None).into_iter().collect();
    for mut clause in sentence.after_each(":|;|—|,|(|and") {
        let before = sentence.before(clause);
        let is_labelled = matches!(before.0.last(), Some(Token::Word(mark)) if mark == ":");
        if is_narrowing(before) || is_labelled && before.has(SCOPES) {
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
            (bans::of_pronoun(subject, clause).or_else(|| bans::of_manager(clause, offers)))
                .or_else(|| {
                    bans::of_option(clause, sentence.before(clause).has("always|must"))
                        .or_else(|| bans::of_place(clause))
                        .or_else(|| bans::of_read_only(clause))
                })
                .or_else(|| duties::reading(clause, false))
                .or_else(|| duties::question(clause))
        };
        guesses.extend(bans::read(before, clause).unwrap_or_else(|| others().into_iter().collect()));
    }
    guesses
}

/// Leaves room in a ban for the way that its instruction offers instead.
fn allow_for(guess: &mut Guess, all: Words, line: &Instruction, offers: &[String]) {
    let is_other = |command: &String| !guess.call.listed.contains(command);
    let named = all.codes().chain(line.beside.iter().map(String::as_str));
    let others: Vec<_> = named.filter_map(names::command).filter(is_other).collect();
    if guess.call.check == "runs" {
        let is_offered = |command: &String| {
            let before = all.tails().filter(|rest| rest.codes().next() == Some(command)).map(|rest| all.before(rest));
            before.last().is_none_or(|before| before.has("use|instead|prefer|always|uses"))
        };
        guess.instead = others.into_iter().filter(is_offered).collect();
    } else if guess.call.check == "tests_pass" {
        // The line may go on to say which tests.
        guess.call = match others.into_iter().find(|command| names::checks(command)) {
            Some(command) => Call { check: "passed", listed: vec![command], named: guess.call.named.clone() },
            None => Call::bare("tests_pass"),
        };
    } else if guess.call.check == "writes" {
        let is_listed = |name: &str| guess.call.listed.iter().any(|path| path.contains(name));
        let managers = MANAGED.iter().filter(|(file, _)| is_listed(file)).flat_map(|(_, programs)| *programs);
        let mut writers: Vec<_> = managers.map(|program| (*program).to_owned()).collect();
        let is_output = ["dist/", "build/", "out/"].into_iter().any(is_listed);
        let is_generated = all.has("generated|auto-generated|autogenerated|regenerate|manually|by hand|hand-edit");
        if writers.is_empty() && (is_generated || is_output || is_listed("generated")) {
            // With no generator named here, one that the file offers elsewhere is likely to be it.
            let generates = |command: &&String| command.contains(if is_output { "build" } else { "gen" });
            writers =
                if others.is_empty() { offers.iter().filter(generates).take(3).cloned().collect() } else { others };
        }
        guess.call = guess.call.clone().with("except_by", writers);
    }
}
