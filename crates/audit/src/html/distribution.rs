//! How many runs spent how much, with the limits drawn on it.

use checkrein_core::Budget;
use checkrein_core::units::{abridged, counted};

use super::chart::{Frame, Mark, Percent, Tick, ticks};
use crate::Run;
use crate::measure::{Measure, percentile};

/// The first bar takes in all that is this many times below the median.
const SPAN_BELOW: u64 = 100;
const MOST_TICKS: usize = 6;
/// One run among thousands still shows.
const LOWEST_BAR: f64 = 2.0;

/// A budget to draw.
pub(super) struct DrawnBudget {
    pub name: &'static str,
    pub class: &'static str,
    pub budget: Budget,
}

/// A histogram of one measure. Its bars end at round values, which makes the scale about logarithmic.
pub(super) struct Distribution {
    pub measure: &'static str,
    pub caption: String,
    pub frame: Frame,
    pub bar_width: Percent,
    pub bars: Vec<Bar>,
}

pub(super) struct Bar {
    pub x: Percent,
    pub all: Percent,
    pub stuck: Percent,
    pub title: String,
}

impl Distribution {
    /// The distribution over the runs that recorded `measure`, if any did.
    pub fn of(measure: Measure, runs: &[Run], lines: &[DrawnBudget]) -> Option<Self> {
        let recorded = || runs.iter().map(|run| (measure.of(&run.spent), run)).filter(|&(value, _)| value > 0);
        let mut values: Vec<_> = recorded().map(|(value, _)| value).collect();
        values.sort_unstable();
        let (least, median, most) = (*values.first()?, percentile(&values, 50)?, *values.last()?);
        let limits = || lines.iter().map(|line| measure.of(&line.budget));
        let from = limits().fold(least.max(median / SPAN_BELOW), u64::min);
        let scale = Scale::new(measure, from, limits().fold(most, u64::max));

        let mut counts = vec![(0, 0); scale.ends.len()];
        for (value, run) in recorded() {
            if let Some((all, stuck)) = counts.get_mut(scale.bar(value)) {
                *all += 1;
                *stuck += u64::from(run.stuck_at.is_some());
            }
        }
        let tallest = counts.iter().map(|&(all, _)| all).max()?;
        let height = |runs| Percent(if runs == 0 { 0.0 } else { Percent::of(runs, tallest).0.max(LOWEST_BAR) });
        let bars = counts.iter().enumerate().filter(|(_, (all, _))| *all > 0).map(|(nth, &(all, stuck))| Bar {
            x: scale.start(nth),
            all: height(all),
            stuck: height(stuck),
            title: format!("{}: {}, {stuck} stuck", scale.range(nth), counted(all, "run")),
        });

        // Of two lines in one place, the first says enough.
        let drawn = lines.iter().zip(limits()).enumerate();
        let drawn = drawn.filter(|&(nth, (_, limit))| limits().take(nth).all(|earlier| earlier != limit));
        let marks = drawn.map(|(_, (line, limit))| Mark {
            x: scale.place(limit),
            class: line.class,
            label: format!("{} {}", line.name, measure.show(limit)),
        });
        let [median, p99, most] = [median, percentile(&values, 99)?, most].map(|value| measure.show(value));
        let caption = match values.len() {
            1 => format!("1 run, at {most}"),
            runs @ ..100 => format!("{}: median {median}, highest {most}", counted(runs, "run")),
            runs => format!("{}: median {median}, 99% within {p99}, highest {most}", counted(runs, "run")),
        };
        let frame = Frame {
            description: format!("Runs by {}. {caption}", measure.name()),
            across: scale.ticks(),
            up: ticks(tallest, abridged),
            marks: Frame::stacked(marks.collect()),
        };
        Some(Self { measure: measure.name(), caption, frame, bar_width: scale.start(1), bars: bars.collect() })
    }
}

/// The highest value of each bar.
struct Scale {
    measure: Measure,
    ends: Vec<u64>,
}

impl Scale {
    fn new(measure: Measure, from: u64, to: u64) -> Self {
        let next = |&end: &u64| (end < to).then(|| measure.round_up(end + 1));
        Self { measure, ends: std::iter::successors(Some(measure.round_up(from)), next).collect() }
    }

    fn bar(&self, value: u64) -> usize {
        self.ends.partition_point(|&end| end < value)
    }

    fn start(&self, bar: usize) -> Percent {
        Percent::of(bar as u64, self.ends.len() as u64)
    }

    /// The value that a bar is above, and its highest.
    fn bounds(&self, bar: usize) -> (u64, u64) {
        let end = |bar: Option<usize>| bar.and_then(|bar| self.ends.get(bar)).copied().unwrap_or(0);
        (end(bar.checked_sub(1)), end(Some(bar)))
    }

    fn place(&self, value: u64) -> Percent {
        let bar = self.bar(value);
        let (above, end) = self.bounds(bar);
        Percent(self.start(bar).0 + self.start(1).0 * Percent::of(value - above, end - above).0 / 100.0)
    }

    fn range(&self, bar: usize) -> String {
        match self.bounds(bar) {
            (0, end) => format!("Up to {}", self.measure.show(end)),
            (above, end) => format!("Over {}, up to {}", self.measure.show(above), self.measure.show(end)),
        }
    }

    /// Ticks at the powers of ten, or for a short scale at any bar.
    fn ticks(&self) -> Vec<Tick> {
        let is_major = |end: &u64| match self.measure {
            Measure::Time => [1, 10, 60, 600, 3600, 36_000, 360_000].contains(end),
            _ => 10u64.pow(end.ilog10()) == *end,
        };
        let major: Vec<_> = self.ends.iter().copied().filter(is_major).collect();
        let ends = if major.len() < 2 { &self.ends } else { &major };
        let shown = ends.iter().step_by(ends.len().div_ceil(MOST_TICKS));
        shown.map(|&end| Tick { at: self.place(end), label: self.measure.show(end) }).collect()
    }
}
