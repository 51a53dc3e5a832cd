//! The daily ceiling on a key, above all its runs.

use std::collections::HashMap;
use std::sync::Mutex;

use checkrein_core::{Account, Amounts, Fit, Hold, Money, Room};
use checkrein_ledger::Error as LedgerError;

use crate::accounts::{Accounts, lock};
use crate::worst_case::{Billed, Plan};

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
    accounts: &'q Accounts,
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
    pub fn today<'q>(&'q self, accounts: &'q Accounts, tenant: &str) -> Option<Day<'q>> {
        let ceiling = self.ceiling?;
        let name = format!("{tenant}/{}", checkrein_session::now().0 / DAY_IN_MILLISECONDS);
        let Known { is_tight, billed } = lock(&self.known).get(&name).copied().unwrap_or_default();
        Some(Day { quota: self, accounts, name, ceiling, is_tight, billed })
    }
}

impl Day<'_> {
    /// Its room, if that may be too little for a request.
    pub fn room(&self) -> Result<Option<Room>, LedgerError> {
        self.is_tight.then(|| self.change(|account| account.room(&self.limits()))).transpose()
    }

    /// Until the first bill, a request goes beside others only with room for what the server may add.
    pub fn margin(&self, plan: &Plan) -> Amounts {
        plan.unseen(self.billed.is_none().into())
    }

    /// Sets the hold aside with its margin, if there is room.
    pub fn hold(&self, hold: &Hold, plan: &Plan) -> Result<bool, LedgerError> {
        let fits = self.change(|account| {
            let (room, margin) = (account.room(&self.limits()), self.margin(plan));
            let cost = hold.amounts().plus(&margin).least(&room.free).cost;
            (room.fit(hold, &margin) == Fit::Now).then(|| account.hold(Hold { cost, ..hold.clone() })).is_some()
        })?;
        if !fits {
            self.note(|known| known.is_tight = true);
        }
        Ok(fits)
    }

    pub fn renew(&self, hold: &Hold) -> Result<(), LedgerError> {
        self.accounts.account(&self.name, |account| account.renew(&hold.id, hold.until))
    }

    /// The update that ends a hold at `cost`.
    pub fn settlement(&self, hold: &str, cost: Money) -> impl Fn(&Accounts) -> Result<(), LedgerError> + use<> {
        let (name, hold, used) = (self.name.clone(), hold.to_owned(), Amounts { cost, ..Amounts::default() });
        move |accounts| accounts.account(&name, |account| account.settle(&hold, &used))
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

    fn limits(&self) -> Amounts {
        Amounts { cost: self.ceiling, ..Amounts::ENDLESS }
    }

    /// Changes its account, once the holds that have lapsed are charged.
    fn change<T>(&self, change: impl FnOnce(&mut Account) -> T) -> Result<T, LedgerError> {
        self.accounts.account(&self.name, |account| {
            account.lapse(checkrein_session::now());
            change(account)
        })
    }
}
