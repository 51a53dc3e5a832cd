//! The folder that Harbor keeps for one trial, which has the grade of the trajectory in it.

use std::path::Path;

use serde_json::Value;

use crate::Ending;
use crate::formats::json::{name, number};

const AGENT: &str = "agent";
const RESULT: &str = "result.json";

/// What Harbor recorded of a trajectory.
#[derive(Default)]
pub(super) struct Trial {
    pub name: Option<String>,
    pub grade: Option<Ending>,
    pub timed_out: bool,
}

impl Trial {
    pub fn of(trajectory: &Path) -> Option<Self> {
        let trajectory = std::path::absolute(trajectory).ok()?;
        let folder = trajectory.parent().filter(|folder| folder.ends_with(AGENT))?;
        let result: Value = serde_json::from_slice(&std::fs::read(folder.with_file_name(RESULT)).ok()?).ok()?;
        let reward = result.pointer("/verifier_result/rewards/reward").and_then(number);
        Some(Self {
            name: result.get("trial_name").and_then(name),
            grade: reward.map(|reward| if reward >= 1.0 { Ending::Solved } else { Ending::Failed }),
            timed_out: result.pointer("/exception_info/exception_type").is_some_and(|kind| kind == "AgentTimeoutError"),
        })
    }
}

/// Whether this is another file or folder of a trial's: a report, or the host's own log of the same run.
pub(crate) fn is_beside_a_trajectory(path: &Path) -> bool {
    let is_trial =
        |folder: &Path| folder.join(AGENT).join("trajectory.json").is_file() && folder.join(RESULT).is_file();
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return false };
    if folder.ends_with(AGENT) {
        !name.to_string_lossy().starts_with("trajectory") && folder.parent().is_some_and(is_trial)
    } else {
        name != AGENT && is_trial(folder)
    }
}
