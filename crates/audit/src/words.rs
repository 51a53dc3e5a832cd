//! Figures in words.

use checkrein::Amounts;
use checkrein::engine::units::{abridged, grouped};

/// Steps, with tokens and money where they were recorded.
pub(crate) fn spending(spent: &Amounts) -> String {
    match spent.tokens {
        0 => counted(spent.steps, "step"),
        tokens => format!("{}, {} tokens and {}", counted(spent.steps, "step"), abridged(tokens), spent.cost),
    }
}

/// `1 run`, `2,318 runs`.
pub(crate) fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// `3.1%`.
pub(crate) fn share(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}
