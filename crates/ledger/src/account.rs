//! Money counted by name, above any run: what a key has spent today, and what it has on hold.

use checkrein_core::{Moment, Money};
use serde::{Deserialize, Serialize};

use crate::store::Name;
use crate::{Error, Ledger, snapshot};

const FORMAT: u64 = 1;

/// What an account has spent, and what it has set aside for requests under way.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Balance {
    spent: u64,
    holds: Vec<Hold>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Hold {
    id: u64,
    amount: u64,
    until: u64,
}

impl Balance {
    /// What is spent for good.
    pub fn spent(&self) -> Money {
        Money(self.spent)
    }

    /// What is on hold.
    pub fn held(&self) -> Money {
        Money(self.holds.iter().fold(0, |sum, hold| sum.saturating_add(hold.amount)))
    }

    /// How much of `ceiling` is neither.
    pub fn left(&self, ceiling: Money) -> Money {
        Money(ceiling.0.saturating_sub(self.spent).saturating_sub(self.held().0))
    }

    /// Sets `amount` aside under `id`, which no other request in any process may have, in place of what it held before.
    pub fn hold(&mut self, id: u64, amount: Money, until: Moment) {
        self.holds.retain(|hold| hold.id != id);
        self.holds.push(Hold { id, amount: amount.0, until: until.0 });
    }

    /// Keeps a hold for longer. One that has lapsed is charged already, and stays so.
    pub fn renew(&mut self, id: u64, until: Moment) {
        self.holds.iter_mut().filter(|hold| hold.id == id).for_each(|hold| hold.until = until.0);
    }

    /// Ends a hold, at its real `cost`. Saying so again changes nothing, so an update in doubt can be tried again.
    pub fn settle(&mut self, id: u64, cost: Money) {
        if let Some(at) = self.holds.iter().position(|hold| hold.id == id) {
            self.holds.swap_remove(at);
            self.charge(cost);
        }
    }

    /// Counts in full the holds whose time is up: their process died, and the provider may have billed them.
    pub fn expire(&mut self, now: Moment) {
        let lapsed = self.holds.extract_if(.., |hold| hold.until <= now.0);
        self.spent = lapsed.fold(self.spent, |sum, hold| sum.saturating_add(hold.amount));
    }

    /// Counts what was spent with no hold.
    pub fn charge(&mut self, cost: Money) {
        self.spent = self.spent.saturating_add(cost.0);
    }

    /// Unlike a snapshot this is no cache, so later releases must read it.
    pub(crate) fn encode(&self) -> Vec<u8> {
        snapshot::seal(self, FORMAT, 1000)
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Self, &'static str> {
        let saved = snapshot::unseal(bytes, FORMAT).and_then(|body| postcard::from_bytes(body).ok());
        saved
            .or_else(|| bytes.is_empty().then(Self::default))
            .ok_or("the balance is damaged; remove it to count from zero")
    }
}

impl Ledger {
    /// Changes the account called `name`, while no other thread or process does. It starts empty, and is no run.
    pub fn account<T>(&self, name: &str, change: impl FnOnce(&mut Balance) -> T) -> Result<T, Error> {
        let (mut change, mut answer) = (Some(change), None);
        // Its name is not that of any session.
        let name = Name::of(format!("account\0{name}"));
        self.store.account(name, &mut |balance| answer = change.take().map(|change| change(balance)))?;
        answer.ok_or_else(|| Error::Unreachable(self.to_string()))
    }
}
