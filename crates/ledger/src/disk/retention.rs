//! Keeps the ledger's size bounded.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, SystemTime};

use super::Disk;
use super::folder::{self, ACCOUNTS, Folder, LATEST, SESSIONS, children};
use super::index::{self, INDEX, Index, Look};
use crate::Ledger;
use crate::store::{KEEP_BYTES, KEEP_FOR, TIDY_EVERY};

impl Ledger {
    /// Waits this long at `most` for old records to be removed. For a process that is about to end.
    pub fn finish_tidying(&self, most: Duration) {
        let tidying = self.local.tidying.lock().take();
        let _ = tidying.map(|tidying| tidying.recv_timeout(most));
    }
}

impl Disk {
    /// Begins to tidy in the background, unless that was done within the hour.
    pub(super) fn tidy_now_and_then(&self) {
        let marker = self.home.join("tidied");
        let (now, last) = (SystemTime::now(), fs::metadata(&marker).and_then(|found| found.modified()).ok());
        if last.is_some_and(|last| now.duration_since(last).is_ok_and(|age| age < TIDY_EVERY)) {
            return;
        }
        let is_marked =
            folder::create(&marker, File::options().write(true)).is_ok_and(|it| it.set_modified(now).is_ok());
        // Ages are as of the last tidy, so a clock that has just leapt ahead removes nothing.
        if let Some(as_of) = last.filter(|_| is_marked).map(|last| last.min(now)) {
            let (home, (under_way, ended)) = (self.home.clone(), mpsc::channel());
            let _ = thread::Builder::new().spawn(move || {
                tidy(&home, as_of, KEEP_FOR, KEEP_BYTES);
                drop(under_way);
            });
            *self.tidying.lock() = Some(ended);
        }
    }
}

/// Removes the records that are older than `keep_for`, then the oldest until the rest fit in `keep_bytes`.
fn tidy(home: &Path, now: SystemTime, keep_for: Duration, keep_bytes: u64) {
    let measure = |path: &Path| {
        let found = fs::metadata(path).ok()?;
        Some((now.duration_since(found.modified().ok()?).unwrap_or_default(), found.len()))
    };
    let mut records = Vec::new();
    for session in children(&home.join(SESSIONS)).map(Folder) {
        // A state file is a lock, so it goes only with its session's last record, and counts as part of that.
        let (idle, state) = measure(&session.state()).unwrap_or_default();
        let last = session.runs().max();
        if last.is_none() && idle > TIDY_EVERY {
            let _ = fs::remove_dir_all(&session.0);
        }
        records.extend(session.runs().filter_map(|number| {
            let path = session.record(number);
            let (age, bytes) = measure(&path)?;
            // At once, so that a tidy which is cut short has still made headway.
            if age > keep_for {
                remove(&path);
                return None;
            }
            Some((age, if Some(number) == last { bytes + state } else { bytes }, path))
        }));
    }
    records.sort();
    let mut total = 0;
    for (age, bytes, path) in records {
        total += bytes;
        if total > keep_bytes && age > TIDY_EVERY {
            remove(&path);
        }
    }
    let is_old = |path: &PathBuf| measure(path).is_some_and(|(age, _)| age > keep_for);
    children(&home.join(LATEST)).filter(is_old).for_each(|pointer| drop(fs::remove_file(pointer)));
    children(&home.join(ACCOUNTS)).filter(is_old).for_each(|account| drop(fs::remove_file(account)));
    let unused = index::marks(home).filter(|run| !Folder::of(home, run.session).record(run.number).exists());
    unused.map(|run| index::mark_of(home, run)).filter(is_old).for_each(|mark| drop(fs::remove_file(mark)));
    if home.join(INDEX).exists() {
        Index::of(home, Look::AtAll, &mut Vec::new());
    }
}

/// Removes a record, and its session with the last.
fn remove(record: &Path) {
    let _ = fs::remove_file(record);
    if let Some(session) = record.parent().filter(|session| Folder(session.into()).runs().next().is_none()) {
        let _ = fs::remove_dir_all(session);
    }
}

#[cfg(test)]
mod tests {
    use checkrein_core::Start;

    use super::*;
    use crate::id::Name;

    #[test]
    fn the_old_and_then_the_oldest_go_but_never_a_run_in_use() {
        let home = tempfile::tempdir().unwrap();
        let (ledger, now) = (Ledger::at(home.path()), SystemTime::now());
        for (task, hours) in [("ancient", 3000), ("old", 48), ("recent", 24), ("in use", 0)] {
            let mut session = ledger.session(task);
            session.begin(Start { task: task.into(), ..Start::default() });
            assert!(session.commit().is_empty());
            for file in children(&home.path().join(SESSIONS).join(Name::of(task).to_string())) {
                File::open(file).unwrap().set_modified(now - Duration::from_hours(hours)).unwrap();
            }
        }
        let tasks_left = |keep_bytes| {
            tidy(home.path(), now, KEEP_FOR, keep_bytes);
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

    #[test]
    fn a_clock_that_has_just_leapt_ahead_removes_nothing() {
        let home = tempfile::tempdir().unwrap();
        let (ledger, a_year_ago) = (Ledger::at(home.path()), SystemTime::now() - Duration::from_hours(365 * 24));
        let runs_after = |task: &str| {
            let mut session = ledger.session(task);
            session.begin(Start::default());
            assert!(session.commit().is_empty());
            ledger.finish_tidying(Duration::MAX);
            ledger.runs().runs.len()
        };
        let date = |file: PathBuf, then| File::open(file).unwrap().set_modified(then).unwrap();
        assert_eq!(runs_after("before the leap"), 1);
        let files = children(&home.path().join(SESSIONS)).flat_map(|session| children(&session));
        files.chain([home.path().join("tidied")]).for_each(|file| date(file, a_year_ago));
        assert_eq!(runs_after("after it"), 2);
        date(home.path().join("tidied"), SystemTime::now() - 2 * TIDY_EVERY);
        assert_eq!(runs_after("when the year has proved real"), 2);
    }
}
