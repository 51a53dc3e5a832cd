//! The proxy's way to the ledger.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use checkrein_core::{Account, HandBack};
use checkrein_ledger::Error as LedgerError;
use checkrein_session::notify::Notice;
use checkrein_session::{Governor, Session};
use tokio::sync::Notify;
use tokio::sync::futures::Notified;

use crate::caller::Caller;
use crate::stops::{Met, Stops};

const MOST_FAULTS: usize = 100;

/// Whoever has locked it is first in line.
type Queue = tokio::sync::Mutex<()>;

/// Locks a mutex whose value is whole after any panic.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Accounts {
    governor: Governor,
    folder: PathBuf,
    next_id: AtomicU64,
    /// Wakes the requests that wait for room.
    settled: Notify,
    queues: Mutex<HashMap<String, Arc<Queue>>>,
    last_stop: Mutex<Option<HandBack>>,
    faults: Mutex<HashSet<String>>,
    pub stops: Stops,
}

impl Accounts {
    pub fn new(governor: Governor, folder: PathBuf, stops: Stops) -> Self {
        let next_id = AtomicU64::new(RandomState::new().hash_one(std::process::id()));
        let (settled, queues, last_stop, faults) = Default::default();
        Self { governor, folder, next_id, settled, queues, last_stop, faults, stops }
    }

    /// An id that no other hold or conversation has, in any process.
    pub fn new_id(&self) -> u64 {
        self.next_id.fetch_add(1, Ordering::Relaxed)
    }

    /// One atomic update of the caller's run. `is_slow` if it may run a project's own checks.
    pub fn update<T>(
        &self,
        caller: &Caller,
        is_slow: bool,
        change: impl FnOnce(&mut Session) -> T,
    ) -> Result<T, LedgerError> {
        self.wait_for(is_slow, || {
            let mut session = self.governor.try_session(&caller.host, &caller.run_session(), &self.folder)?;
            session.put_down_to(&caller.labels);
            let answer = change(&mut session);
            let stop = session.run().and_then(|run| run.hand_back());
            let met = Met::in_update(&session);
            session.try_commit()?.into_iter().for_each(|fault| self.report(fault.to_string()));
            met.iter().for_each(|met| self.stops.add(met));
            if stop.is_some() {
                *lock(&self.last_stop) = stop;
            }
            Ok(answer)
        })
    }

    /// An update of a blank run with the same settings and rules, for while the ledger is down. Nothing is kept.
    pub fn stand_in<T>(&self, caller: &Caller, change: impl FnOnce(&mut Session) -> T) -> T {
        let governor = self.governor.stand_in();
        tokio::task::block_in_place(|| change(&mut governor.session(&caller.host, &caller.run_session(), &self.folder)))
    }

    /// One atomic update of an account.
    pub fn account<T>(&self, name: &str, change: impl FnOnce(&mut Account) -> T) -> Result<T, LedgerError> {
        self.wait_for(false, || self.governor.ledger().account(name, change))
    }

    /// Whether the ledger can be written.
    pub fn check(&self) -> Result<(), LedgerError> {
        self.account("health", |_| {})
    }

    pub fn last_stop(&self) -> Option<HandBack> {
        lock(&self.last_stop).clone()
    }

    /// Ready when this process next settles a hold, counting from now.
    pub fn settlement(&self) -> Notified<'_> {
        self.settled.notified()
    }

    /// The line in which the requests of the caller's run wait for room.
    pub fn queue(&self, caller: &Caller) -> Arc<Queue> {
        let mut queues = lock(&self.queues);
        queues.retain(|_, queue| Arc::strong_count(queue) > 1);
        queues.entry(caller.session.clone()).or_default().clone()
    }

    pub fn has_settled(&self) {
        self.settled.notify_waiters();
    }

    fn wait_for<T>(&self, is_slow: bool, work: impl FnOnce() -> Result<T, LedgerError>) -> Result<T, LedgerError> {
        let done = if is_slow || self.governor.ledger().blocks() { tokio::task::block_in_place(work) } else { work() };
        done.inspect_err(|error| self.report(format!("no request is sent while the ledger cannot be used: {error}")))
    }

    /// Sends a notice that is of no one run.
    pub fn notify(&self, notice: Notice) {
        self.governor.notify(&self.folder, notice).into_iter().for_each(|fault| self.report(fault.to_string()));
    }

    /// Tells the person of a fault, once.
    pub fn report(&self, fault: String) {
        let mut faults = lock(&self.faults);
        if faults.len() >= MOST_FAULTS {
            faults.clear();
        }
        if !faults.contains(&fault) {
            log(&fault);
            faults.insert(fault);
        }
    }
}

/// Writes a line to the log, in one piece.
pub fn log(line: &str) {
    let _ = std::io::stderr().write_all(format!("checkrein: {line}\n").as_bytes());
}
