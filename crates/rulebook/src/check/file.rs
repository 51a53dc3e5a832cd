//! `rule_report.json`: the file that a gate reads.

use std::path::Path;
use std::{fs, io};

use checkrein_policy::Draft;
use checkrein_session::Project;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Error, Subject, inert};

const REPORT_FILE: &str = "rule_report.json";
/// The files that mark a project in the layout of the agent-rules lesson.
const LESSON: [&str; 5] =
    ["rule_checker.py", "agent_state.json", "task_board.json", "scope_contract.json", "docs/scope_contract.json"];

/// Where a gate looks for a report that nobody asked for: in the lesson's layout, for its trace, or if one is there.
pub fn expected_report(cwd: &Path, subject: Subject) -> Option<&'static Path> {
    let is_lesson = |folder: &Path| LESSON.iter().any(|file| folder.join(file).is_file());
    let is_expected = matches!(subject, Subject::Trace(..))
        || cwd.join(REPORT_FILE).symlink_metadata().is_ok()
        || is_lesson(cwd)
        || is_lesson(&Project::find(cwd).root);
    is_expected.then_some(Path::new(REPORT_FILE))
}

/// Makes an earlier report at `path` say that scoring failed, so that no gate takes it for this one.
pub fn retract(path: &Path, error: &Error) -> Result<(), Error> {
    let earlier = path.is_file().then(|| serde_json::from_slice::<Vec<Value>>(&fs::read(path).ok()?).ok()).flatten();
    if earlier.as_ref().and_then(|rows| rows.first()?.get("slug")).is_none() {
        return Ok(());
    }
    let row = json!({
        "slug": "checkrein/error", "category": "startup", "passed": false, "status": "not_judged", "blocks": true,
        "why": inert(&error.to_string()),
    });
    save_json(path, &[row])
}

/// Writes `value` to `path` all at once, making its folder if need be.
pub fn save_json(path: &Path, value: &impl Serialize) -> Result<(), Error> {
    let write = || -> io::Result<()> {
        let text = serde_json::to_string_pretty(value)? + "\n";
        // A device or a pipe is written to, never replaced.
        if path.parent() == Some(Path::new("/dev")) || (path.exists() && !path.is_file()) {
            return fs::write(path, text);
        }
        // A change that is scored may have put a link here, so none is followed.
        Draft::of(path, text)?.commit()
    };
    write().map_err(|error| format!("cannot be written: {error}")).map_err(Error::at(path))
}
