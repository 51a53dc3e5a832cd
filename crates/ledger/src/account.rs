//! Money counted by name, above any run: what a key has spent today, and what it has on hold.

use std::fs::File;
use std::io::{self, Read, Seek, Write};

use checkrein_core::{Moment, Money};
use serde::{Deserialize, Serialize};

use crate::{Error, Ledger, folder};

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
}

impl Ledger {
    /// Changes the account called `name`, while no other thread or process does. It starts empty, and is no run.
    pub fn account<T>(&self, name: &str, change: impl FnOnce(&mut Balance) -> T) -> Result<T, Error> {
        let path = self.home.join("accounts").join(folder::name_for(name.as_bytes()));
        let mut file = folder::create(&path, File::options().read(true).write(true))?;
        let mut update = || {
            let mut bytes = Vec::new();
            file.lock()?;
            file.read_to_end(&mut bytes)?;
            let known = if bytes.is_empty() { Ok(Balance::default()) } else { postcard::from_bytes(&bytes) };
            let mut balance = known.map_err(io::Error::other)?;
            let answer = change(&mut balance);
            file.rewind()?;
            file.write_all(&postcard::to_stdvec(&balance).map_err(io::Error::other)?).map(|()| answer)
        };
        update().map_err(Error::at(&path))
    }
}
