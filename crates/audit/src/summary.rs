//! What an audit's runs come to, in figures.

use checkrein_core::{Amounts, Money, Tokens};
use serde::Serialize;

use crate::Run;

/// The figures of a whole audit.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Summary {
    /// How many runs there are.
    pub runs: usize,
    /// What they spent.
    #[serde(flatten)]
    pub spent: Amounts,
    /// Their tokens by kind.
    pub usage: Tokens,
    /// How many model responses they had.
    pub model_calls: u64,
    /// How many tool calls they made.
    pub tool_calls: u64,
    /// How many are stuck.
    pub stuck_runs: usize,
    /// What those spent after the step at which they would have been stopped.
    pub after_stop: Amounts,
    /// How many ended at a limit of their own.
    pub ended_at_limit: usize,
    /// How many the policy's budget would have ended.
    pub over_budget: usize,
    /// How many sends, payments or creations were asked for again.
    pub repeated_effects: u64,
    /// The id of the dearest run: by cost, or else by steps.
    pub dearest_run: String,
    /// What it spent.
    pub dearest: Amounts,
    /// What the run in the middle of that order spent.
    pub median: Amounts,
}

impl Summary {
    /// Sums up `runs`.
    pub fn of(runs: &[Run]) -> Self {
        let count = |test: fn(&Run) -> bool| runs.iter().filter(|run| test(run)).count();
        let sum = |number: fn(&Run) -> u64| runs.iter().map(number).fold(0, u64::saturating_add);
        // Runs with no usage would drag the median to nothing.
        let is_priced = runs.iter().any(|run| run.spent.cost.0 > 0);
        let mut ranked: Vec<_> = runs.iter().filter(|run| run.spent.cost.0 > 0 || !is_priced).collect();
        ranked.sort_by_key(|run| weight(&run.spent));
        Self {
            runs: runs.len(),
            spent: total(runs.iter().map(|run| &run.spent)),
            usage: runs.iter().fold(Tokens::default(), |sum, run| sum.plus(&run.usage)),
            model_calls: sum(|run| run.model_calls),
            tool_calls: sum(|run| run.tool_calls),
            stuck_runs: count(|run| run.stuck_at.is_some()),
            after_stop: total(runs.iter().map(|run| &run.after_stop)),
            ended_at_limit: count(|run| run.ended_at_limit),
            over_budget: count(|run| run.over_budget.is_some()),
            repeated_effects: sum(|run| run.repeated_effects),
            dearest_run: ranked.last().map(|run| run.id.clone()).unwrap_or_default(),
            dearest: ranked.last().map(|run| run.spent).unwrap_or_default(),
            median: ranked.get(ranked.len().saturating_sub(1) / 2).map(|run| run.spent).unwrap_or_default(),
        }
    }
}

/// What makes one spending dearer than another.
pub(crate) fn weight(spent: &Amounts) -> (Money, u64) {
    (spent.cost, spent.steps)
}

fn total<'a>(amounts: impl Iterator<Item = &'a Amounts>) -> Amounts {
    amounts.fold(Amounts::default(), |sum, more| sum.plus(more))
}
