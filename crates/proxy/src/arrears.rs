//! Updates that the ledger could not take when they were due. They are made as soon as it is back.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::Duration;

use checkrein_ledger::Error as LedgerError;
use tokio::sync::Notify;

use crate::accounts::{Accounts, lock};

const TRY_EVERY: Duration = Duration::from_millis(250);

type Update = Box<dyn Fn(&Accounts) -> Result<(), LedgerError> + Send>;

/// There are never more than the requests that were in flight, since no other is admitted until these are paid.
#[derive(Default)]
pub struct Arrears {
    owed: Mutex<VecDeque<Update>>,
    added: Notify,
}

impl Arrears {
    /// Keeps an update for later. It must do no harm to make it twice.
    pub fn add(&self, update: impl Fn(&Accounts) -> Result<(), LedgerError> + Send + 'static) {
        lock(&self.owed).push_back(Box::new(update));
        self.added.notify_one();
    }

    /// Makes them all, or fails at the first that the ledger does not take.
    pub fn pay(&self, accounts: &Accounts) -> Result<(), LedgerError> {
        let next = || lock(&self.owed).pop_front();
        while let Some(update) = next() {
            if let Err(error) = update(accounts) {
                lock(&self.owed).push_front(update);
                return Err(error);
            }
            accounts.has_settled();
        }
        Ok(())
    }

    /// Pays whatever is added, for ever.
    pub async fn keep_paying(&self, accounts: &Accounts) {
        loop {
            self.added.notified().await;
            while self.pay(accounts).is_err() {
                tokio::time::sleep(TRY_EVERY).await;
            }
        }
    }
}
