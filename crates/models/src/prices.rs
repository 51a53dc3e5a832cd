//! What a response costs.

use checkrein_core::{Moment, Money, Rates, Tokens};

/// The cost of a response.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Price {
    /// What it cost.
    pub cost: Money,
    /// False if the model has no listed price, so that `cost` is a high estimate.
    pub known: bool,
}

const UNKNOWN: Rates = Rates {
    input: Money(15_000_000_000),
    cache_read: Money(1_500_000_000),
    cache_write: Money(18_750_000_000),
    cache_write_long: Money(30_000_000_000),
    output: Money(75_000_000_000),
};

/// What `tokens` of one response from `model` cost at the moment `at`.
pub fn price(_model: &str, tokens: &Tokens, _at: Moment) -> Price {
    Price { cost: UNKNOWN.cost(tokens), known: false }
}
