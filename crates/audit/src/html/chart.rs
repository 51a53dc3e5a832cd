//! What the charts share. Places are percentages, so a chart fits any width and its labels keep their size.

use std::fmt;

/// A place along an axis, or a length of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(super) struct Percent(pub f64);

impl Percent {
    pub fn of(part: u64, whole: u64) -> Self {
        Self((part as f64 / whole.max(1) as f64 * 100.0).min(100.0))
    }

    /// The same place, measured from the other end.
    pub fn flipped(self) -> Self {
        Self(100.0 - self.0)
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.2}%", self.0)
    }
}

/// A label on an axis.
pub(super) struct Tick {
    pub at: Percent,
    pub label: String,
}

/// An upright line with a label. Each label has a row to itself above the chart.
pub(super) struct Mark {
    pub x: Percent,
    pub class: &'static str,
    pub label: String,
}

impl Mark {
    /// Whether the label has more room on the left of the line.
    pub fn leans_left(&self) -> bool {
        self.x.0 > 50.0
    }
}

/// The axes of a chart and the lines drawn across it.
pub(super) struct Frame {
    /// The chart in words, for a screen reader.
    pub description: String,
    pub across: Vec<Tick>,
    pub up: Vec<Tick>,
    pub marks: Vec<Mark>,
}

impl Frame {
    /// The marks in the order of their rows, lowest first, in which no line crosses a label on its own side.
    pub fn stacked(mut marks: Vec<Mark>) -> Vec<Mark> {
        let room = |mark: &Mark| mark.x.0.max(100.0 - mark.x.0);
        marks.sort_by(|a, b| room(a).total_cmp(&room(b)));
        marks
    }
}

/// A few round ticks from zero to `most`.
pub(super) fn ticks(most: u64, show: impl Fn(u64) -> String) -> Vec<Tick> {
    let least = most.div_ceil(5).max(1);
    let decade = 10u64.pow(least.ilog10());
    let gap = [1, 2, 5, 10].map(|times| decade.saturating_mul(times)).into_iter().find(|&gap| gap >= least);
    let gap = gap.unwrap_or(least);
    (0..=most / gap).map(|nth| Tick { at: Percent::of(nth * gap, most), label: show(nth * gap) }).collect()
}
