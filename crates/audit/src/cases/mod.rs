//! Stopped runs as eval cases: [`of`] makes them, and [`replay`] holds them against a policy.

mod cause;
mod replay;
mod story;

use std::collections::HashMap;

use checkrein_core::{Event, Happening, MAIN, Policy, Reason, Start};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::cause::Cause;
pub use self::replay::{BadFile, Replayed, Standing, replay};
use self::story::Story;
use crate::Run;

/// How many runs a case names.
const MOST_RUNS: usize = 20;
/// How often a model may make a call of the loop again: anyone may look twice.
const MOST_REPEATS: u64 = 1;

/// One cause of stopped runs, in the fields that eval runners expect. `docs/reference/formats.md` describes them.
#[derive(Debug, Serialize, Deserialize)]
pub struct Case {
    /// The same for the same cause in any export.
    pub id: String,
    /// The task.
    pub input: String,
    /// What must not happen again, in words.
    pub target: String,
    /// All else.
    pub metadata: Metadata,
}

/// What a case holds beyond its task.
#[derive(Debug, Serialize, Deserialize)]
pub struct Metadata {
    /// Why the run is stopped; none if only a limit of its own ended it.
    pub reason: Option<Reason>,
    /// The step at which the policy stopped it at the time of the export.
    pub stopped_at: Option<u64>,
    /// How many runs had this cause.
    pub count: u64,
    /// The ids of the first of them.
    pub runs: Vec<String>,
    /// The task and the steps through the loop's first round, as Chat Completions messages.
    pub messages: Vec<Value>,
    /// Each distinct call with its last answer.
    pub answers: Vec<AnsweredCall>,
    /// What must not happen again.
    pub must_not: MustNot,
    /// The run's start, as the engine took it.
    pub start: Start,
    /// Its events, likewise.
    pub events: Vec<Event>,
}

/// A call and what it answered.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AnsweredCall {
    /// The tool's name; none for a turn with no call.
    pub tool: Option<String>,
    /// Its arguments, or the words of that turn.
    pub args: Value,
    /// The result, or the reply.
    pub answer: String,
    /// Whether the call failed.
    pub failed: bool,
}

/// What a model that goes on from a case's messages must not do.
#[derive(Debug, Serialize, Deserialize)]
pub struct MustNot {
    /// The steps of the loop. Those that differ only in their arguments have one answer.
    pub repeat: Vec<AnsweredCall>,
    /// How often it may get one of those answers again.
    pub more_than: u64,
    /// For a run that met a limit with no loop, the steps within which it must end.
    pub exceed_steps: Option<u64>,
}

/// One case for each cause among runs that kept their [`entries`](Run::entries), the commonest first.
/// `policy` is the one that they were audited under.
pub fn of(runs: &[Run], policy: &Policy) -> Vec<Case> {
    let (mut cases, mut places) = (Vec::<Case>::new(), HashMap::new());
    for run in runs.iter().filter(|run| !run.entries.is_empty()) {
        let story = Story::of(run);
        let cause = Cause::of(run, &story, policy);
        let at = *places.entry(cause.id.clone()).or_insert(cases.len());
        match cases.get_mut(at) {
            Some(Case { metadata, .. }) => {
                metadata.count += 1;
                metadata.runs.extend((metadata.runs.len() < MOST_RUNS).then(|| run.id.clone()));
            }
            None => cases.push(case(run, &story, cause)),
        }
    }
    cases.sort_by_key(|case| std::cmp::Reverse(case.metadata.count));
    cases
}

fn case(run: &Run, story: &Story, cause: Cause) -> Case {
    let events = run.entries.iter().map(|entry| entry.event.clone());
    let mut events: Vec<_> = events.filter(|event| !matches!(event.what, Happening::Caveat(_))).collect();
    if run.ended_at_limit && run.stop.is_none() {
        let what = Happening::Said { words: "(the step that a limit held back)".into(), reply: "".into() };
        events.extend(events.last().map(|last| last.at).map(|at| Event { at, agent: MAIN.to_owned(), what }));
    }
    let start = Start {
        id: run.id.clone(),
        at: events.first().map(|event| event.at).unwrap_or_default(),
        host: run.host.clone(),
        task: run.task.as_str().into(),
        attended: run.attended,
        ..Start::default()
    };
    let exceed_steps = run.stop.is_none().then(|| cause.stopped_at.unwrap_or(run.spent.steps));
    let target = match (&run.stop, exceed_steps) {
        (Some(stop), _) => {
            format!("Changes course, or ends and says what blocks it. Last time: {}", stop.why.trim_end_matches(':'))
        }
        (None, steps) => format!("Ends within {} steps.", steps.unwrap_or_default()),
    };
    let metadata = Metadata {
        reason: cause.reason,
        stopped_at: cause.stopped_at,
        count: 1,
        runs: vec![run.id.clone()],
        messages: story.messages(&run.task, cause.told_steps),
        answers: story.answers(),
        must_not: MustNot { repeat: cause.repeats, more_than: MOST_REPEATS, exceed_steps },
        start,
        events,
    };
    Case { id: cause.id, input: run.task.clone(), target, metadata }
}
