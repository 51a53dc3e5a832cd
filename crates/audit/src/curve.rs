//! A run's spending, step by step.

use checkrein_core::{Amounts, Money};

/// Past this many points, every other one is dropped.
const MOST_POINTS: usize = 256;

/// What a run had spent by the end of each step. A long run keeps an even sample of its steps.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Curve {
    points: Vec<Amounts>,
    /// How many times the points have been halved.
    halvings: u32,
}

impl Curve {
    /// The points in order. The last is the whole run.
    pub fn points(&self) -> &[Amounts] {
        &self.points
    }

    /// What had been spent by the end of `step`, on the straight line between the nearest points.
    pub fn at(&self, step: u64) -> Amounts {
        let (earlier, later) = self.points.split_at(self.points.partition_point(|point| point.steps <= step));
        let from = earlier.last().copied().unwrap_or_default();
        let Some(to) = later.first() else { return from };
        let part = (step - from.steps) as f64 / (to.steps - from.steps) as f64;
        let between = |from: u64, to: u64| from + (to.saturating_sub(from) as f64 * part) as u64;
        Amounts {
            steps: step,
            time: from.time + to.time.saturating_sub(from.time).mul_f64(part),
            tokens: between(from.tokens, to.tokens),
            cost: Money(between(from.cost.0, to.cost.0)),
            depth: from.depth,
            subagents: from.subagents,
        }
    }

    pub(crate) fn add(&mut self, spent: Amounts) {
        let is_sampled = |point: &Amounts, halvings| point.steps.trailing_zeros() >= halvings;
        self.points.pop_if(|last| last.steps == spent.steps || !is_sampled(last, self.halvings));
        if self.points.len() >= MOST_POINTS {
            self.halvings += 1;
            self.points.retain(|point| is_sampled(point, self.halvings));
        }
        self.points.push(spent);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_keeps_few_points_and_its_shape() {
        let mut curve = Curve::default();
        (1..=10_001).for_each(|steps| curve.add(Amounts { steps, tokens: steps * 64, ..Amounts::default() }));
        assert!(curve.points().len() <= MOST_POINTS);
        assert_eq!([3, 7_777, 20_000].map(|step| curve.at(step).tokens), [3 * 64, 7_777 * 64, 10_001 * 64]);
    }
}
