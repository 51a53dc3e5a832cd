//! Reads checks out of an instruction. A wrong check is worse than none, so a clause must fit a known form from its
//! first word to its last: one with a condition or a scope that the check would lose stays a wish.
//!
//! `sentence` tries each form. `bans`, `places`, `ways` and `workflow` read what is forbidden, with the help of `actions`,
//! `git` and `spoken`. `duties` and `guides` read what is asked for, with the help of `checks`, `chores`, `gates` and
//! `timing`. `frame` reads what stands above a sentence, and `leeway` what stands beside it.

mod actions;
mod bans;
mod call;
mod checks;
mod chores;
mod duties;
mod frame;
mod gates;
mod git;
mod grammar;
mod guides;
mod leeway;
mod places;
mod sentence;
mod spoken;
mod timing;
mod ways;
mod workflow;

use checkrein_core::rules::Category;

pub(super) use self::call::{Call, Guess};
use self::frame::Frame;
use self::grammar::{is_always, is_narrowing};
use self::sentence::{after_label, anywhere, in_frame, in_sentence, is_tied};
use super::instructions::{Form, Instruction};
use super::names;
use super::words::{Token, Words, sentences};

/// A longer sentence is no simple instruction.
const MOST_WORDS: usize = 80;
/// Nor is a longer paragraph.
const MOST_BYTES: usize = 2000;
/// The commands in a line with one of these may be those to avoid.
const WARNINGS: &str = "never|not|don't|no|avoid|instead of|rather than|over|forbidden|❌";
/// A heading with one of these is about one kind of task, whose duties are not those of every run.
const TASKS: &str = "adding|add|creating|new|release|releases|releasing|publishing|migration|migrations|upgrading|\
    deploying|non-trivial|nontrivial|complex";

/// The commands that a file's `lines` give for use.
pub(super) fn offers(lines: &[Instruction]) -> Vec<String> {
    let is_warning = |line: &Instruction| {
        matches!(frame_of(line), Some(Frame::Ban(..)))
            || line.form != Form::Command && Words(&Words::split(&line.text)).has(WARNINGS)
    };
    let codes = lines.iter().filter(|line| !is_warning(line)).flat_map(|line| line.text.split('`').skip(1).step_by(2));
    codes.filter_map(names::chain).collect()
}

/// Each sentence of `line`, and the checks that it asks for. Its file `offers` these commands for use.
pub(super) fn guesses<'l>(line: &'l Instruction, offers: &[String]) -> Vec<(&'l str, Vec<Guess>)> {
    let sentences = sentences(&line.text);
    if line.is_scoped || line.text.len() > MOST_BYTES || is_title(line) {
        return sentences.into_iter().map(|sentence| (sentence, Vec::new())).collect();
    }
    let (leads, headings) = (split_each(&line.leads), split_each(&line.headings));
    let (leads, headings, frame) = (each(&leads), each(&headings), frame_of(line));
    let is_narrowed = frame.is_none() && leads.iter().any(|lead| is_narrowing(*lead));
    let is_case = |heading: &Words| !is_always(*heading) && heading.starts("when|if|on|for|during|example|examples");
    let mut is_free = !is_narrowed && !headings.iter().any(is_case);
    let is_task = headings.iter().any(|heading| heading.has(TASKS));
    let all = Words::split(&line.text);
    // A cell speaks of the one thing that its row names.
    let mut subject = match line.beside.as_slice() {
        [code] if line.form == Form::Cell => vec![Token::Code(code)],
        _ => Vec::new(),
    };
    let has_exception = Words(&all).has("exception|exceptions")
        || sentences.iter().any(|sentence| Words(&Words::split(sentence)).starts("except|unless"));
    // A check that the line only speaks of is the one that it names, if it names any.
    let own = Words(&all).codes().chain(line.beside.iter().map(String::as_str)).filter_map(names::chain);
    let own: Vec<_> = own.filter(|command| names::checks(command)).collect();
    let checks = if own.is_empty() { offers } else { &own };
    let mut read = Vec::new();
    for (nth, sentence) in sentences.into_iter().enumerate() {
        let tokens = Words::split(sentence);
        if tokens.len() > MOST_WORDS {
            read.push((sentence, Vec::new()));
            continue;
        }
        let (words, frame) = (Words(&tokens), frame.as_ref().filter(|_| nth == 0));
        let mut found = frame.and_then(|frame| in_frame(frame, words, checks)).unwrap_or_default();
        if found.is_empty() && is_free {
            found = after_label(words).unwrap_or_else(|| {
                [duties::read(words, None, checks), in_sentence(words, Words(&subject), offers)].concat()
            });
        }
        if found.is_empty() {
            found = anywhere(words, Words(&all), leads.first().copied().filter(|_| nth == 0));
        }
        if found.is_empty() && nth == 0 && is_free && !is_task && !matches!(frame, Some(Frame::Ban(..))) {
            found.extend(ways::of_installer(words, offers).filter(|_| !leads.iter().any(|it| it.has(leeway::PARTS))));
        }
        found.retain(|guess| match guess.category {
            Category::Forbidden => !has_exception,
            Category::Approval => true,
            _ if guess.call.listed.iter().any(|command| names::is_sample(command)) => false,
            _ if is_tied(guess) => true,
            // A terse duty further on in a line is likely to be about that line's topic.
            _ => !is_task && (nth == 0 || words.has("run|read|must|ask|ensure|make sure|always")),
        });
        found.iter_mut().for_each(|guess| leeway::allow_for(guess, Words(&all), line, offers));
        let labels = [&[Words(&all).until(":")], leads.as_slice()].concat();
        found.retain_mut(|guess| leeway::place(guess, &labels));
        read.push((sentence, found));
        // What follows a condition is likely to be under it.
        is_free &= !words.starts("if|when|for|in|on|during");
        if nth == 0 && (subject.is_empty() || words.codes().next().is_some()) {
            subject = tokens;
        }
    }
    read
}

/// Whether `line` is a heading that only names what stands under it, as "Never commit" may.
fn is_title(line: &Instruction) -> bool {
    let tokens = Words::split(&line.text);
    line.form == Form::Heading && tokens.len() < 4 && Words(&tokens).codes().next().is_none()
}

/// Whether what stands above `line` makes an order of it.
pub(super) fn is_framed(line: &Instruction) -> bool {
    frame_of(line).is_some()
}

/// Prose under "Forbidden" explains, and is no list of what is forbidden.
fn frame_of(line: &Instruction) -> Option<Frame> {
    Frame::of(&each(&split_each(&line.leads)))
        .filter(|it| line.form != Form::Paragraph || !matches!(it, Frame::Ban(..)))
}

fn each<'t>(texts: &'t [Vec<Token<'t>>]) -> Vec<Words<'t>> {
    texts.iter().map(|tokens| Words(tokens)).collect()
}

fn split_each(texts: &[String]) -> Vec<Vec<Token<'_>>> {
    texts.iter().map(|text| Words::split(text)).collect()
}
