//! Limits, and spending measured against them.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::units::{abridged, clocked, grouped, seconds};
use crate::{Money, Reason};

/// An amount of each thing that a run uses up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Amounts {
    /// Tool calls, and model turns that call no tool.
    pub steps: u64,
    /// Time since the prompt.
    #[serde(rename = "seconds", with = "seconds")]
    pub time: Duration,
    /// Tokens of every kind, cached ones included.
    pub tokens: u64,
    /// Money.
    #[serde(rename = "cost_usd")]
    pub cost: Money,
    /// Levels of subagents.
    pub depth: u32,
    /// Subagents started, at any level.
    #[serde(default)]
    pub subagents: u32,
}

/// Limits on a run, with all its subagents.
pub type Budget = Amounts;

impl Amounts {
    /// The default budget when nobody is watching.
    pub const UNATTENDED: Self = Self {
        steps: 500,
        time: Duration::from_hours(4),
        tokens: 100_000_000,
        cost: Money(50 * Money::DOLLAR.0),
        depth: 3,
        subagents: 100,
    };

    /// The default budget when a person is.
    pub const ATTENDED: Self = Self {
        steps: 2_000,
        time: Duration::from_hours(12),
        tokens: 500_000_000,
        cost: Money(250 * Money::DOLLAR.0),
        depth: 5,
        subagents: 200,
    };

    /// One step.
    pub const STEP: Self = Self { steps: 1, time: Duration::ZERO, tokens: 0, cost: Money(0), depth: 0, subagents: 0 };

    /// No limit on anything.
    pub const ENDLESS: Self = Self {
        steps: u64::MAX,
        time: Duration::from_millis(u64::MAX),
        tokens: u64::MAX,
        cost: Money(u64::MAX),
        depth: u32::MAX,
        subagents: u32::MAX,
    };

    /// This spending against `limits`, for the four things that run out.
    pub fn against(&self, limits: &Budget) -> [Gauge; 4] {
        let millis = |time: Duration| time.as_millis().try_into().unwrap_or(u64::MAX);
        [
            Gauge { of: Reason::Steps, used: self.steps, limit: limits.steps },
            Gauge { of: Reason::Time, used: millis(self.time), limit: millis(limits.time) },
            Gauge { of: Reason::Tokens, used: self.tokens, limit: limits.tokens },
            Gauge { of: Reason::Cost, used: self.cost.0, limit: limits.cost.0 },
        ]
    }

    /// The first of `limits` that this spending has used up or passed.
    pub fn passes(&self, limits: &Budget) -> Option<Reason> {
        let spent = self.against(limits).into_iter().find(Gauge::is_spent).map(|gauge| gauge.of);
        self.outgrows(limits).or(spent)
    }

    /// The limit on subagents that this has passed. Reaching one ends nothing.
    pub(crate) fn outgrows(&self, limits: &Budget) -> Option<Reason> {
        let is_too_many = self.subagents > limits.subagents;
        (self.depth > limits.depth).then_some(Reason::Depth).or(is_too_many.then_some(Reason::Subagents))
    }

    /// Where a run that has spent this, and whose last step was `step`, passed `limits`.
    pub fn overrun(&self, limits: &Budget, step: u64) -> Option<Overrun> {
        self.passes(limits).map(|reason| Overrun { step: step.min(limits.steps), reason })
    }

    /// The lower of this and `other`, in each kind.
    #[must_use]
    pub fn least(&self, other: &Self) -> Self {
        self.beyond(&self.beyond(other))
    }

    /// This and `more`, at the greater depth.
    #[must_use]
    pub fn plus(&self, more: &Self) -> Self {
        Self {
            steps: self.steps.saturating_add(more.steps),
            time: self.time.saturating_add(more.time),
            tokens: self.tokens.saturating_add(more.tokens),
            cost: Money(self.cost.0.saturating_add(more.cost.0)),
            depth: self.depth.max(more.depth),
            subagents: self.subagents.saturating_add(more.subagents),
        }
    }

    /// These limits with `more` of each, the depth too.
    pub(crate) fn extended(&self, more: &Self) -> Self {
        Self { depth: self.depth.saturating_add(more.depth), ..self.plus(more) }
    }

    /// The part of this that adds up over runs.
    #[must_use]
    pub fn shared(&self) -> Self {
        Self { steps: self.steps, tokens: self.tokens, cost: self.cost, ..Self::default() }
    }

    /// How much more this is than `earlier`.
    #[must_use]
    pub fn beyond(&self, earlier: &Self) -> Self {
        Self {
            steps: self.steps.saturating_sub(earlier.steps),
            time: self.time.saturating_sub(earlier.time),
            tokens: self.tokens.saturating_sub(earlier.tokens),
            cost: Money(self.cost.0.saturating_sub(earlier.cost.0)),
            depth: self.depth.saturating_sub(earlier.depth),
            subagents: self.subagents.saturating_sub(earlier.subagents),
        }
    }

    /// This spending in words, beside its limits if given: `17 of 40 steps, 4m of 30m, …`.
    pub fn describe(&self, limits: Option<&Budget>) -> String {
        let gauges = self.against(limits.unwrap_or(&Self::ENDLESS));
        gauges
            .map(|gauge| {
                if gauge.limit < u64::MAX && limits.is_some() {
                    gauge.used_of_limit()
                } else {
                    gauge.amount(gauge.used)
                }
            })
            .join(", ")
    }
}

/// Where a run passed a budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Overrun {
    /// The last step that it would have taken.
    pub step: u64,
    /// The limit that it met.
    pub reason: Reason,
}

/// One kind of spending against its limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gauge {
    pub(crate) of: Reason,
    pub(crate) used: u64,
    pub(crate) limit: u64,
}

impl Gauge {
    /// Whether the limit is passed. Steps are counted before they are taken, so the last one is still within it.
    pub fn is_spent(&self) -> bool {
        self.used > self.limit || (self.used == self.limit && self.of != Reason::Steps)
    }

    /// Whether four fifths are gone.
    pub fn is_low(&self) -> bool {
        self.used >= self.limit - self.limit.div_ceil(5)
    }

    /// The thousandths that are left.
    pub(crate) fn share_left(&self) -> u128 {
        u128::from(self.limit.saturating_sub(self.used)) * 1000 / u128::from(self.limit.max(1))
    }

    pub(crate) fn left(&self) -> String {
        self.amount(self.limit.saturating_sub(self.used))
    }

    pub(crate) fn used_of_limit(&self) -> String {
        format!("{} of {}", self.number(self.used), self.amount(self.limit))
    }

    pub(crate) fn amount(&self, value: u64) -> String {
        let unit = match self.of {
            Reason::Steps if value == 1 => " step",
            Reason::Steps => " steps",
            Reason::Tokens => " tokens",
            _ => "",
        };
        self.number(value) + unit
    }

    fn number(&self, value: u64) -> String {
        match self.of {
            Reason::Time => clocked(Duration::from_millis(value)),
            Reason::Tokens => abridged(value),
            Reason::Cost => Money(value).to_string(),
            _ => grouped(value),
        }
    }
}
