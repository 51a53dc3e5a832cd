//! The one account: what is spent, and what is held for model requests in flight.
//!
//! A run has one, each of its agents has one for its share, and a proxy keeps one for each key and day.

use serde::{Deserialize, Serialize};

use crate::units::abridged;
use crate::{Amounts, Budget, CallKey, Hold, Moment, Money, Reason, Tokens, Usage};

/// What is spent for good, and what is set aside.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    /// What is spent.
    pub spent: Amounts,
    /// The worst case of each request in flight.
    pub holds: Vec<Hold>,
}

impl Account {
    /// What is on hold.
    pub fn held(&self) -> Amounts {
        self.holds.iter().fold(Amounts::default(), |held, hold| held.plus(&hold.amounts()))
    }

    /// What it has left of `limits`.
    pub fn room(&self, limits: &Budget) -> Room {
        self.room_in(limits.beyond(&self.spent))
    }

    /// The room in what is `left`, beside its holds.
    pub(crate) fn room_in(&self, left: Amounts) -> Room {
        Room { free: left.beyond(&self.held()), left }
    }

    /// Whether a request is in flight under this id.
    pub fn is_holding(&self, id: &str) -> bool {
        self.holds.iter().any(|hold| hold.id == id)
    }

    /// Takes a hold, in place of any with its id.
    pub fn hold(&mut self, hold: Hold) {
        self.release(&hold.id);
        self.holds.push(hold);
    }

    /// Keeps a hold for longer. One that has lapsed is charged already, and stays so.
    pub fn renew(&mut self, id: &str, until: Moment) {
        self.holds.iter_mut().filter(|hold| hold.id == id).for_each(|hold| hold.until = until);
    }

    /// Ends a hold at what was really `used`. Saying so again changes nothing, so an update in doubt can be repeated.
    pub fn settle(&mut self, id: &str, used: &Amounts) {
        if self.is_holding(id) {
            self.release(id);
            self.charge(used);
        }
    }

    /// Ends a hold at no charge.
    pub(crate) fn release(&mut self, id: &str) {
        self.holds.retain(|hold| hold.id != id);
    }

    /// The holds that nobody has renewed or settled in time. Their process died, and the provider may have billed them.
    pub fn lapsed(&self, now: Moment) -> Vec<Hold> {
        self.holds.iter().filter(|hold| hold.until <= now).cloned().collect()
    }

    /// Charges those in full.
    pub fn lapse(&mut self, now: Moment) {
        self.lapsed(now).iter().for_each(|hold| self.settle(&hold.id, &hold.amounts()));
    }

    /// Counts what was spent.
    pub fn charge(&mut self, more: &Amounts) {
        self.spent = self.spent.plus(more);
    }
}

/// What is set aside for requests in flight, and not spent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Held {
    /// How many requests.
    pub requests: usize,
    /// The most tokens that they can use.
    pub tokens: u64,
    /// The most that they can cost.
    #[serde(rename = "cost_usd")]
    pub cost: Money,
    /// When the last of their holds lapses, unless it is renewed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Moment>,
}

impl Held {
    /// What an account holds.
    pub fn of(account: &Account) -> Self {
        let Amounts { tokens, cost, .. } = account.held();
        Self { requests: account.holds.len(), tokens, cost, until: account.holds.iter().map(|hold| hold.until).max() }
    }

    /// What is spent and held `now`, of a run that had `spent` this. Holds that have all lapsed count as spent.
    pub fn as_of(self, now: Moment, spent: &Amounts) -> (Amounts, Self) {
        if self.until.is_none_or(|until| now < until) {
            return (*spent, self);
        }
        (spent.plus(&Amounts { tokens: self.tokens, cost: self.cost, ..Amounts::default() }), Self::default())
    }

    /// Whether no request is in flight.
    pub fn is_empty(&self) -> bool {
        self.requests == 0
    }

    /// This in words, unless it is nothing.
    pub fn describe(&self) -> Option<String> {
        let requests = if self.requests == 1 { "1 request".to_owned() } else { format!("{} requests", self.requests) };
        (!self.is_empty())
            .then(|| format!("up to {} tokens and {} for {requests} in flight", abridged(self.tokens), self.cost))
    }
}

/// What the next model request may use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Room {
    /// What is neither spent nor held.
    pub free: Amounts,
    /// What is not spent: all that there could be, once the requests in flight have come back.
    pub left: Amounts,
}

/// Whether there is room for a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// There is.
    Now,
    /// There may be, once others have come back.
    Later,
    /// It takes more of this than is left.
    Never(Reason),
}

impl Room {
    /// The room under no ceiling.
    pub const ENDLESS: Self = Self { free: Amounts::ENDLESS, left: Amounts::ENDLESS };

    /// The room under both this and another ceiling.
    #[must_use]
    pub fn within(&self, other: &Self) -> Self {
        Self { free: self.free.least(&other.free), left: self.left.least(&other.left) }
    }

    /// Whether `hold` fits. Beside other requests it needs a `margin` too, for what their bills may add unforeseen.
    pub fn fit(&self, hold: &Hold, margin: &Amounts) -> Fit {
        let short_of = |need: Amounts, room| need.against(room).into_iter().find(|it| it.used > it.limit);
        let need = if self.free == self.left { hold.amounts() } else { hold.amounts().plus(margin) };
        match short_of(hold.amounts(), &self.left) {
            Some(gauge) => Fit::Never(gauge.of),
            None if short_of(need, &self.free).is_some() => Fit::Later,
            None => Fit::Now,
        }
    }
}

/// What has been charged for one model response, which may be reported several times.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bill {
    /// Which response, if it has an id.
    pub response: Option<CallKey>,
    /// Its tokens.
    pub tokens: Tokens,
    /// Their price.
    pub cost: Money,
}

impl Bill {
    /// Takes in another report of it, and returns what that adds: a response counts once, at its highest figures.
    pub fn raise(&mut self, usage: &Usage) -> Amounts {
        let tokens = usage.tokens.total().saturating_sub(self.tokens.total());
        let cost = Money(usage.cost.0.saturating_sub(self.cost.0));
        self.tokens = if tokens > 0 { usage.tokens } else { self.tokens };
        self.cost = self.cost.max(usage.cost);
        Amounts { tokens, cost, ..Amounts::default() }
    }
}
