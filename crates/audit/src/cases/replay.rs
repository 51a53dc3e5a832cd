//! Holds cases against a policy, to show that it still stops them.

use std::path::Path;

use checkrein_core::{Mode, Policy};
use serde::Serialize;

use super::Case;
use crate::input::Input;
use crate::replay::replay_events;

/// Why a file of cases cannot be replayed.
#[derive(Debug, thiserror::Error)]
#[error("cannot replay {path}: {why}; `checkrein cases export --out FILE` writes a file of cases")]
pub struct BadFile {
    path: String,
    why: String,
}

/// What a policy does with a case.
#[derive(Debug, Serialize)]
pub struct Replayed {
    /// The case's id.
    pub id: String,
    /// How that compares with the time of the export.
    pub standing: Standing,
    /// The step at which it was stopped then.
    pub was_stopped_at: Option<u64>,
    /// The step at which it is stopped now.
    pub stopped_at: Option<u64>,
}

/// How a policy compares with the one that a case was exported under.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// It stops the run as early, or earlier.
    Stopped,
    /// It stops the run later.
    Later,
    /// It does not stop the run within the steps that the case holds.
    Missed,
    /// Neither stops the run: a limit of its own ended it.
    NeverStopped,
}

impl Replayed {
    /// Whether the policy has become looser on this case.
    pub fn has_regressed(&self) -> bool {
        matches!(self.standing, Standing::Later | Standing::Missed)
    }
}

/// Replays every case in a file. A line that is no case is an error, since it would go unchecked.
pub fn replay(path: &Path, policy: &Policy) -> Result<Vec<Replayed>, BadFile> {
    let bad = |why: String| BadFile { path: path.display().to_string(), why };
    let mut input = Input::open(path).map_err(|error| bad(error.to_string()))?;
    let mut replayed = Vec::new();
    let read = input.each_line(|line| serde_json::from_slice(line).map(|case| replayed.push(hold(case, policy))));
    match read.err().map(|error| error.to_string()).or(input.damage()) {
        Some(why) => Err(bad(why)),
        None if replayed.is_empty() => Err(bad("it holds no cases".to_owned())),
        None => Ok(replayed),
    }
}

fn hold(Case { id, metadata, .. }: Case, policy: &Policy) -> Replayed {
    let run = replay_events(policy, metadata.start, metadata.events);
    let stuck_at = run.stuck_at.filter(|_| policy.stuck.mode == Mode::Enforce);
    let stopped_at = stuck_at.into_iter().chain(run.over_budget.map(|overrun| overrun.step)).min();
    let standing = match (metadata.stopped_at, stopped_at) {
        (Some(then), Some(now)) if now > then => Standing::Later,
        (_, Some(_)) => Standing::Stopped,
        (Some(_), None) => Standing::Missed,
        (None, None) => Standing::NeverStopped,
    };
    Replayed { id, standing, was_stopped_at: metadata.stopped_at, stopped_at }
}
