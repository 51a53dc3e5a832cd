//! What a response costs.

mod media;
mod name;
mod table;
mod tariffs;

use std::collections::BTreeMap;

use checkrein_core::{Moment, Money, Rates, Tokens};

pub(crate) use media::Unit;
pub use media::{MediaUse, Quote, with_media};
pub use name::{fast, free};
pub use tariffs::Tariffs;

/// The cost of a response.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Price {
    /// What it cost.
    pub cost: Money,
    /// False if the model has no listed price, so that `cost` is a high estimate.
    pub known: bool,
    /// Whether the rates are the project's own.
    pub own: bool,
}

impl Price {
    /// This, or the cost that a host has `stated`, which counts unless it is zero or the rates are the project's own.
    #[must_use]
    pub fn or_stated(self, stated: Option<Money>) -> Self {
        stated.filter(|cost| cost.0 > 0 && !self.own).map_or(self, |cost| Self { cost, known: true, own: false })
    }
}

/// Above the list price of the makers' flagship models. `docs/reference/prices.md` states these.
const UNKNOWN: Rates = Rates {
    input: cents(1500),
    cache_read: cents(150),
    cache_write: cents(1875),
    cache_write_long: cents(3000),
    output: cents(7500),
};

const NOTHING: Rates = Rates {
    input: Money(0),
    cache_read: Money(0),
    cache_write: Money(0),
    cache_write_long: Money(0),
    output: Money(0),
};

const fn cents(count: u64) -> Money {
    Money(count * Money::DOLLAR.0 / 100)
}

/// What the `tokens` of one response cost at `model`'s list price, as it stood at the moment `at`.
///
/// Price each response alone: a long context raises the rates of a whole request, so a sum of responses costs more.
pub fn price(model: &str, tokens: &Tokens, at: Moment) -> Price {
    price_with(&BTreeMap::new(), model, tokens, at)
}

/// As [`price`], but a project's `own` prices come first, for the model under any of its spellings.
pub fn price_with(own: &BTreeMap<String, Rates>, model: &str, tokens: &Tokens, at: Moment) -> Price {
    tariff(own, model, tokens.all_input(), at).price(tokens)
}

/// Whether two names may be of one model: they are spellings of one, or either is not listed, as an alias is not.
pub fn may_be_one_model(one: &str, other: &str) -> bool {
    let keys = |model: &str| name::keys(&model.replace(name::FAST, ""));
    let is_listed = |keys: &[String]| keys.iter().any(|key| table::rates(key, 0, Moment(u64::MAX)).is_some());
    one == other || {
        let (one, other) = (keys(one), keys(other));
        one.iter().any(|key| other.contains(key)) || !is_listed(&one) || !is_listed(&other)
    }
}

/// The rates of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tariff {
    /// What it pays.
    pub rates: Rates,
    /// As [`Price::known`].
    pub known: bool,
    /// As [`Price::own`].
    pub own: bool,
}

impl Tariff {
    fn price(self, tokens: &Tokens) -> Price {
        Price { cost: self.rates.cost(tokens), known: self.known, own: self.own }
    }
}

/// The rates behind [`price_with`], for a request with this many tokens of `input`.
pub fn tariff(own: &BTreeMap<String, Rates>, model: &str, input: u64, at: Moment) -> Tariff {
    let keys = name::keys(model);
    let own_rates = |key: &String| own.iter().find(|(name, _)| name::fold(name) == *key).map(|(_, rates)| *rates);
    let own = keys.iter().find_map(own_rates);
    let rates = own
        .or(name::is_free(model).then_some(NOTHING))
        .or_else(|| keys.iter().find_map(|key| table::rates(key, input, at)));
    Tariff { rates: rates.unwrap_or(UNKNOWN), known: rates.is_some(), own: own.is_some() }
}
