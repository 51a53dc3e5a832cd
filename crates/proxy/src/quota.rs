//! The daily ceiling on a key, above all its runs.

use std::collections::HashSet;
use std::sync::Mutex;

use checkrein::engine::{Hold, Room};
use checkrein::{Balance, LedgerError, Money};

use crate::books::{Books, lock};

const DAY_IN_MILLISECONDS: u64 = 86_400_000;
const MOST_TIGHT: usize = 4096;

pub struct Quota {
    ceiling: Option<Money>,
    /// The accounts that have had no room for some request. Only these are read before a request is sized.
    tight: Mutex<HashSet<String>>,
}

/// One key's account for one day.
pub struct Day<'q> {
    quota: &'q Quota,
    books: &'q Books,
    name: String,
    ceiling: Money,
}

impl Quota {
    pub fn new(ceiling: Option<Money>) -> Self {
        Self { ceiling, tight: Mutex::default() }
    }

    /// A key's account for today; none if there is no ceiling.
    pub fn today<'q>(&'q self, books: &'q Books, tenant: &str) -> Option<Day<'q>> {
        let name = || format!("{tenant}/{}", checkrein::now().0 / DAY_IN_MILLISECONDS);
        self.ceiling.map(|ceiling| Day { quota: self, books, name: name(), ceiling })
    }
}

impl Day<'_> {
    /// Its room, if that may be too little for a request.
    pub fn room(&self) -> Result<Option<Room>, LedgerError> {
        let is_tight = lock(&self.quota.tight).contains(&self.name);
        is_tight.then(|| self.books.account(&self.name, |balance| self.room_of(balance))).transpose()
    }

    /// Sets the hold's cost aside, if there is room.
    pub fn hold(&self, id: u64, hold: &Hold) -> Result<bool, LedgerError> {
        let fits = self.books.account(&self.name, |balance| {
            let fits = hold.exceeds(&self.room_of(balance).free).is_none();
            fits.then(|| balance.hold(id, hold.cost, hold.until)).is_some()
        })?;
        if !fits {
            let mut tight = lock(&self.quota.tight);
            if tight.len() >= MOST_TIGHT {
                tight.clear();
            }
            tight.insert(self.name.clone());
        }
        Ok(fits)
    }

    pub fn renew(&self, id: u64, hold: &Hold) -> Result<(), LedgerError> {
        self.books.account(&self.name, |balance| balance.hold(id, hold.cost, hold.until))
    }

    pub fn settle(&self, id: u64, cost: Money) -> Result<(), LedgerError> {
        self.books.account(&self.name, |balance| balance.settle(id, cost))
    }

    /// What a client is told when there is too little `left` for its request.
    pub fn refusal(&self, left: Money) -> String {
        format!(
            "checkrein refused this request: its key has {left} left of its {} for today, over all its runs. The day \
             ends at midnight UTC. To go on sooner, raise `daily_cost` under [proxy] in checkrein.toml, or --daily-cost.",
            self.ceiling
        )
    }

    fn room_of(&self, balance: &mut Balance) -> Room {
        balance.expire(checkrein::now());
        Room::of_money(balance.left(self.ceiling), Money(self.ceiling.0.saturating_sub(balance.spent().0)))
    }
}
