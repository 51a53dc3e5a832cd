//! A run's cost against its steps.

use checkrein_core::Amounts;
use checkrein_core::units::grouped;

use super::chart::{Frame, Mark, Percent, ticks};
use crate::Run;
use crate::measure::Measure;

/// The curve, in two parts that meet where stuck detection would have ended the run.
pub(super) struct Spending {
    pub measure: &'static str,
    pub frame: Frame,
    pub parts: Vec<Part>,
}

pub(super) struct Part {
    pub class: &'static str,
    /// The points of an SVG line, in a square of 100.
    pub line: String,
    /// Those of the area below it.
    pub area: String,
}

impl Spending {
    /// The curve of cost; of tokens if the run has no cost; none if it has neither.
    pub fn of(run: &Run) -> Option<Self> {
        let measure = [Measure::Cost, Measure::Tokens].into_iter().find(|measure| measure.of(&run.spent) > 0)?;
        let (steps, total) = (run.spent.steps, measure.of(&run.spent));
        let x = |step| Percent::of(step, steps);
        let point = |spent: Amounts| {
            format!("{:.1},{:.1}", x(spent.steps).0, Percent::of(measure.of(&spent), total).flipped().0)
        };
        let part = |class, from, to| {
            let between = run.curve.points().iter().copied().filter(|spent| from < spent.steps && spent.steps < to);
            let points = [run.curve.at(from)].into_iter().chain(between).chain([run.curve.at(to)]);
            let line = points.map(point).collect::<Vec<_>>().join(" ");
            (from < to).then(|| Part { class, area: format!("{:.1},100 {line} {:.1},100", x(from).0, x(to).0), line })
        };
        let stop = run.stuck_at.unwrap_or(steps);
        let mark = |class, what, step: Option<u64>| {
            step.map(|step| Mark { x: x(step), class, label: format!("{what} at {}", grouped(step)) })
        };
        let marks = [
            mark("note", "note", run.noted_at),
            mark("stop", "stop", run.stuck_at),
            mark("limit", "limit", run.over_budget.map(|over| over.step)),
        ];
        let frame = Frame {
            description: format!("Its {} rose to {} by step {steps}", measure.name(), measure.show(total)),
            across: ticks(steps, grouped),
            up: ticks(total, |value| measure.show(value)),
            marks: Frame::stacked(marks.into_iter().flatten().collect()),
        };
        let parts = [part("work", 0, stop), part("waste", stop, steps)].into_iter().flatten().collect();
        (steps > 0).then_some(Self { measure: measure.name(), frame, parts })
    }
}
