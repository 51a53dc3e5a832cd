//! Deliveries that failed after their sender had moved on. They wait in the ledger's folder for someone to tell.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use checkrein_core::{one_line, redacted};
use checkrein_ledger::Ledger;

use crate::Fault;

const UNTOLD: &str = "notices.failed";
const TOLD: &str = "notices.failed.told";
const MOST_TOLD: usize = 4;

/// The file that couriers add their failures to.
pub(super) fn file(ledger: &Ledger) -> PathBuf {
    let path = ledger.home().join(UNTOLD);
    std::path::absolute(&path).unwrap_or(path)
}

/// The failures that nobody has been told of. Of several who ask at once, one gets them.
pub fn take_failures(ledger: &Ledger) -> Vec<Fault> {
    let (untold, told) = (ledger.home().join(UNTOLD), || ledger.home().join(TOLD));
    let is_taken = untold.exists() && fs::rename(untold, told()).is_ok();
    if is_taken { read(&told()).into_iter().map(lost).collect() } else { Vec::new() }
}

/// The last failure, told or not, and how long ago it was.
pub fn last_failure(ledger: &Ledger) -> Option<(String, Duration)> {
    [UNTOLD, TOLD].into_iter().map(|name| ledger.home().join(name)).find_map(|path| {
        let age = path.metadata().and_then(|about| about.modified()).ok()?.elapsed().unwrap_or_default();
        Some((read(&path).into_iter().next()?, age))
    })
}

/// What the person is told of a notice that was lost for this reason.
pub(super) fn lost(why: String) -> Fault {
    Fault::Notice(format!("a notice was NOT delivered, as {why}. `checkrein notify` sends a trial one."))
}

/// The latest failures that differ, the last first.
fn read(path: &Path) -> Vec<String> {
    let mut found = Vec::new();
    for line in String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).lines().rev() {
        let line = one_line(&redacted(line), 400);
        if !line.is_empty() && !found.contains(&line) && found.len() < MOST_TOLD {
            found.push(line);
        }
    }
    found
}
