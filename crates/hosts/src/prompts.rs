//! Tells a person's new prompt, which begins a run, from all else that hosts send as one.

use checkrein_core::{Cause, MAIN, Status};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::driver::Driver;
use crate::item::Item;
use crate::turns;

const LAST: &str = "prompt";
const SCHEDULED: &str = "scheduled";
const SCHEDULED_OPENING: &str = "<scheduled-task";

/// How the prompts begin that a host, a hook or another agent writes.
const MACHINE_OPENINGS: &[&str] = &[
    "<task-notification",
    "<teammate-message",
    "<agent-message",
    "<cross-session-message",
    SCHEDULED_OPENING,
    "<system-reminder",
    "<<autonomous-loop",
    "<hook_prompt",
    "<subagent_notification",
    "[SYSTEM NOTIFICATION",
    "[System: ",
    "Another Claude session sent a message",
    "Stop hook feedback:",
    "This session is being continued from a previous conversation",
];

/// Whether the text itself shows that no person typed it.
pub(crate) fn is_machine_made(text: &str) -> bool {
    MACHINE_OPENINGS.iter().chain(&Cause::SENDING_BACK).any(|opening| text.trim_start().starts_with(opening))
}

/// Takes off a logged result the note that was added to it after `joint`. Only its text is there to tell it by.
pub(crate) fn drop_note(result: &mut String, joint: &str) {
    result.truncate(result.find(&[joint, Cause::NOTE_OPENING].concat()).unwrap_or(result.len()));
}

/// Whether this prompt is a person's, and has not come before through another hook.
pub(crate) fn is_new_request(driver: &dyn Driver, id: Option<&str>, text: &str) -> bool {
    let is_untouched = driver.run().is_some_and(|run| run.spent().steps == 0 && run.status() == Status::Open);
    let is_copy = driver.recall::<u64>(LAST) == identity(id, text) && (id.is_some() || is_untouched);
    !is_copy && !is_machine_made(text) && !is_scheduled(driver, text)
}

fn is_scheduled(driver: &dyn Driver, text: &str) -> bool {
    text.trim_start().starts_with(SCHEDULED_OPENING) || driver.recall::<Vec<u64>>(SCHEDULED).contains(&opening(text))
}

/// The top agent is sent a prompt that begins no run. One that comes by the clock is news each time.
pub(crate) fn pass_on(driver: &mut dyn Driver, text: &str) {
    let message = if is_scheduled(driver, text) { Item::Continued(Some(driver.now().0)) } else { Item::message(text) };
    driver.record(MAIN, message);
}

/// Begins a run, and remembers its prompt.
pub(crate) fn begin(driver: &mut dyn Driver, id: Option<&str>, text: &str, agent: Option<&str>, attended: bool) {
    turns::begin(driver, Item::prompt(id, text, agent, attended));
    driver.remember(LAST, &identity(id, text));
}

/// An agent has asked to be sent this prompt later.
pub(crate) fn schedule(driver: &mut dyn Driver, text: &str) {
    driver.remember_also(SCHEDULED, opening(text));
}

/// These are all the prompts that are still to be sent.
pub(crate) fn reschedule<'a>(driver: &mut dyn Driver, texts: impl Iterator<Item = &'a str>) {
    driver.remember(SCHEDULED, &texts.map(opening).collect::<Vec<_>>());
}

fn identity(id: Option<&str>, text: &str) -> u64 {
    xxh3_64_with_seed(text.as_bytes(), xxh3_64(id.unwrap_or_default().as_bytes()))
}

/// A host may list only the start of a long prompt.
fn opening(text: &str) -> u64 {
    xxh3_64(text.trim().chars().take(200).collect::<String>().as_bytes())
}
