//! One run on the page.

use std::path::Path;

use checkrein_core::one_line;

use super::chart::Percent;
use super::spending::Spending;
use super::timeline::{self, Row};
use crate::words::spending;
use crate::{Ending, Run};

pub(super) struct Card<'a> {
    pub run: &'a Run,
    pub title: String,
    pub origin: String,
    pub file: String,
    pub spent: String,
    pub wasted: Option<String>,
    /// Its steps, against those of the longest run in its list.
    pub length: Percent,
    /// Likewise, those up to the stop.
    pub until_stop: Percent,
    pub spending: Option<Spending>,
    pub rows: Vec<Row<'a>>,
}

impl<'a> Card<'a> {
    pub fn list(runs: &[&'a Run]) -> Vec<Self> {
        let longest = runs.iter().map(|run| run.spent.steps).max().unwrap_or(0);
        runs.iter().map(|run| Self::of(run, longest)).collect()
    }

    fn of(run: &'a Run, longest: u64) -> Self {
        let ending = run.outcome.map(|ending| match ending {
            Ending::Solved => "solved",
            Ending::Failed => "failed",
            Ending::Finished => "finished",
            Ending::Limit => "ended at a limit",
            Ending::Interrupted => "interrupted",
        });
        let day = run.started.map(|at| crate::period::day(at).to_string());
        let origin = [Some(run.host.clone()), day, ending.map(str::to_owned), Some(one_line(&run.id, 120))];
        let task = one_line(&run.task, 200);
        Self {
            run,
            title: if task.is_empty() { "No task was recorded".to_owned() } else { task },
            origin: origin.into_iter().flatten().collect::<Vec<_>>().join(" · "),
            file: file_name(&run.source),
            spent: spending(&run.spent),
            wasted: run.stuck_at.map(|_| format!("{} after the stop", spending(&run.after_stop))),
            length: Percent::of(run.spent.steps, longest),
            until_stop: Percent::of(run.stuck_at.unwrap_or(run.spent.steps), longest),
            spending: Spending::of(run),
            rows: timeline::rows(run),
        }
    }
}

/// A file's name without its folders, since the page is passed around.
pub(super) fn file_name(path: &str) -> String {
    one_line(&Path::new(path).file_name().unwrap_or_default().to_string_lossy(), 120)
}
