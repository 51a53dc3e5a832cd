//! Budgets for a day, a week and a month, which many runs share.

use std::mem::discriminant;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::budget::Gauge;
use crate::terms::lower;
use crate::units::counted;
use crate::{Account, Amounts, Budget, Limits, Moment, Money, Policy, Reason, Room};

/// A stretch of the local calendar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Period {
    /// From midnight.
    Day,
    /// From Monday.
    Week,
    /// From the first.
    Month,
}

impl Period {
    /// The shortest first.
    pub const ALL: [Self; 3] = [Self::Day, Self::Week, Self::Month];

    /// That of a run which its budget stops.
    pub fn reason(self) -> Reason {
        match self {
            Self::Day => Reason::Day,
            Self::Week => Reason::Week,
            Self::Month => Reason::Month,
        }
    }

    /// The present one, as in "$3 spent today".
    pub fn present(self) -> &'static str {
        match self {
            Self::Day => "today",
            Self::Week => "this week",
            Self::Month => "this month",
        }
    }

    /// More than any lasts, whatever the clocks do.
    fn longest(self) -> Duration {
        Duration::from_hours(match self {
            Self::Day => 2 * 24,
            Self::Week => 8 * 24,
            Self::Month => 32 * 24,
        })
    }
}

/// The runs that share a budget.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pool {
    /// All on the ledger.
    All,
    /// Those of one machine that nobody watches, through hooks and `checkrein run`.
    Unattended,
    /// Those of one project.
    Project,
    /// Those with this label. In a policy it may end in `*`, which gives each label that fits a budget of its own.
    Label(String),
}

/// The limits for a period. What is `None` has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Allowance {
    /// As [`Budget::steps`].
    pub steps: Option<u64>,
    /// As [`Budget::tokens`].
    pub tokens: Option<u64>,
    /// As [`Budget::cost`].
    pub cost: Option<Money>,
    /// How many runs may begin.
    pub runs: Option<u64>,
}

impl Allowance {
    /// Whether it limits nothing.
    pub fn is_endless(&self) -> bool {
        *self == Self::default()
    }

    /// The lower of these and `other`, in each kind that either has.
    #[must_use]
    pub fn least(&self, other: &Self) -> Self {
        let (steps, tokens) = (lower(self.steps, other.steps), lower(self.tokens, other.tokens));
        Self { steps, tokens, cost: lower(self.cost, other.cost), runs: lower(self.runs, other.runs) }
    }

    pub(crate) fn budget(&self) -> Budget {
        Limits { steps: self.steps, tokens: self.tokens, cost: self.cost, ..Limits::default() }.over(Budget::ENDLESS)
    }
}

/// What a pool of runs may spend in a period.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PeriodBudget {
    /// Which runs.
    pub pool: Pool,
    /// Which period.
    pub period: Period,
    /// How much.
    pub limits: Allowance,
}

/// All that a pool has ever spent and begun, and how much of that came before each present period.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Book {
    /// What is spent and held.
    pub account: Account,
    /// How many runs have begun.
    pub runs: u64,
    /// One for each of [`Period::ALL`].
    pub pages: [Page; 3],
}

/// Where a period starts in a [`Book`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Page {
    /// When the period is over.
    pub ends: Moment,
    /// What was spent before it.
    pub spent: Amounts,
    /// How many runs began before it.
    pub runs: u64,
}

impl Book {
    /// Brings it up to `now`. `end_of` says when a period that is under way then ends, and is seldom asked.
    pub fn turn(&mut self, now: Moment, end_of: impl Fn(Period) -> Moment) {
        self.account.lapse(now);
        for (page, period) in self.pages.iter_mut().zip(Period::ALL) {
            if now >= page.ends {
                *page = Page { ends: end_of(period), spent: self.account.spent, runs: self.runs };
            } else if page.ends.since(now) > period.longest() {
                // A clock was far ahead. Putting it right gives nothing back.
                page.ends = end_of(period);
            }
        }
    }

    /// How its pool stands with `budget`.
    pub fn standing(&self, budget: &PeriodBudget) -> Standing {
        let page = self.pages.get(budget.period as usize).copied().unwrap_or_default();
        let PeriodBudget { pool, period, limits } = budget.clone();
        let (spent, runs) = (self.account.spent.beyond(&page.spent), self.runs.saturating_sub(page.runs));
        Standing { pool, period, ends: page.ends, limits, spent, held: self.account.held(), runs }
    }
}

/// How a pool of runs stands with its budget for a period.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Standing {
    /// Which runs.
    pub pool: Pool,
    /// Which period.
    pub period: Period,
    /// When it is over.
    pub ends: Moment,
    /// What they may spend in it.
    pub limits: Allowance,
    /// What they have spent.
    pub spent: Amounts,
    /// What they hold for requests in flight.
    pub held: Amounts,
    /// How many have begun.
    pub runs: u64,
}

impl Standing {
    /// Whether four fifths of a limit would be gone with what is held and `more`.
    pub fn is_pressing(&self, more: &Amounts) -> bool {
        self.spent.plus(&self.held).plus(more).against(&self.limits.budget()).iter().any(Gauge::is_low)
    }

    /// The limits of which four fifths are spent, in words: `$32 of $40`.
    pub fn low(&self) -> Vec<(Reason, String)> {
        let is_low = |most: &u64| self.runs >= most - most.div_ceil(5);
        let runs = self.limits.runs.filter(is_low).map(|most| format!("{} of {most} runs", self.runs));
        let gauges = self.spent.against(&self.limits.budget()).into_iter().filter(Gauge::is_low);
        gauges.map(|gauge| (gauge.of, gauge.used_of_limit())).chain(runs.map(|it| (self.period.reason(), it))).collect()
    }

    /// The limit that leaves no room for another run, by its key and in words, if one does.
    pub fn full(&self) -> Option<(&'static str, String)> {
        let runs = self.limits.runs.filter(|most| self.runs >= *most).map(|most| ("runs", counted(most, "run")));
        let gauge = self.spent.against(&self.limits.budget()).into_iter().find(|gauge| gauge.used >= gauge.limit);
        gauge.map(|gauge| (gauge.of.name(), gauge.amount(gauge.limit))).or(runs)
    }

    /// Says that its `limit` is spent.
    pub(crate) fn spent_up(&self, limit: &str) -> String {
        format!("Nothing is left of {}, {limit}.", self.name())
    }

    /// What the next model request may use.
    pub fn room(&self) -> Room {
        let left = self.limits.budget().beyond(&self.spent);
        Room { free: left.beyond(&self.held), left }
    }

    /// What is spent of its limits, in words: `$3 of $40, 2 of 10 runs`.
    pub fn describe(&self) -> String {
        let gauges = self.spent.against(&self.limits.budget()).into_iter().filter(|gauge| gauge.limit < u64::MAX);
        let runs = self.limits.runs.map(|most| format!("{} of {}", self.runs, counted(most, "run")));
        gauges.map(|gauge| gauge.used_of_limit()).chain(runs).collect::<Vec<_>>().join(", ")
    }

    /// Its budget, as a noun: `this project's budget for today`.
    pub fn name(&self) -> String {
        let when = self.period.present();
        match &self.pool {
            Pool::All => format!("the budget of all runs for {when}"),
            Pool::Unattended => format!("the budget of this machine's unattended runs for {when}"),
            Pool::Project => format!("this project's budget for {when}"),
            Pool::Label(label) => format!("the budget of `{label}` for {when}"),
        }
    }

    /// Whether it is of one of these `labels`, or else of no label at all.
    pub fn is_shared_by(&self, labels: &[String]) -> bool {
        let Pool::Label(own) = &self.pool else { return true };
        labels.iter().any(|label| label.to_lowercase() == *own)
    }

    /// When there is room in it again, or how to make some in the limit with this `key`.
    pub fn cure(&self, policy: &Policy, key: &str) -> String {
        let is_it = |it: &PeriodBudget| {
            it.period == self.period && it.limits == self.limits && discriminant(&it.pool) == discriminant(&self.pool)
        };
        let file = policy.file_to_raise(|users| users.alone.periods.iter().any(is_it));
        format!("the next {}, or for a higher `{key}` under {} in {file}", self.period.reason().name(), self.table())
    }

    /// The table of the settings that it is raised in.
    fn table(&self) -> String {
        let period = self.period.reason().name();
        match &self.pool {
            Pool::Label(label) => format!("[labels.\"{label}\".{period}]"),
            _ => format!("[budget.{period}]"),
        }
    }
}
