//! Tells a person's new prompt, which begins a run, from all else that hosts send as one.

use checkrein_core::{MAIN, Status, Verdict};
use checkrein_session::{Prompt, Session};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

const LAST: &str = "prompt";
const SCHEDULED: &str = "scheduled";

/// How the prompts begin that a host, a hook or another agent writes.
const MACHINE_OPENINGS: &[&str] = &[
    "<task-notification",
    "<teammate-message",
    "<agent-message",
    "<cross-session-message",
    "<scheduled-task",
    "<system-reminder",
    "<<autonomous-loop",
    "<hook_prompt",
    "<subagent_notification",
    "[SYSTEM NOTIFICATION",
    "[System: ",
    "Another Claude session sent a message",
    "Stop hook feedback:",
    "This session is being continued from a previous conversation",
    "checkrein: you have not finished.",
    "checkrein: you are not done.",
];

/// Whether the text itself shows that no person typed it.
pub(crate) fn is_machine_made(text: &str) -> bool {
    MACHINE_OPENINGS.iter().any(|opening| text.trim_start().starts_with(opening))
}

/// Whether this prompt is a person's, and has not come before through another hook.
pub(crate) fn is_new_request(session: &Session, id: Option<&str>, text: &str) -> bool {
    let is_untouched = session.run().is_some_and(|run| run.spent().steps == 0 && run.status() == Status::Open);
    let is_copy = session.recall::<u64>(LAST) == identity(id, text) && (id.is_some() || is_untouched);
    !is_copy && !is_machine_made(text) && !session.recall::<Vec<u64>>(SCHEDULED).contains(&opening(text))
}

/// Begins a run, and remembers its prompt.
pub(crate) fn begin(session: &mut Session, id: Option<&str>, prompt: Prompt) {
    session.begin(prompt);
    session.remember(LAST, &identity(id, prompt.text));
}

/// The top agent means to end. Another hook that sends it back can keep it talking for ever, with no call to count.
pub(crate) fn finish(session: &mut Session, words: &str, was_sent_back: bool) -> Verdict {
    if was_sent_back && session.run().is_some_and(|run| run.status() == Status::Finished) {
        session.said(MAIN, words, "")
    } else {
        session.finished(MAIN, words)
    }
}

/// An agent has asked to be sent this prompt later.
pub(crate) fn schedule(session: &mut Session, text: &str) {
    session.remember_also(SCHEDULED, opening(text));
}

/// These are all the prompts that are still to be sent.
pub(crate) fn reschedule<'a>(session: &mut Session, texts: impl Iterator<Item = &'a str>) {
    session.remember(SCHEDULED, &texts.map(opening).collect::<Vec<_>>());
}

fn identity(id: Option<&str>, text: &str) -> u64 {
    xxh3_64_with_seed(text.as_bytes(), xxh3_64(id.unwrap_or_default().as_bytes()))
}

/// A host may list only the start of a long prompt.
fn opening(text: &str) -> u64 {
    xxh3_64(text.trim().chars().take(200).collect::<String>().as_bytes())
}
