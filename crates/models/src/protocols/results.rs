//! The results of actions, as agents put them in text.

use super::syntax::tags;
use super::syntax::text::{from, split_line, until, up_to};

/// What comes before a result in a transcript, and after it.
const OPENERS: [&str; 7] = [
    "\nObservation",
    "\nOBSERVATION",
    "<observation>",
    "<tool_response>",
    "<tool_result>",
    "\nResult:",
    "[[ ## observation",
];
const CLOSERS: [&str; 3] = ["</observation>", "</tool_response>", "</tool_result>"];
/// What agents add after a result: the time of day, or their instructions again.
const TRAILERS: [&str; 5] = [
    "<environment_details>",
    "\nYou ONLY have access to",
    "\nYou have called '",
    "\nUSER'S INPUT",
    "\nRespond with the corresponding",
];
/// What shows that a transcript went on after a result, as a prompt's example does.
const ENDS: [&str; 6] = ["\nFinal Answer", "\nAnswer:", "<final_answer>", "\nQuestion:", "\nBegin!", "Finish["];
/// How a program begins a result, in lower case.
const HEADS: [&str; 9] = [
    "observation:",
    "exitcode",
    "exit code:",
    "return code:",
    "returncode",
    "execution result",
    "command output:",
    "tool result",
    "tool response",
];
const STATUSES: [&str; 9] = [
    "returncode",
    "return code",
    "return_code",
    "exitcode",
    "exit code",
    "exit_code",
    "exit status",
    "exited with code",
    "exit=",
];
/// How much of a result's start or end tells how it went.
const EDGE: usize = 120;

/// Whether a program wrote a message, to tell what came of an action. A person who pastes an error does not begin so.
pub fn is_result(text: &str) -> bool {
    let start = up_to(text.trim_start(), EDGE).to_ascii_lowercase();
    let is_wrapper = |tag: tags::Element| {
        ["result", "output", "observation", "returncode", "stdout", "tool_response"]
            .iter()
            .any(|word| tag.name.contains(word))
    };
    HEADS.iter().any(|head| start.starts_with(head)) || tags::leading(&start).is_some_and(is_wrapper)
}

/// The exit status that a result gives at its start or its end.
pub fn status(text: &str) -> Option<i64> {
    let last = text.trim_end().lines().next_back().unwrap_or_default();
    let edges = [up_to(text, EDGE), up_to(last, EDGE), from(last, last.len().saturating_sub(EDGE))];
    edges.iter().map(|edge| edge.to_ascii_lowercase()).find_map(|edge| {
        let (label, (before, rest)) = STATUSES.iter().find_map(|label| Some((label, edge.split_once(label)?)))?;
        // In the midst of a sentence, as in the name of a test, it is only spoken of.
        let is_spoken_of = before.trim_end_matches(' ').ends_with(char::is_alphabetic)
            && !["with ", "non-zero "].iter().any(|word| before.ends_with(word))
            && label.ends_with(char::is_alphabetic)
            && !label.contains("with")
            && rest.starts_with(' ');
        let rest = rest.trim_start_matches([' ', ':', '=', '>', '"', '\'']);
        rest.split(|c: char| !c.is_ascii_digit() && c != '-').next()?.parse().ok().filter(|_| !is_spoken_of)
    })
}

/// Whether an action failed, if the agent itself says so either way.
pub fn has_failed(text: &str) -> Option<bool> {
    const FAULTS: [&str; 4] = ["failed to match", "failed to apply", "execution failed", "Error executing"];
    let first = split_line(up_to(text, EDGE)).0;
    let is_fault = || first.starts_with("Error:") || FAULTS.iter().any(|fault| first.contains(fault));
    status(text).map(|status| status != 0).or_else(|| is_fault().then_some(true))
}

/// A result without what its agent puts around it.
pub fn bare(text: &str) -> &str {
    let text = until(until(text, &CLOSERS), &TRAILERS).trim();
    let text = if text.starts_with("Call id:") || text.starts_with("[[ ## ") { split_line(text).1 } else { text };
    let label = OPENERS.iter().find_map(|opener| text.strip_prefix(opener.trim_start()));
    let text =
        label.map_or(text, |rest| rest.split_once(':').filter(|(number, _)| number.len() < 5).map_or(rest, |it| it.1));
    let is_cue = |line: &str| line.starts_with("Thought") && line.ends_with(':');
    text.rsplit_once('\n').filter(|(_, last)| is_cue(last)).map_or(text, |(result, _)| result).trim()
}

/// A result without the ids of its calls, which make each result unlike the last.
pub fn without_ids(text: &str) -> String {
    let mut parts = text.split("call_id\": \"");
    let first = parts.next().unwrap_or_default();
    parts.fold(first.to_owned(), |kept, part| kept + part.split_once('"').map_or(part, |(_, rest)| rest))
}

/// The ways to part a transcript into a turn and the result that it ends with, the latest first. There is more than
/// one where the result itself has a label in it.
pub fn steps(transcript: &str) -> impl Iterator<Item = (&str, &str)> {
    let last_opener = |text: &str| OPENERS.iter().filter_map(|opener| text.rfind(opener)).max();
    let places = std::iter::successors(last_opener(transcript), move |at| last_opener(up_to(transcript, *at)));
    let steps = places.take(8).map(move |at| {
        let before = up_to(transcript, at);
        (
            from(before, last_opener(before).unwrap_or(0)),
            bare(from(transcript, at)),
            until(from(transcript, at), &TRAILERS),
        )
    });
    let is_last = |(.., rest): &(&str, &str, &str)| !ENDS.iter().any(|end| rest.contains(end));
    steps.filter(is_last).map(|(turn, result, _)| (turn, result))
}
