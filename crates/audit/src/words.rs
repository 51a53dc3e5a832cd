//! Figures in words.

use checkrein_core::Amounts;
use checkrein_core::units::{abridged, counted};

/// Steps, with tokens and money where they were recorded.
pub(crate) fn spending(spent: &Amounts) -> String {
    match spent.tokens {
        0 => counted(spent.steps, "step"),
        tokens => format!("{}, {} tokens and {}", counted(spent.steps, "step"), abridged(tokens), spent.cost),
    }
}

/// `3.1%`.
pub(crate) fn share(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}
