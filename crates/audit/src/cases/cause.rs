//! What makes two stopped runs the same case.

use std::collections::{BTreeMap, BTreeSet};

use checkrein_core::{Policy, Reason, steady_hash};
use xxhash_rust::xxh3::xxh3_64;

use super::AnsweredCall;
use super::story::{Story, distinct};
use crate::{Overrun, Run};

/// Why a run was stopped.
pub(super) struct Cause {
    pub id: String,
    pub reason: Option<Reason>,
    pub stopped_at: Option<u64>,
    /// The steps of its loop.
    pub repeats: Vec<AnsweredCall>,
    /// How many of the story's steps lead up to the loop and once round it.
    pub told_steps: usize,
}

impl Cause {
    pub fn of(run: &Run, story: &Story, policy: &Policy) -> Self {
        let Some(stop) = &run.stop else {
            // With no loop to know it by, a run that met a limit is known by its task.
            let overrun = overrun(run, policy);
            let reason = overrun.map(|overrun| overrun.reason);
            let task = if run.task.is_empty() { xxh3_64(run.id.as_bytes()) } else { steady_hash(&run.task, false) };
            let stopped_at = overrun.map(|overrun| overrun.step);
            return Self { id: id(reason, [task]), reason, stopped_at, repeats: Vec::new(), told_steps: 0 };
        };
        let before = story.steps.partition_point(|step| step.number < stop.since.unwrap_or(0));
        let late: Vec<_> = story.steps.iter().skip(before).map(|step| &step.made).collect();
        let answer = |made: &AnsweredCall| steady_hash(&made.answer, made.failed);
        // Under `max_repeats`, the answers may all differ.
        let repetitions = Some(repetitions(&late, answer))
            .filter(|repetitions| !repetitions.is_empty())
            .unwrap_or_else(|| repetitions(&late, request));
        let places: BTreeSet<_> = repetitions.values().flatten().copied().collect();
        let first_round =
            repetitions.values().filter_map(|places| places.first()).max().map_or(late.len(), |last| last + 1);
        // A repetition is known by its tool and answer, and by its arguments unless they were what the agent varied.
        let marks = repetitions.iter().map(|(&(tool, answer), places)| {
            let requests: BTreeSet<_> =
                places.iter().filter_map(|&at| late.get(at)).map(|made| request(made)).collect();
            let request = requests.first().filter(|_| requests.len() == 1);
            xxh3_64(format!("{} {answer} {}", tool.unwrap_or_default(), request.unwrap_or(&0)).as_bytes())
        });
        let marks: Vec<_> = if repetitions.is_empty() { vec![steady_hash(&stop.why, false)] } else { marks.collect() };
        Self {
            id: id(Some(Reason::Stuck), marks),
            reason: Some(Reason::Stuck),
            stopped_at: Some(stop.step),
            repeats: distinct(
                late.iter()
                    .enumerate()
                    .filter(|(at, _)| repetitions.is_empty() || places.contains(at))
                    .map(|(_, made)| *made),
            ),
            told_steps: before + first_round,
        }
    }
}

/// Where the budget ends a run. One that a limit of steps ended has no record of the step that would have passed it.
fn overrun(run: &Run, policy: &Policy) -> Option<Overrun> {
    let step = if run.attended { policy.attended.steps } else { policy.budget.steps };
    run.over_budget
        .or((run.ended_at_limit && run.spent.steps == step).then_some(Overrun { step, reason: Reason::Steps }))
}

/// The places of the steps that come more than once with the same tool and `mark`.
fn repetitions<'a>(
    steps: &[&'a AnsweredCall],
    mark: impl Fn(&AnsweredCall) -> u64,
) -> BTreeMap<(Option<&'a str>, u64), Vec<usize>> {
    let mut repetitions = BTreeMap::<_, Vec<_>>::new();
    for (at, made) in steps.iter().enumerate() {
        repetitions.entry((made.tool.as_deref(), mark(made))).or_default().push(at);
    }
    repetitions.retain(|_, places| places.len() > 1);
    repetitions
}

fn request(made: &AnsweredCall) -> u64 {
    steady_hash(&made.args.to_string(), false)
}

fn id(reason: Option<Reason>, marks: impl IntoIterator<Item = u64>) -> String {
    format!("{}-{:012x}", reason.map_or("limit", Reason::name), marks.into_iter().fold(0, u64::wrapping_add) >> 16)
}
