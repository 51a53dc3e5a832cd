//! One suite over every kind of ledger, and what is particular to each.
#![expect(clippy::unwrap_used, reason = "tests")]

mod cache;
mod conformance;
mod damage;
mod index;
mod memory;
#[cfg(all(feature = "postgres", target_os = "linux"))]
mod postgres;
#[cfg(all(feature = "postgres", target_os = "linux"))]
mod server;
mod stored;

use std::sync::{Arc, LazyLock};

use checkrein_core::{Call, Event, Happening, MAIN, Moment, Policy, Start, Verdict};
use checkrein_ledger::{Fault, Ledger, Session};

const LIMIT: u64 = 100;

static POLICY: LazyLock<Arc<Policy>> = LazyLock::new(|| {
    let mut policy = Policy::default();
    policy.budget.steps = LIMIT;
    Arc::new(policy)
});

fn start(task: &str) -> Start {
    Start { host: "test".to_owned(), task: task.into(), ..Start::default() }
}

/// A call, in a run that begins if need be.
fn call(session: &mut Session) -> Verdict {
    if session.run().is_none() {
        session.begin(start("count"));
    }
    session.decide(&POLICY, Event { at: Moment(1), agent: MAIN.to_owned(), what: Happening::Call(Call::default()) })
}

fn words(faults: &[Fault]) -> Vec<String> {
    faults.iter().map(Fault::to_string).collect()
}

/// A whole update, with no fault.
fn step(ledger: &Ledger, key: &str) -> Verdict {
    let mut session = ledger.try_session(key).unwrap();
    let verdict = call(&mut session);
    assert_eq!(words(&session.try_commit().unwrap()), [""; 0]);
    verdict
}

fn steps(ledger: &Ledger, key: &str) -> u64 {
    ledger.try_session(key).unwrap().run().map_or(0, |run| run.spent().steps)
}
