//! Briefs a subagent, or an agent whose history was compressed. The first reply to reach it is that to its next result.

use crate::driver::{Driver, Verdict};

const OWED: &str = "unbriefed";

/// This agent does not know the rules.
pub(super) fn owe(driver: &mut dyn Driver, agent: &str) {
    if driver.briefing().is_some() {
        driver.remember_also(OWED, agent.to_owned());
    }
}

/// The briefing, if this agent is owed one.
pub(super) fn pay(driver: &mut dyn Driver, agent: &str) -> Verdict {
    let (paid, owed): (Vec<_>, Vec<_>) = driver.recall::<Vec<String>>(OWED).into_iter().partition(|owed| owed == agent);
    if paid.is_empty() {
        return Verdict::Proceed;
    }
    driver.remember(OWED, &owed);
    driver.briefing().map_or(Verdict::Proceed, Verdict::Note)
}
