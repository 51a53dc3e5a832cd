//! The things that a budget limits, each as one whole number.

use std::time::Duration;

use checkrein_core::units::{abridged, clocked, grouped};
use checkrein_core::{Amounts, Money, Reason};

/// One field of [`Amounts`]. Time is in seconds, and cost in the unit of [`Money`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Measure {
    Steps,
    Time,
    Tokens,
    Cost,
    Depth,
    Subagents,
}

impl Measure {
    pub const ALL: [Self; 6] = [Self::Steps, Self::Time, Self::Tokens, Self::Cost, Self::Depth, Self::Subagents];

    /// Money if `amounts` has any, or else steps.
    pub fn best_for(amounts: &Amounts) -> Self {
        if amounts.cost.0 > 0 { Self::Cost } else { Self::Steps }
    }

    /// Its key in `checkrein.toml`.
    pub fn name(self) -> &'static str {
        let reason = match self {
            Self::Steps => Reason::Steps,
            Self::Time => Reason::Time,
            Self::Tokens => Reason::Tokens,
            Self::Cost => Reason::Cost,
            Self::Depth => Reason::Depth,
            Self::Subagents => Reason::Subagents,
        };
        reason.name()
    }

    pub fn of(self, amounts: &Amounts) -> u64 {
        match self {
            Self::Steps => amounts.steps,
            Self::Time => amounts.time.as_secs(),
            Self::Tokens => amounts.tokens,
            Self::Cost => amounts.cost.0,
            Self::Depth => amounts.depth.into(),
            Self::Subagents => amounts.subagents.into(),
        }
    }

    /// `amounts`, with `value` for this measure.
    pub fn set(self, amounts: Amounts, value: u64) -> Amounts {
        match self {
            Self::Steps => Amounts { steps: value, ..amounts },
            Self::Time => Amounts { time: Duration::from_secs(value), ..amounts },
            Self::Tokens => Amounts { tokens: value, ..amounts },
            Self::Cost => Amounts { cost: Money(value), ..amounts },
            Self::Depth => Amounts { depth: value.try_into().unwrap_or(u32::MAX), ..amounts },
            Self::Subagents => Amounts { subagents: value.try_into().unwrap_or(u32::MAX), ..amounts },
        }
    }

    /// A value as a person reads it: `1,200`, `4m`, `52k`, `$0.31`.
    pub fn show(self, value: u64) -> String {
        match self {
            Self::Steps | Self::Depth | Self::Subagents => grouped(value),
            Self::Time => clocked(Duration::from_secs(value)),
            Self::Tokens => abridged(value),
            Self::Cost => Money(value).to_string(),
        }
    }

    /// The least round value that is not below `value`.
    pub fn round_up(self, value: u64) -> u64 {
        const TENTHS: [u64; 9] = [10, 15, 20, 30, 40, 50, 60, 80, 100];
        const HOUR: u64 = 3600;
        let unit = match self {
            Self::Time if value > HOUR => HOUR,
            Self::Time if value > 60 => 60,
            _ => 1,
        };
        let units = value.div_ceil(unit).max(1);
        let decade = 10u64.pow(units.ilog10());
        let round = TENTHS.into_iter().filter_map(|tenths| tenths.checked_mul(decade)).map(|tenths| tenths / 10);
        round.into_iter().find(|&round| round >= units).unwrap_or(u64::MAX).saturating_mul(unit)
    }
}

/// The least of the `sorted` values that `percent` of them do not pass.
pub(crate) fn percentile(sorted: &[u64], percent: usize) -> Option<u64> {
    sorted.get((sorted.len() * percent).div_ceil(100).checked_sub(1)?).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_round_up_in_their_own_units() {
        assert_eq!([0, 7, 38, 40, 101, 810].map(|steps| Measure::Steps.round_up(steps)), [1, 8, 40, 40, 150, 1000]);
        assert_eq!(Measure::Tokens.round_up(2 << 60), u64::MAX);
        let times = [45, 61, 1700, 3601].map(|seconds| Measure::Time.show(Measure::Time.round_up(seconds)));
        assert_eq!(times, ["50s", "2m", "30m", "2h"]);
        assert_eq!(Measure::Cost.round_up(u64::MAX), u64::MAX);
    }
}
