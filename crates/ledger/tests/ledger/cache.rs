//! Sessions that a process keeps open on disk.

use std::fs;
use std::path::{Path, PathBuf};

use checkrein_core::{Call, Event, Happening, MAIN, Moment, Policy, Verdict};
use checkrein_ledger::Ledger;

use crate::{POLICY, call, start, step, steps};

/// A ledger whose snapshot is behind its record.
fn five_steps_in(home: &Path) -> (Ledger, PathBuf) {
    let ledger = Ledger::at(home);
    (0..5).for_each(|_| drop(step(&ledger, "chat")));
    (ledger, fs::read_dir(home.join("sessions")).unwrap().next().unwrap().unwrap().path())
}

#[test]
fn the_snapshot_is_saved_now_and_then_and_at_the_end() {
    let home = tempfile::tempdir().unwrap();
    let (ledger, folder) = five_steps_in(home.path());
    let state = || fs::read(folder.join("state")).unwrap();
    let saves = (0..90).filter(|_| (state(), step(&ledger, "chat")).0 != state());
    assert_eq!(saves.count(), 2);
    let before = state();
    drop(ledger);
    assert_ne!(before, state());
}

fn step_by(ledger: &Ledger, policy: Policy) -> Verdict {
    let mut session = ledger.session("chat");
    let event = Event { at: Moment(1), agent: MAIN.to_owned(), what: Happening::Call(Call::default()) };
    let verdict = session.decide(&policy.into(), event);
    assert!(session.commit().is_empty());
    verdict
}

#[test]
fn a_policy_that_is_read_again_needs_no_snapshot_and_a_newcomer_has_the_same_state() {
    let home = tempfile::tempdir().unwrap();
    let (ledger, folder) = five_steps_in(home.path());
    let state = fs::read(folder.join("state")).unwrap();
    (0..3).for_each(|_| drop(step_by(&ledger, Policy::clone(&POLICY))));
    assert_eq!(fs::read(folder.join("state")).unwrap(), state);
    let run = |ledger: &Ledger| ledger.session("chat").run().cloned().unwrap();
    assert_eq!(run(&ledger), run(&Ledger::at(home.path())));
}

#[test]
fn a_line_that_another_policy_decided_keeps_its_verdict() {
    let home = tempfile::tempdir().unwrap();
    let (ledger, folder) = five_steps_in(home.path());
    let (state, mut strict) = (fs::read(folder.join("state")).unwrap(), Policy::default());
    strict.budget.steps = 5;
    assert!(matches!(step_by(&ledger, strict), Verdict::Stop(_)));
    assert_ne!(fs::read(folder.join("state")).unwrap(), state);
    // As if the process had been killed before its snapshot.
    fs::write(folder.join("state"), state).unwrap();
    assert!(matches!(step(&Ledger::at(home.path()), "chat"), Verdict::Stop(_)));
}

#[test]
fn a_run_that_another_process_began_is_noticed() {
    let home = tempfile::tempdir().unwrap();
    let ((ledger, _), other) = (five_steps_in(home.path()), Ledger::at(home.path()));
    let mut session = other.session("chat");
    session.begin(start("next"));
    assert!(session.commit().is_empty());
    assert_eq!(steps(&ledger, "chat"), 0);
}

#[test]
fn what_a_killed_process_left_is_noticed() {
    let home = tempfile::tempdir().unwrap();
    let (ledger, folder) = five_steps_in(home.path());
    let state = fs::read(folder.join("state")).unwrap();
    let _ = step(&Ledger::at(home.path()), "chat");
    fs::write(folder.join("state"), state).unwrap();
    assert_eq!(steps(&ledger, "chat"), 6);
}

#[test]
fn a_removed_ledger_is_made_again() {
    let home = tempfile::tempdir().unwrap();
    let (ledger, folder) = five_steps_in(home.path());
    fs::remove_dir_all(folder).unwrap();
    let _ = step(&ledger, "chat");
    assert_eq!(ledger.runs().runs.len(), 1);
}

#[test]
fn an_update_that_is_dropped_never_happened() {
    let home = tempfile::tempdir().unwrap();
    let (ledger, _) = five_steps_in(home.path());
    let _ = call(&mut ledger.session("chat"));
    assert_eq!(steps(&ledger, "chat"), 5);
}

#[cfg(target_os = "linux")]
#[test]
fn few_files_stay_open_and_no_count_is_lost() {
    let home = tempfile::tempdir().unwrap();
    let ledger = Ledger::at(home.path());
    (0..2400).for_each(|n| drop(step(&ledger, &(n / 4).to_string())));
    let open = fs::read_dir("/proc/self/fd").unwrap().filter_map(|file| fs::read_link(file.ok()?.path()).ok());
    assert!((1..=512).contains(&open.filter(|path| path.starts_with(home.path())).count()));
    assert!((0..600).all(|n| steps(&ledger, &n.to_string()) == 4));
}
