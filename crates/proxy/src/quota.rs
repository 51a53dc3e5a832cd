//! The daily ceiling on a key, above all its runs.

use std::collections::HashMap;
use std::sync::Mutex;

use checkrein_core::{Account, Amounts, Fit, Gauge, Hold, Money, Policy, Room};
use checkrein_ledger::Error as LedgerError;
use checkrein_session::notify::Notice;

use crate::accounts::{Accounts, lock, log};
use crate::caller::label_of;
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
    /// Whether a request has been refused, and the operator told.
    has_refused: bool,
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
        let Known { is_tight, billed, .. } = lock(&self.known).get(&name).copied().unwrap_or_default();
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
        let (limits, ceiling) = (self.limits(), self.ceiling);
        move |accounts| {
            let is_low = |spent: &Amounts| spent.against(&limits).iter().any(Gauge::is_low);
            let (before, after) = accounts.account(&name, |account| {
                let before = account.spent;
                account.settle(&hold, &used);
                (before, account.spent)
            })?;
            if is_low(&after) && !is_low(&before) {
                let budget = format!("the `daily_cost` of `{}`", label_of(&name));
                accounts.notify(Notice::of_budget(&budget, &format!("{} of {ceiling}", after.cost)));
            }
            Ok(())
        }
    }

    /// Takes in what a run's bills have shown, so that a fresh run does not have to find it out again.
    pub fn learn(&self, billed: Billed) {
        if self.billed.is_none_or(|old| old.with(Some(billed)) != old) {
            self.note(|known| known.billed = Some(billed.with(known.billed)));
        }
    }

    /// What a client is told when there is too little `left` for its request. The operator hears of the first.
    pub fn refuse(&self, left: Money, policy: &Policy) -> String {
        let mut is_first = false;
        self.note(|known| is_first = !std::mem::replace(&mut known.has_refused, true));
        if is_first {
            let key = label_of(&self.name);
            log(&format!("refused {key} reason=daily_cost left_usd={}", left.usd()));
            self.accounts.notify(Notice::of_refused_key(&key, left, self.ceiling));
        }
        format!(
            "checkrein refused this request: its key has {left} left of its {} for today, over all its runs. The day \
             ends at midnight UTC. To go on sooner, raise `daily_cost` under [proxy] in {}, or --daily-cost.",
            self.ceiling,
            policy.file_to_raise(|users| users.alone.daily_cost == Some(self.ceiling))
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
