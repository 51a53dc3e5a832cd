//! Replays many files at once, and gathers what they hold.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use checkrein::Policy;
use checkrein::engine::{Excerpt, one_line};
use serde::Serialize;

use crate::error::Unreadable;
use crate::formats::FORMATS;
use crate::input::Input;
use crate::mute::Answers;
use crate::replay::{Sink, Terms};
use crate::{Keep, MuteTool, Run, Sources};

/// More threads than this only take more memory.
const MOST_THREADS: usize = 8;

/// What some recorded runs come to.
#[derive(Debug, Default, Serialize)]
pub struct Audit {
    /// The runs, in the order of their files.
    pub runs: Vec<Run>,
    /// The tools whose answers never say what changed.
    pub mute_tools: Vec<MuteTool>,
    /// The models with no known price, for which a high one was assumed.
    pub unpriced_models: BTreeSet<String>,
    /// How many files were read.
    pub files: usize,
    /// The files that were not.
    pub skipped: Vec<Fault>,
    /// The files that were read but for some lines.
    pub damaged: Vec<Fault>,
}

/// What is wrong with a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Fault {
    /// The file.
    pub path: String,
    /// What is wrong.
    pub why: String,
}

impl Fault {
    pub(crate) fn new(path: &Path, why: impl Display) -> Self {
        // A parser's complaint may quote the file.
        Self { path: path.to_string_lossy().into_owned(), why: one_line(&Excerpt::from(&*why.to_string()), 300) }
    }
}

impl Audit {
    /// Replays every run in `sources` under `policy`. `progress` is told the size of each file that is done.
    pub fn of(sources: &Sources, policy: &Policy, keep: Keep, progress: impl Fn(u64) + Sync) -> Self {
        let terms = Terms::new(policy, keep);
        let readings = in_parallel(&sources.files, |file| {
            let reading = read(&file.path, &terms);
            progress(file.bytes);
            reading
        });
        let (mut audit, mut answers) =
            (Self { skipped: sources.faults.clone(), ..Self::default() }, Answers::default());
        for (file, reading) in sources.files.iter().zip(readings) {
            match reading {
                Ok((sink, damage)) => {
                    audit.files += 1;
                    audit.runs.extend(sink.runs);
                    audit.unpriced_models.extend(sink.unpriced);
                    audit.damaged.extend(damage.map(|why| Fault::new(&file.path, why)));
                    answers.merge(sink.answers);
                }
                Err(why) => audit.skipped.push(Fault::new(&file.path, why)),
            }
        }
        Self { mute_tools: answers.mute(), ..audit }
    }

    /// Whether any run is stuck or repeats a side effect.
    pub fn has_findings(&self) -> bool {
        self.runs.iter().any(|run| run.stuck_at.is_some() || run.repeated_effects > 0)
    }
}

/// The runs of one file, and the lines of it that could not be read.
fn read<'t>(path: &Path, terms: &'t Terms) -> Result<(Sink<'t>, Option<String>), Unreadable> {
    let mut input = Input::open(path)?;
    let head = String::from_utf8_lossy(input.head());
    let Some(format) = FORMATS.iter().find(|format| format.recognises(head.trim_start())) else {
        let why = if head.trim().is_empty() { "it is empty" } else { "it is in no format that checkrein reads" };
        return Err(Unreadable::Content(why.to_owned()));
    };
    let mut sink = Sink::new(terms, path, format.name());
    format.read(&mut input, &mut sink)?;
    match input.damage() {
        Some(damage) if sink.runs.is_empty() => Err(Unreadable::Content(damage)),
        damage => Ok((sink, damage)),
    }
}

/// `work` on each item, in the items' order.
fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take = || {
        let at = next.fetch_add(1, Ordering::Relaxed);
        Some((at, work(items.get(at)?)))
    };
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let mut results: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> =
            (0..threads).map(|_| scope.spawn(|| std::iter::from_fn(take).collect::<Vec<_>>())).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    results.sort_by_key(|&(at, _)| at);
    results.into_iter().map(|(_, result)| result).collect()
}
