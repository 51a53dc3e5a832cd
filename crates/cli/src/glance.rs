//! What `status` and `top` both say of a run and of the periods.

use checkrein_core::units::counted;
use checkrein_core::{Amounts, Branch, Gauge, Limits, Money, Period, Pool, Reason, Standing};
use checkrein_session::overview::Glance;
use jiff::Timestamp;
use serde::Serialize;

use crate::commands::runs::{Row, timestamp};

/// An amount in words, and the share of its limit if it has one.
pub struct Meter {
    pub words: String,
    pub fullness: Option<f64>,
}

impl From<Gauge> for Meter {
    fn from(gauge: Gauge) -> Self {
        Self { words: gauge.words(), fullness: gauge.fullness() }
    }
}

impl Meter {
    /// The one that is nearest to its limit, or else the first.
    pub fn fullest(meters: impl IntoIterator<Item = Self>) -> Option<Self> {
        meters.into_iter().reduce(|fullest, next| if next.fullness > fullest.fullness { next } else { fullest })
    }
}

/// The cost, steps, tokens and runs of a period.
pub fn meters(standing: &Standing) -> Vec<Meter> {
    let Standing { limits, spent, runs, .. } = standing;
    let budget = Limits { steps: limits.steps, tokens: limits.tokens, cost: limits.cost, ..Limits::default() };
    let gauges = spent.against(&budget.over(Amounts::ENDLESS));
    let of = |kind| gauges.into_iter().find(|gauge| gauge.kind() == kind).map(Meter::from);
    let runs = Meter {
        words: limits.runs.map_or_else(|| counted(*runs, "run"), |most| format!("{runs} of {}", counted(most, "run"))),
        fullness: limits.runs.map(|most| (*runs as f64 / most.max(1) as f64).min(1.0)),
    };
    [Reason::Cost, Reason::Steps, Reason::Tokens].into_iter().filter_map(of).chain([runs]).collect()
}

/// Which period it is, and whose: `today`, `this week (project)`.
pub fn title(standing: &Standing) -> String {
    let when = standing.period.present();
    match &standing.pool {
        Pool::All => when.to_owned(),
        Pool::Unattended => format!("{when} (unattended)"),
        Pool::Project => format!("{when} (project)"),
        Pool::Label(label) => format!("{when} ({label})"),
    }
}

/// Whether it has a limit that a person would want to see: one that was written, or a default that is half gone.
pub fn is_notable(standing: &Standing) -> bool {
    let is_half_gone = || meters(standing).iter().any(|meter| meter.fullness >= Some(0.5));
    !standing.limits.is_endless() && (standing.pool != Pool::Unattended || is_half_gone())
}

/// The period's limit that is nearest, or else today's cost, in words.
pub fn most_pressing(standings: &[Standing]) -> Option<String> {
    let is_today = |it: &&Standing| it.pool == Pool::All && it.period == Period::Day && it.spent.cost > Money(0);
    let shown = standings.iter().filter(|it| is_notable(it) || is_today(it));
    let meters = shown.flat_map(|standing| {
        let titled = |meter: Meter| Meter { words: format!("{} {}", title(standing), meter.words), ..meter };
        meters(standing).into_iter().map(titled)
    });
    Meter::fullest(meters).map(|meter| meter.words)
}

/// A live run, as scripts get it.
#[derive(Serialize)]
pub struct LiveRow<'a> {
    #[serde(flatten)]
    row: Row<'a>,
    last_event: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd_per_hour: Option<Money>,
    budget: Option<Amounts>,
    agents: &'a [Branch],
    caveats: &'a [String],
    approvals: Vec<&'a str>,
}

impl<'a> From<&'a Glance> for LiveRow<'a> {
    fn from(Glance { summary, state, heard, agents, caveats, approvals, .. }: &'a Glance) -> Self {
        Self {
            row: Row::new(summary, *state),
            last_event: timestamp(*heard),
            cost_usd_per_hour: None,
            budget: agents.first().map(|top| top.limits.over(Amounts::ENDLESS)),
            agents,
            caveats,
            approvals: approvals.iter().map(|approval| approval.id.as_str()).collect(),
        }
    }
}
