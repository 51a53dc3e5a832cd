//! Counts once what is recorded twice: in a resumed or forked conversation, or in both the ledger and a host's log.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use checkrein_core::Money;

use crate::Fault;
use crate::replay::{Replayed, Sink};

/// How far apart, in seconds, the ledger and a host's log may put the start of one run.
const MOST_SKEW: u64 = 30;

/// Drops each file that has also been read as a part of another.
pub(crate) fn drop_parts(readings: &mut Vec<Result<Sink, Fault>>) {
    let real = |sink: &Sink| sink.source.canonicalize().unwrap_or_default();
    let mut wholes: Vec<_> = readings.iter().flatten().filter(|sink| !sink.parts.is_empty()).collect();
    wholes.sort_by_key(|sink| Reverse(sink.parts.len()));
    let mut parts = HashSet::new();
    for whole in wholes {
        if !parts.contains(&real(whole)) {
            parts.extend(whole.parts.iter().cloned());
        }
    }
    readings.retain(|reading| parts.is_empty() || !reading.as_ref().is_ok_and(|sink| parts.contains(&real(sink))));
}

/// Drops each run that is all within a longer one, and takes off the others what a longer one has counted.
pub(crate) fn discount(runs: &mut Vec<Replayed>) {
    let mut longest_first: Vec<_> = runs.iter_mut().filter(|replayed| replayed.may_be_copied).collect();
    longest_first.sort_by_key(|replayed| Reverse((replayed.receipts.len(), replayed.run.spent.steps)));
    let (mut responses, mut ids) = (HashSet::new(), HashSet::new());
    for Replayed { run, receipts, is_copy, .. } in longest_first {
        let copied: Vec<_> = receipts.iter().filter(|receipt| !responses.insert(receipt.bill.response)).collect();
        let is_named_alike = !ids.insert((run.id.clone(), run.task.clone()));
        *is_copy = copied.len() == receipts.len() && (!copied.is_empty() || (is_named_alike && !run.task.is_empty()));
        for receipt in copied {
            run.usage = run.usage.beyond(&receipt.bill.tokens);
            run.spent.tokens = run.usage.total();
            run.spent.cost = Money(run.spent.cost.0.saturating_sub(receipt.bill.cost.0));
            run.spent.steps = run.spent.steps.saturating_sub(receipt.calls);
            run.tool_calls = run.tool_calls.saturating_sub(receipt.calls);
            run.model_calls = run.model_calls.saturating_sub(1);
        }
    }
    runs.retain(|replayed| !replayed.is_copy);
}

/// Drops each run of the ledger that a host's log has too. The log is kept, as it also has the last response.
pub(crate) fn drop_twins(runs: &mut Vec<Replayed>) {
    let name = |run: &crate::Run| (run.host.clone(), run.task.trim().to_owned());
    let mut logged: HashMap<_, Vec<_>> = HashMap::new();
    for Replayed { run, .. } in runs.iter().filter(|replayed| replayed.may_be_copied) {
        logged.entry(name(run)).or_default().extend(run.started);
    }
    runs.retain(|Replayed { run, .. }| {
        let Some(started) = run.started.filter(|_| run.format == "ledger") else { return true };
        let Some(starts) = logged.get_mut(&name(run)) else { return true };
        let twin = starts.iter().position(|start| start.as_second().abs_diff(started.as_second()) <= MOST_SKEW);
        twin.map(|at| starts.remove(at)).is_none()
    });
}
