//! A first message that shows another agent's run, as a grader's does, teaches its own model nothing by that.

use std::borrow::Cow;

use super::results;
use super::syntax::fences::{FENCE, blocks};
use super::syntax::tags;
use super::syntax::text::{from, sentences, split_line, up_to};

/// How much of a text is searched for results, and how many of its tags are tried as a frame.
const MOST_SEARCHED: usize = 32 << 10;
const MOST_TAGS: usize = 16;
/// How much of the text before a frame says what is in it.
const LEAD_IN: usize = 60;

/// A first message, less the run that it quotes. It quotes none if it ends where the model is to go on.
pub fn unquoted<'m>(standing: &str, message: &'m str) -> Cow<'m, str> {
    let (first, last) =
        (split_line(message.trim_start()).0, message.trim_end().lines().next_back().unwrap_or_default());
    // A lesson shows one result, and so it takes a second to make a run.
    if is_cue(last) || !has_results(message, 2) {
        return message.into();
    }
    if [standing, first, last].into_iter().any(asks_for_review) {
        return "".into();
    }
    framed_run(message).map_or(message.into(), |run| message.replacen(run, "", 1).into())
}

fn is_cue(line: &str) -> bool {
    ["Thought", "Action", "Question:", "Task:", "Begin"].iter().any(|cue| line.starts_with(cue))
}

fn has_results(text: &str, least: usize) -> bool {
    let is_result = |line: &&str| line.starts_with("Observation") || results::is_result(line);
    up_to(text, MOST_SEARCHED).lines().filter(is_result).take(least).count() == least
}

fn asks_for_review(text: &str) -> bool {
    const VERBS: [&str; 12] = [
        "grade", "grading", "judg", "evaluat", "review", "scor", "rate ", "assess", "critiq", "analy", "summar",
        "classif",
    ];
    const RUNS: [&str; 8] =
        ["transcript", "trajector", "rollout", "agent's", "agents'", "the agent", "this agent", "agent run"];
    let has = |sentence: &str, words: &[&str]| words.iter().any(|word| sentence.contains(word));
    let text = up_to(text, MOST_SEARCHED).to_ascii_lowercase();
    sentences(&text).any(|sentence| has(sentence, &VERBS) && has(sentence, &RUNS))
}

/// Several steps between tags, fences or triple quotes, which are not given as instructions or as an example.
fn framed_run(message: &str) -> Option<&str> {
    let before = |rest: &str| up_to(message, message.len() - rest.len());
    let tagged = tags::openings(message)
        .take(MOST_TAGS)
        .filter_map(|tag| Some((before(tag.after), tag.after.split_once(&tag.closer())?.0)));
    let fenced = blocks(message).into_iter().map(|block| (block.before, block.body));
    let is_closed = message.matches(FENCE).count().is_multiple_of(2);
    let quoted = message.split_once("\"\"\"").and_then(|(lead, rest)| Some((lead, rest.rsplit_once("\"\"\"")?.0)));
    let is_run = |(lead, inside): &(&str, &str)| {
        let lead = from(lead, lead.len().saturating_sub(LEAD_IN)).to_ascii_lowercase();
        !["example", "instruction", "format"].iter().any(|word| lead.contains(word)) && has_results(inside, 3)
    };
    tagged.chain(fenced.filter(|_| is_closed)).chain(quoted).find(is_run).map(|(_, run)| run)
}
