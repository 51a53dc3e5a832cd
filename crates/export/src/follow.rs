//! Exports each run of a growing ledger when it comes to rest, and remembers that across restarts.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use checkrein_core::{Moment, Status};
use checkrein_ledger::Summary;
use serde::{Deserialize, Serialize};
use serde_json::json;
use xxhash_rust::xxh3::xxh3_64;

use crate::trace::Trace;
use crate::{Error, Exporter};

/// Progress is saved after this many runs, so that a collector which fails has few of them sent again.
const RUNS_AT_A_TIME: usize = 200;

/// An exporter that knows what it has sent.
pub struct Follower {
    exporter: Exporter,
    idle: Duration,
    /// The name that the ledger's folder keeps the marks under.
    place: PathBuf,
    marks: BTreeMap<String, Mark>,
}

/// How much of a run has been sent: a hash of how it then stood, and the number of its entries.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Mark(u64, u64);

impl Follower {
    /// Goes on from where the last one with this ledger and this sink ended. A run that never ends, as those of a
    /// proxy do not, is at rest once it has been `idle` for so long.
    pub fn new(exporter: Exporter, idle: Duration) -> Self {
        let place = PathBuf::from(format!("exported {} {}", exporter.ledger, exporter.sink.place));
        let marks = exporter.ledger.kept_bytes(&place).and_then(|kept| serde_json::from_slice(&kept).ok());
        Self { exporter, idle, place, marks: marks.unwrap_or_default() }
    }

    /// Exports what is new of the `wanted` runs that are at rest. Returns what it had to pass over. After an error,
    /// the next round tries again.
    pub fn catch_up(&mut self, now: Moment, wanted: impl Fn(&Summary) -> bool) -> Result<Vec<Error>, Error> {
        let listing = self.exporter.ledger.runs();
        if listing.errors.is_empty() {
            let kept: HashSet<_> = listing.runs.iter().map(|run| &run.start.id).collect();
            self.marks.retain(|id, _| kept.contains(id));
        }
        let mut skipped: Vec<_> = listing.errors.into_iter().map(Error::from).collect();
        let is_news = |run: &&Summary| self.marks.get(&run.start.id).is_none_or(|mark| mark.0 != standing(run));
        // A run has lasted at least as long as the time that it is charged.
        let may_rest = |run: &&Summary| self.rests(run, now.since(run.start.at).saturating_sub(run.spent.time));
        let due: Vec<_> =
            listing.runs.iter().rev().filter(|run| wanted(run)).filter(is_news).filter(may_rest).collect();
        for runs in due.chunks(RUNS_AT_A_TIME) {
            self.export(runs, now, &mut skipped)?;
        }
        Ok(skipped)
    }

    fn export(&mut self, runs: &[&Summary], now: Moment, skipped: &mut Vec<Error>) -> Result<(), Error> {
        let mut marks = Vec::new();
        for run in runs {
            let id = &run.start.id;
            match Trace::read(&self.exporter.ledger, id, self.exporter.has_content) {
                Ok(trace) if self.rests(run, now.since(trace.end)) => {
                    marks.push((id.clone(), Mark(standing(run), trace.entries)));
                    let sent = self.marks.get(id).map_or(0, |mark| mark.1);
                    despite_rejection(self.exporter.add_spans(trace.spans(sent)), skipped)?;
                }
                Ok(_) => {}
                Err(error) => skipped.push(error.into()),
            }
        }
        despite_rejection(self.exporter.flush().map(drop), skipped)?;
        if !marks.is_empty() {
            self.marks.extend(marks);
            self.exporter.ledger.keep(&self.place, &json!(self.marks).to_string())?;
        }
        Ok(())
    }

    fn rests(&self, run: &Summary, silence: Duration) -> bool {
        run.status != Status::Open || silence >= self.idle
    }
}

/// OTLP forbids sending again what a collector has rejected.
fn despite_rejection(sent: Result<(), Error>, skipped: &mut Vec<Error>) -> Result<(), Error> {
    match sent {
        Err(error @ Error::Rejected(..)) => skipped.push(error),
        other => other?,
    }
    Ok(())
}

fn standing(run: &Summary) -> u64 {
    xxh3_64(json!([run.start.at, run.spent, run.status]).to_string().as_bytes())
}
