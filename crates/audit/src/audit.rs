//! Replays many files at once, and gathers what they hold.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::thread;

use checkrein_core::Policy;
use checkrein_core::units::counted;
use rayon::prelude::*;
use serde::Serialize;

use crate::error::{Fault, Unreadable};
use crate::formats::FORMATS;
use crate::input::{Input, text};
use crate::logs::{self, Unclaimed};
use crate::mute::Answers;
use crate::replay::{Sink, Terms};
use crate::sources::Source;
use crate::{Keep, MuteTool, Period, Run, Sources, Summary, copies};

/// More threads than this only take more memory.
const MOST_THREADS: usize = 8;

/// What some recorded runs come to.
#[derive(Debug, Default, Serialize)]
pub struct Audit {
    /// Their figures.
    pub summary: Summary,
    /// The runs, in the order of their files.
    pub runs: Vec<Run>,
    /// The tools whose answers never say what changed.
    pub mute_tools: Vec<MuteTool>,
    /// The models with no known price, for which a high one was assumed.
    pub unpriced_models: BTreeSet<String>,
    /// How many runs are left out since they began outside the period.
    pub outside_period: usize,
    /// How many are left out of a period since they have no date.
    pub undated: usize,
    /// How many files were read.
    pub files: usize,
    /// The files that were not.
    pub skipped: Vec<Fault>,
    /// The files that were read but for some lines.
    pub damaged: Vec<Fault>,
}

impl Audit {
    /// Replays every run in `sources` under `policy`. `progress` is told the size of each file that is done.
    pub fn of(sources: &Sources, policy: &Policy, keep: Keep, progress: impl Fn(u64) + Sync) -> Self {
        let (terms, unclaimed) = (Terms::new(policy, keep), Unclaimed::default());
        let (mut tops, mut subagents) = (Vec::new(), Vec::new());
        for (file, subagent) in sources.files.iter().zip(in_parallel(&sources.files, subagent_in)) {
            match subagent {
                Some(subagent) => {
                    unclaimed.add(file.path.clone(), subagent.clone());
                    subagents.extend((!file.is_spare).then_some((file, subagent)));
                }
                None => tops.extend((!file.is_spare).then_some(file)),
            }
        }
        let read = |file: &Source| read(&file.path, &terms, &unclaimed).map_err(|why| Fault::new(&file.path, why));
        let mut readings = in_parallel(&tops, |file| (read(file), progress(file.bytes)).0);
        // A subagent whose conversation is lost is a run by itself, with its own subagents.
        subagents.sort_by_key(|(_, subagent)| subagent.started);
        for (file, subagent) in subagents {
            readings.extend(unclaimed.has(&file.path, &subagent).then(|| read(file)));
            progress(file.bytes);
        }
        Self { skipped: sources.faults.clone(), ..Self::default() }.with(readings, &sources.period)
    }

    fn with(mut self, mut readings: Vec<Result<Sink, Fault>>, period: &Period) -> Self {
        copies::drop_parts(&mut readings);
        let (mut replayed, mut answers) = (Vec::new(), Answers::default());
        for reading in readings {
            match reading {
                Ok(sink) => {
                    self.files += sink.files;
                    self.damaged.extend(sink.damaged);
                    replayed.extend(sink.runs);
                }
                Err(fault) => self.skipped.push(fault),
            }
        }
        copies::discount(&mut replayed);
        copies::drop_twins(&mut replayed);
        for one in replayed {
            match period.has(one.run.started) {
                Some(true) => {
                    self.runs.push(one.run);
                    self.unpriced_models.extend(one.unpriced);
                    answers.merge(one.answers);
                }
                Some(false) => self.outside_period += 1,
                None => self.undated += 1,
            }
        }
        Self { summary: Summary::of(&self.runs), mute_tools: answers.mute(), ..self }
    }

    /// The runs that the period leaves out, in words.
    pub fn left_out(&self) -> Option<String> {
        let kinds = [(self.outside_period, "from other days"), (self.undated, "with no date")];
        let kinds = kinds.iter().filter(|(count, _)| *count > 0);
        let kinds: Vec<_> = kinds.map(|(count, kind)| format!("{} {kind}", counted(*count, "run"))).collect();
        (!kinds.is_empty()).then(|| kinds.join(" and "))
    }

    /// Whether any run is stuck or repeats a side effect.
    pub fn has_findings(&self) -> bool {
        self.runs.iter().any(|run| run.stuck_at.is_some() || run.repeated_effects > 0)
    }
}

/// The subagent whose transcript this is. A pipe has no size, and cannot be read twice.
fn subagent_in(file: &Source) -> Option<checkrein_hosts::log::Subagent> {
    let mut input = (file.bytes > 0).then(|| Input::open(&file.path))?.ok()?;
    logs::recognise(&mut input).ok()??.1.subagent
}

/// The runs of one file.
fn read<'t>(path: &Path, terms: &'t Terms, unclaimed: &Unclaimed) -> Result<Sink<'t>, Unreadable> {
    let mut input = Input::open(path)?;
    input.fill()?;
    let mut sink;
    if let Some((host, transcript)) = logs::recognise(&mut input)? {
        sink = Sink::new(terms, path, host);
        sink.may_hold_copies = true;
        logs::replay(&mut input, transcript, unclaimed, &mut sink)?;
    } else {
        let head = text(input.head());
        let Some(format) = FORMATS.iter().find(|format| (format.recognises)(head.trim_start())) else {
            let why =
                if head.trim().is_empty() { "it is empty" } else { "it is torn, or in no format that checkrein reads" };
            return Err(Unreadable::Content(why.to_owned()));
        };
        sink = Sink::new(terms, path, format.name);
        (format.read)(&mut input, &mut sink)?;
    }
    if let Some(damage) = input.damage().filter(|_| sink.runs.is_empty()) {
        return Err(Unreadable::Content(damage));
    }
    sink.also_read(path, input.damage());
    Ok(sink)
}

/// `work` on each item, in the items' order.
pub(crate) fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let Ok(pool) = rayon::ThreadPoolBuilder::new().num_threads(threads).build() else {
        return items.iter().map(work).collect();
    };
    // The bridge also starts them in order, and the first file to ask for a subagent gets it.
    let numbered = items.iter().enumerate().par_bridge().map(|(at, item)| (at, work(item)));
    pool.install(|| numbered.collect::<BTreeMap<_, _>>()).into_values().collect()
}
