//! A search gives what the records hold, whatever has become of them or of the index.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::thread;
#[cfg(unix)]
use std::time::{Duration, SystemTime};

use checkrein_core::{Moment, Start};
use checkrein_ledger::{Ledger, Search};
use tempfile::TempDir;

/// More than the newest runs, whose sessions are always looked into.
const RUNS: u64 = 120;

/// Begins a run, and returns its record. Runs are known by their times here, and named by their sessions.
fn begin(home: &Path, key: &str, at: u64) -> PathBuf {
    let ledger = Ledger::at(home);
    let mut session = ledger.session(key);
    session.begin(Start { at: Moment(at), name: Some(key.to_owned()), ..crate::start("count") });
    let id = session.run().unwrap().start().id.clone();
    assert!(session.commit().is_empty());
    home.join("sessions").join(id.replace('-', "/")).with_extension("jsonl")
}

fn newest(home: &Path, name: Option<&str>, most: usize) -> Vec<u64> {
    let listing = Ledger::at(home).search(Search::of(|run| name.is_none() || run.name.as_deref() == name), most);
    assert!(listing.errors.is_empty(), "{:?}", listing.errors);
    listing.runs.iter().map(|run| run.start.at.0).collect()
}

/// An indexed ledger whose sessions `0`, `1`, … have been there for a while, and their records.
fn indexed() -> (TempDir, Vec<PathBuf>) {
    let home = TempDir::new().unwrap();
    let records = (0..RUNS).map(|at| begin(home.path(), &at.to_string(), at)).collect();
    #[cfg(unix)]
    File::open(home.path().join("sessions")).unwrap().set_modified(SystemTime::now() - Duration::from_mins(1)).unwrap();
    assert_eq!(newest(home.path(), None, 2), [RUNS - 1, RUNS - 2]);
    assert_eq!(fs::read_dir(home.path().join("begun")).unwrap().count(), 0);
    (home, records)
}

fn folder(record: &Path) -> &Path {
    record.parent().unwrap()
}

#[test]
fn only_the_records_that_may_be_wanted_are_read() {
    let (home, records) = indexed();
    fs::write(&records[3], "{\"format\":99}\n").unwrap();
    assert_eq!(newest(home.path(), Some("4"), 9), [4]);
    assert_eq!(newest(home.path(), None, 1), [RUNS - 1]);
    assert_eq!(Ledger::at(home.path()).runs().errors.len(), 1);
}

#[test]
fn a_run_is_found_though_its_writer_was_killed_or_overtaken_by_readers() {
    let (home, _) = indexed();
    let record = begin(home.path(), "0", 500);
    let whole = fs::read(&record).unwrap();
    // Enough for the next reader to clear the marks.
    (0..RUNS).for_each(|_| drop(begin(home.path(), "1", 1)));
    fs::remove_file(&record).unwrap();
    assert_eq!(newest(home.path(), Some("0"), 9), [0]);
    fs::write(&record, &whole[..20]).unwrap();
    assert_eq!(newest(home.path(), Some("0"), 9), [0]);
    fs::write(&record, whole).unwrap();
    assert_eq!(newest(home.path(), Some("0"), 9), [500, 0]);
}

#[test]
fn each_racing_writer_finds_its_own_run_at_once() {
    let (home, _) = indexed();
    thread::scope(|scope| {
        for key in ["0", "1", "2", "3"] {
            let home = home.path();
            scope.spawn(move || {
                for nth in 1..40 {
                    // Too old to be among the newest, so only its mark tells of it.
                    begin(home, key, 5);
                    assert_eq!(newest(home, Some(key), 99).len(), nth + 1);
                }
            });
        }
    });
}

#[test]
fn records_that_are_removed_or_replaced_are_not_listed_as_they_were() {
    let (home, records) = indexed();
    fs::remove_file(&records[10]).unwrap();
    assert_eq!(newest(home.path(), Some("10"), 9), [0; 0]);
    fs::remove_dir_all(folder(&records[119])).unwrap();
    assert_eq!(newest(home.path(), None, 2), [118, 117]);
    // Its id is used again.
    fs::remove_dir_all(folder(&records[2])).unwrap();
    assert_eq!(begin(home.path(), "2", 300), records[2]);
    assert_eq!(newest(home.path(), None, 2), [300, 118]);
    fs::copy(&records[5], &records[2]).unwrap();
    assert_eq!(newest(home.path(), None, 2), [118, 117]);
}

#[test]
fn records_that_came_with_no_mark_are_found() {
    let ((home, records), elsewhere) = (indexed(), TempDir::new().unwrap());
    let session = folder(&begin(elsewhere.path(), "copied", 200)).to_owned();
    fs::rename(&session, home.path().join("sessions").join(session.file_name().unwrap())).unwrap();
    fs::copy(begin(elsewhere.path(), "110", 201), folder(&records[110]).join("2.jsonl")).unwrap();
    assert_eq!(newest(home.path(), None, 3), [201, 200, 119]);
    fs::copy(begin(elsewhere.path(), "0", 202), folder(&records[0]).join("2.jsonl")).unwrap();
    assert_eq!(Ledger::at(home.path()).runs().runs[0].start.at, Moment(202));
    assert_eq!(newest(home.path(), None, 1), [202]);
}

#[test]
fn an_index_that_is_damaged_missing_or_locked_changes_no_answer() {
    let (home, _) = indexed();
    let (path, all) = (home.path().join("index"), Vec::from_iter((0..RUNS).rev()));
    let whole = fs::read(&path).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [&flipped, &whole[..whole.len() / 2], &[]] {
        fs::write(&path, damaged).unwrap();
        assert_eq!(newest(home.path(), None, 999), all);
        assert_ne!(fs::read(&path).unwrap(), damaged);
    }
    fs::remove_file(&path).unwrap();
    assert_eq!(newest(home.path(), None, 999), all);
    let held = File::open(&path).unwrap();
    held.lock().unwrap();
    begin(home.path(), "0", 500);
    assert_eq!(newest(home.path(), None, 1), [500]);
}
