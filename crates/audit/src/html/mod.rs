//! The report as one page that stands alone: no script, and nothing to fetch.
//!
//! These modules work out what to show. The markup is in `templates/`, where every value is escaped.

mod card;
mod chart;
mod distribution;
mod findings;
mod spending;
mod timeline;

use std::cmp::Reverse;

use askama::Template;
use checkrein_core::units::counted;
use checkrein_core::{Policy, one_line};

use crate::measure::Measure;
use crate::shortlist::Kind;
use crate::{Audit, Calibration, Run, period};
use card::Card;
use distribution::{Distribution, DrawnBudget};
use findings::Figure;
use timeline::Row;

/// The page for an audit. It displays as HTML, whose size does not grow with the number of runs.
#[derive(Template)]
#[template(path = "report.html")]
pub struct Page<'a> {
    audit: &'a Audit,
    /// The days of the first and last run, if any is known.
    days: Option<String>,
    headline: String,
    figures: Vec<Figure>,
    distributions: Vec<Distribution>,
    stuck: Vec<Card<'a>>,
    dearest: Vec<Card<'a>>,
    /// The runs that repeated a side effect, the worst first.
    repeating: Vec<&'a Run>,
}

impl<'a> Page<'a> {
    const MOST_ROWS: usize = 20;
    const MOST_OF_CYCLE: usize = 6;

    /// The page for `audit`, which was made under `policy` with [`Keep::timelines`](crate::Keep::timelines).
    pub fn of(audit: &'a Audit, policy: &Policy) -> Self {
        let (runs, lines) = (&audit.runs, lines(&audit.runs, policy));
        let measures = [Measure::Steps, Measure::Cost, Measure::Tokens, Measure::Time];
        let cards = |kind: Kind| Card::list(&kind.top(runs));
        let mut repeating: Vec<_> = runs.iter().filter(|run| run.repeated_effects > 0).collect();
        repeating.sort_by_key(|run| Reverse(run.repeated_effects));
        Self {
            audit,
            days: period::days(runs),
            headline: findings::headline(&audit.summary),
            figures: findings::figures(audit),
            distributions: measures.into_iter().filter_map(|measure| Distribution::of(measure, runs, &lines)).collect(),
            stuck: cards(Kind::Stuck),
            dearest: cards(Kind::Dear),
            repeating,
        }
    }
}

/// The budgets in force and those proposed, for the kinds of run that there are.
fn lines(runs: &[Run], policy: &Policy) -> Vec<DrawnBudget> {
    let calibration = Calibration::of(runs, policy);
    let kinds = [
        (false, policy.budget, "limit", "proposed"),
        (true, policy.attended, "attended limit", "proposed if attended"),
    ];
    let pairs = kinds.into_iter().filter_map(|(is_attended, budget, name, proposal)| {
        let proposed = DrawnBudget { name: proposal, class: "proposed", budget: calibration.budget(is_attended)? };
        Some([DrawnBudget { name, class: "limit", budget }, proposed])
    });
    pairs.flatten().collect()
}
