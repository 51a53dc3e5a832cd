//! Tells the end of a turn that the host started from that of the person's, and both from a copy through another hook.

use checkrein_core::MAIN;

use crate::driver::{Driver, Verdict};
use crate::item::Item;

/// The id of the last turn that the top agent ended since the person's prompt. It is empty if the host gave none.
const LAST_ENDED: &str = "last turn";

/// A person's prompt has begun a run.
pub(crate) fn begin(driver: &mut dyn Driver, prompt: Item) {
    driver.record(MAIN, prompt);
    driver.forget(LAST_ENDED);
}

/// Whether the top agent has ended a turn since the person's prompt, other than the one with this id.
pub(crate) fn has_ended_before(driver: &dyn Driver, turn: Option<&str>) -> bool {
    driver.recall::<Option<String>>(LAST_ENDED).is_some_and(|last| turn != Some(&last))
}

/// The agent means to end. With no id for its `turn`, this is taken for no copy.
pub(crate) fn end(driver: &mut dyn Driver, agent: &str, turn: Option<&str>, words: &str) -> Verdict {
    if agent == MAIN && has_ended_before(driver, turn) {
        driver.record(MAIN, Item::Continued(None));
    }
    let verdict = driver.decide(agent, Item::ending(driver.run(), agent, words));
    if agent == MAIN {
        driver.remember(LAST_ENDED, &turn.unwrap_or_default());
    }
    verdict
}
