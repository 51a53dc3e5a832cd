//! checkrein's own ledger, whose records hold the very events that the engine saw.

use std::collections::HashSet;

use checkrein_core::{Happening, Reason, Status, Verdict};
use checkrein_ledger::RecordLine;

use super::format::{Format, has_key};
use crate::Ending;
use crate::error::Unreadable;
use crate::input::Input;
use crate::replay::Sink;

pub(super) const FORMAT: Format = Format { name: "ledger", recognises, read };

pub(crate) fn recognises(head: &str) -> bool {
    head.starts_with("{\"format\":") && has_key(head, "start") && has_key(head, "attended")
}

/// The line that a record begins with, if this release can read the record.
pub(crate) fn first_line(input: &mut Input) -> Result<RecordLine, Unreadable> {
    let first: RecordLine = serde_json::from_slice(input.line()?.unwrap_or_default())?;
    if first.format > Some(checkrein_ledger::FORMAT) {
        return Err(Unreadable::Content("a later checkrein wrote it; upgrade this one".to_owned()));
    }
    Ok(first)
}

fn read(input: &mut Input, sink: &mut Sink) -> Result<(), Unreadable> {
    let first = first_line(input)?;
    let mut run = sink.begin_recorded(first.start.clone().unwrap_or_default());
    let (mut status, mut steps, mut refused) = (Status::Open, 0, HashSet::new());
    let mut replay = |line: RecordLine| {
        status = line.status;
        for entry in line.entries {
            let was_step = std::mem::replace(&mut steps, entry.steps) < entry.steps;
            let has_run = !matches!(entry.verdict, Verdict::Refuse(_) | Verdict::Stop(_));
            // What was held back is no part of the run, unless it counted as a step.
            let counts = match &entry.event.what {
                Happening::Call(call) => {
                    refused.remove(&call.key());
                    refused.extend((!has_run).then(|| call.key()));
                    has_run || was_step
                }
                Happening::Outcome(outcome) => !refused.remove(&outcome.call),
                Happening::Finished(_) => has_run,
                Happening::Hold(_) => false,
                what => !what.is_of_terms(),
            };
            if counts {
                run.event(entry.event);
            }
        }
    };
    replay(first);
    input.each_line(|line| serde_json::from_slice(line).map(&mut replay))?;
    let ending = match status {
        Status::Open => None,
        Status::Failed => Some(Ending::Failed),
        Status::Finished => Some(Ending::Finished),
        Status::Stopped(
            Reason::Steps | Reason::Time | Reason::Tokens | Reason::Cost | Reason::Depth | Reason::Subagents,
        ) => Some(Ending::Limit),
        Status::Stopped(_) => Some(Ending::Interrupted),
    };
    sink.end(run, ending);
    Ok(())
}
