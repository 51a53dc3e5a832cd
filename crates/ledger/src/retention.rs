//! Keeps the ledger's size bounded.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use crate::Ledger;
use crate::folder::{self, Folder, SESSIONS, children};

const KEEP_FOR: Duration = Duration::from_hours(90 * 24);
const KEEP_BYTES: u64 = 1 << 30;
/// How often the ledger is tidied, and for how long after its last step a record counts as in use.
const EVERY: Duration = Duration::from_hours(1);

impl Ledger {
    /// Tidies, unless that was done within the hour.
    pub(crate) fn tidy_now_and_then(&self) {
        let marker = self.home.join("tidied");
        let age = fs::metadata(&marker).and_then(|found| found.modified()).map(|then| then.elapsed());
        if matches!(age, Ok(Ok(age)) if age < EVERY) {
            return;
        }
        let now = SystemTime::now();
        if folder::create(&marker, File::options().write(true)).is_ok_and(|marker| marker.set_modified(now).is_ok()) {
            self.tidy(now, KEEP_FOR, KEEP_BYTES);
        }
    }

    /// Removes the records that are older than `keep_for`, then the oldest until the rest fit in `keep_bytes`.
    fn tidy(&self, now: SystemTime, keep_for: Duration, keep_bytes: u64) {
        let mut files: Vec<(Duration, u64, PathBuf)> = children(&self.home.join(SESSIONS))
            .flat_map(|session| children(&session))
            .filter_map(|path| {
                let found = fs::metadata(&path).ok()?;
                Some((now.duration_since(found.modified().ok()?).unwrap_or_default(), found.len(), path))
            })
            .collect();
        files.sort();
        let mut total = 0;
        for (age, bytes, path) in files {
            total += bytes;
            if age > keep_for || (total > keep_bytes && age > EVERY) {
                let _ = fs::remove_file(&path);
                if let Some(session) = path.parent().filter(|session| Folder(session.into()).runs().next().is_none()) {
                    let _ = fs::remove_dir_all(session);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use checkrein_core::Start;

    use super::*;

    #[test]
    fn the_old_and_then_the_oldest_go_but_never_a_run_in_use() {
        let home = tempfile::tempdir().unwrap();
        let (ledger, now) = (Ledger::at(home.path()), SystemTime::now());
        for (task, hours) in [("ancient", 3000), ("old", 48), ("recent", 24), ("in use", 0)] {
            let mut session = ledger.session(task);
            session.begin(Start { task: task.into(), ..Start::default() });
            assert!(session.commit().is_empty());
            for file in children(&home.path().join(SESSIONS).join(folder::name_for(task.as_bytes()))) {
                File::open(file).unwrap().set_modified(now - Duration::from_hours(hours)).unwrap();
            }
        }
        let tasks_left = |keep_bytes| {
            ledger.tidy(now, KEEP_FOR, keep_bytes);
            let mut tasks: Vec<_> = ledger.runs().runs.iter().map(|run| run.start.task.to_string()).collect();
            tasks.sort();
            tasks
        };
        assert_eq!(tasks_left(KEEP_BYTES), ["in use", "old", "recent"]);
        let sizes = children(&home.path().join(SESSIONS)).flat_map(|session| children(&session));
        let total: u64 = sizes.map(|file| file.metadata().unwrap().len()).sum();
        assert_eq!(tasks_left(total * 3 / 4), ["in use", "recent"]);
        assert_eq!(tasks_left(0), ["in use"]);
        assert_eq!(children(&home.path().join(SESSIONS)).count(), 1);
    }
}
