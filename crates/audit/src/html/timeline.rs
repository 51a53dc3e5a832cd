//! A run's folded steps, cut down to those that tell its story.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use checkrein_core::trace::Fold;
use checkrein_core::units::grouped;

use crate::Run;

/// How many folds show at each end of a run, up to its stop, and for being the longest repeats.
const EACH: usize = 3;
/// How many folds of a stretch that is put away can be opened.
const MOST_TUCKED: usize = 25;

pub(super) enum Row<'a> {
    Fold(&'a Fold),
    /// A stretch that is put away: its steps in words, its first folds, and the steps past those.
    Tucked(String, &'a [Fold], Option<String>),
    Note(u64),
    Stop(u64),
}

pub(super) fn rows(run: &Run) -> Vec<Row<'_>> {
    let folds = if run.timeline.is_empty() { &run.evidence } else { &run.timeline };
    let last = folds.len().saturating_sub(1);
    let holding = |step: Option<u64>| step.map(|step| (folds.partition_point(|fold| fold.to < step).min(last), step));
    let (note, stop) = (holding(run.noted_at), holding(run.stuck_at));
    let mut repeats: Vec<_> = folds.iter().enumerate().filter(|(_, fold)| fold.times > 1).collect();
    repeats.sort_by_key(|(_, fold)| Reverse(fold.to - fold.from));

    let up_to = |end: usize| (end + 1).saturating_sub(EACH)..=end;
    let mut shown: BTreeSet<_> = repeats.iter().take(EACH).map(|&(nth, _)| nth).collect();
    shown.extend((0..EACH).chain(up_to(stop.map_or(last, |(nth, _)| nth))).chain([last]));
    shown.extend(note.map(|(nth, _)| nth));

    let (mut rows, mut next) = (Vec::new(), 0);
    for (nth, fold) in shown.into_iter().filter_map(|nth| Some((nth, folds.get(nth)?))) {
        match folds.get(next..nth).unwrap_or_default() {
            [only] => rows.push(Row::Fold(only)),
            between => {
                let (first, rest) = between.split_at(between.len().min(MOST_TUCKED));
                rows.extend(span(between).map(|steps| Row::Tucked(steps, first, span(rest))));
            }
        }
        rows.push(Row::Fold(fold));
        rows.extend(note.filter(|&(at, _)| at == nth).map(|(_, step)| Row::Note(step)));
        rows.extend(stop.filter(|&(at, _)| at == nth).map(|(_, step)| Row::Stop(step)));
        next = nth + 1;
    }
    rows
}

fn span(folds: &[Fold]) -> Option<String> {
    Some(format!("Steps {} to {}", grouped(folds.first()?.from), grouped(folds.last()?.to)))
}
