//! The daily ceiling on a key, above all its runs.

use std::collections::HashMap;
use std::sync::Mutex;

use checkrein_core::{Hold, Money, Room};
use checkrein_ledger::{Balance, Error as LedgerError};

use crate::books::{Books, lock};
use crate::worst_case::Billed;

const DAY_IN_MILLISECONDS: u64 = 86_400_000;
const MOST_KNOWN: usize = 4096;

pub struct Quota {
    ceiling: Option<Money>,
    known: Mutex<HashMap<String, Known>>,
}

/// What this process has learnt of an account.
#[derive(Clone, Copy, Default)]
struct Known {
    /// Whether it has had no room for some request. Only then is it read before a request is sized.
    is_tight: bool,
    billed: Option<Billed>,
}

/// One key's account for one day.
pub struct Day<'q> {
    quota: &'q Quota,
    books: &'q Books,
    name: String,
    ceiling: Money,
    is_tight: bool,
    /// What the bills of all its runs have shown. None before the first.
    pub billed: Option<Billed>,
}

impl Quota {
    pub fn new(ceiling: Option<Money>) -> Self {
        Self { ceiling, known: Mutex::default() }
    }

    /// A key's account for today; none if there is no ceiling.
    pub fn today<'q>(&'q self, books: &'q Books, tenant: &str) -> Option<Day<'q>> {
        let ceiling = self.ceiling?;
        let name = format!("{tenant}/{}", checkrein_session::now().0 / DAY_IN_MILLISECONDS);
        let Known { is_tight, billed } = lock(&self.known).get(&name).copied().unwrap_or_default();
        Some(Day { quota: self, books, name, ceiling, is_tight, billed })
    }
}

impl Day<'_> {
    /// Its room, if that may be too little for a request.
    pub fn room(&self) -> Result<Option<Room>, LedgerError> {
        self.is_tight.then(|| self.books.account(&self.name, |balance| self.room_of(balance))).transpose()
    }

    /// Sets the hold's cost aside, if there is room. Until the first bill, a request goes beside others only with
    /// room for what the server may add `unseen`.
    pub fn hold(&self, id: u64, hold: &Hold, unseen: Money) -> Result<bool, LedgerError> {
        let wanted = Money(hold.cost.0.saturating_add(if self.billed.is_none() { unseen.0 } else { 0 }));
        let fits = self.books.account(&self.name, |balance| {
            let room = self.room_of(balance);
            let needed = if room.free == room.left { hold.cost } else { wanted };
            (needed <= room.free.cost).then(|| balance.hold(id, wanted.min(room.free.cost), hold.until)).is_some()
        })?;
        if !fits {
            self.note(|known| known.is_tight = true);
        }
        Ok(fits)
    }

    pub fn renew(&self, id: u64, hold: &Hold) -> Result<(), LedgerError> {
        self.books.account(&self.name, |balance| balance.renew(id, hold.until))
    }

    pub fn settle(&self, id: u64, cost: Money) -> Result<(), LedgerError> {
        self.books.account(&self.name, |balance| balance.settle(id, cost))
    }

    /// Takes in what a run's bills have shown, so that a fresh run does not have to find it out again.
    pub fn learn(&self, billed: Billed) {
        if self.billed.is_none_or(|old| old.with(Some(billed)) != old) {
            self.note(|known| known.billed = Some(billed.with(known.billed)));
        }
    }

    /// What a client is told when there is too little `left` for its request.
    pub fn refusal(&self, left: Money) -> String {
        format!(
            "checkrein refused this request: its key has {left} left of its {} for today, over all its runs. The day \
             ends at midnight UTC. To go on sooner, raise `daily_cost` under [proxy] in checkrein.toml, or --daily-cost.",
            self.ceiling
        )
    }

    fn note(&self, change: impl FnOnce(&mut Known)) {
        let mut known = lock(&self.quota.known);
        if known.len() >= MOST_KNOWN {
            known.clear();
        }
        change(known.entry(self.name.clone()).or_default());
    }

    fn room_of(&self, balance: &mut Balance) -> Room {
        balance.expire(checkrein_session::now());
        Room::of_money(balance.left(self.ceiling), Money(self.ceiling.0.saturating_sub(balance.spent().0)))
    }
}
