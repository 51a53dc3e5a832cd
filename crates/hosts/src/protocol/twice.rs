//! An event with no id that comes through several hooks, and has to count once.

use xxhash_rust::xxh3::xxh3_64;

use super::Event;
use crate::driver::{Decision, Driver, Verdict};

const HEARD: &str = "heard";

/// The latest payloads, each with the refusal that it met.
type Heard = Vec<(u64, Option<String>)>;

/// An event, known by the text of its payload.
#[derive(Clone, Copy)]
pub(crate) struct Hearing(u64);

impl Hearing {
    pub fn of(payload: &str) -> Self {
        Self(xxh3_64(payload.as_bytes()))
    }

    /// What was decided, if another hook has reported it.
    pub fn earlier(self, driver: &dyn Driver) -> Option<Decision> {
        let (_, refusal) = driver.recall::<Heard>(HEARD).into_iter().find(|(known, _)| *known == self.0)?;
        let verdict = driver.stop_or(refusal.map_or(Verdict::Proceed, Verdict::Refuse));
        Some(Decision { verdict, ..Decision::default() })
    }

    pub fn remember(self, driver: &mut dyn Driver, event: Event, decision: &Decision) {
        let refusal = if let Verdict::Ask(why) | Verdict::Refuse(why) = &decision.verdict { Some(why) } else { None };
        if driver.run().is_some() {
            driver.remember_also(HEARD, (self.0, refusal.filter(|_| event == Event::PreToolUse).cloned()));
        }
    }

    /// The same payload will be another event when it next comes.
    pub fn forget(self, driver: &mut dyn Driver) {
        let mut heard: Heard = driver.recall(HEARD);
        heard.retain(|(known, _)| *known != self.0);
        driver.remember(HEARD, &heard);
    }
}
