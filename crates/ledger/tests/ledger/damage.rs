//! The ledger under damage.

use std::fs;
use std::path::PathBuf;

use checkrein_core::{Call, Event, Happening, MAIN, Moment, Policy, Reason, Start, Status, Verdict};
use checkrein_ledger::{Error, Ledger};
use tempfile::TempDir;

use crate::words;

struct Scratch {
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "it is kept until the test ends"))]
    folder: TempDir,
    ledger: Ledger,
}

impl Scratch {
    /// A ledger with one run of three steps, out of five.
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let scratch = Self { ledger: Ledger::at(folder.path().join("home")), folder };
        (0..3).for_each(|_| assert_eq!(scratch.step(), (Verdict::Proceed, vec![])));
        scratch
    }

    fn step(&self) -> (Verdict, Vec<String>) {
        let mut policy = Policy::default();
        policy.budget.steps = 5;
        // Each step is a process of its own, as a hook is.
        let ledger = Ledger::at(self.ledger.home());
        let mut session = ledger.session("chat");
        if session.run().is_none() {
            session.begin(Start { host: "test".to_owned(), task: "count".into(), ..Start::default() });
            session.remember("bookmark", "42");
        }
        let event = Event { at: Moment(1), agent: MAIN.to_owned(), what: Happening::Call(Call::default()) };
        (session.decide(&policy.into(), event), words(&session.commit()))
    }

    /// The steps that the next update would begin from, and what it would report.
    fn count(&self) -> (u64, Vec<String>) {
        let ledger = Ledger::at(self.ledger.home());
        let session = ledger.session("chat");
        (session.run().map_or(0, |run| run.spent().steps), words(session.faults()))
    }

    /// Calls `check` with each byte of a file damaged in turn.
    fn flip_each_byte(&self, name: &str, check: impl Fn(usize)) {
        let whole = fs::read(self.file(name)).unwrap();
        for at in 0..whole.len() {
            let mut damaged = whole.clone();
            *damaged.get_mut(at).unwrap() ^= 1;
            fs::write(self.file(name), damaged).unwrap();
            check(whole.len() - at);
        }
        fs::write(self.file(name), whole).unwrap();
    }

    fn file(&self, name: &str) -> PathBuf {
        fs::read_dir(self.ledger.home().join("sessions")).unwrap().next().unwrap().unwrap().path().join(name)
    }

    fn alter(&self, name: &str, change: impl FnOnce(String) -> String) {
        let text = String::from_utf8_lossy(&fs::read(self.file(name)).unwrap()).into_owned();
        fs::write(self.file(name), change(text)).unwrap();
    }

    /// Checks that exactly two more steps proceed, and returns the faults that the first of them reports.
    fn holds_its_limit(&self) -> Vec<String> {
        let (first, faults) = self.step();
        assert_eq!((first, self.step().0), (Verdict::Proceed, Verdict::Proceed));
        assert!(matches!(self.step().0, Verdict::Stop(_)));
        let listing = self.ledger.runs();
        assert_eq!(
            listing.runs.iter().map(|run| (run.spent.steps, run.status)).collect::<Vec<_>>(),
            [(5, Status::Stopped(Reason::Steps))]
        );
        assert!(self.ledger.read("", |_| {}).unwrap().run.hand_back().is_some());
        faults
    }
}

#[test]
fn a_torn_or_missing_state_is_made_again_from_the_record() {
    for damage in [|text: String| text.chars().take(40).collect(), |_| String::new()] {
        let scratch = Scratch::new();
        scratch.alter("state", damage);
        assert_eq!(scratch.ledger.session("chat").recall("bookmark"), Some("42"));
        assert!(scratch.holds_its_limit().is_empty());
    }
}

#[test]
fn a_state_that_missed_the_last_line_catches_up() {
    let scratch = Scratch::new();
    let stale = fs::read(scratch.file("state")).unwrap();
    let _ = (scratch.step(), scratch.step());
    fs::write(scratch.file("state"), stale).unwrap();
    assert!(matches!(scratch.step().0, Verdict::Stop(_)));
}

#[test]
fn a_line_that_was_cut_off_never_happened() {
    let scratch = Scratch::new();
    scratch.alter("1.jsonl", |text| text + r#"{"entries":[{"st"#);
    assert!(scratch.holds_its_limit().is_empty());
    assert_eq!(scratch.ledger.read("", |_| {}).unwrap().damaged, 0);
}

#[test]
fn a_damaged_record_is_reported_and_loses_no_count() {
    let damages: [fn(String) -> String; 4] = [
        |text| text + "garbage\n",
        |text| text.chars().take(text.len() - 30).collect(),
        |_| "garbage\n".to_owned(),
        |_| String::new(),
    ];
    for damage in damages {
        let scratch = Scratch::new();
        scratch.alter("1.jsonl", damage);
        assert!(scratch.holds_its_limit().concat().contains("1.jsonl is damaged"));
    }
}

#[test]
fn with_both_files_damaged_the_last_whole_line_has_the_totals() {
    let scratch = Scratch::new();
    scratch.alter("1.jsonl", |text| text.replacen('{', "#", 1));
    fs::remove_file(scratch.file("state")).unwrap();
    assert!(scratch.holds_its_limit().concat().contains("is damaged"));
}

#[test]
fn no_damaged_byte_gives_a_step_back_unless_both_files_are_hit_and_that_is_said() {
    let scratch = Scratch::new();
    for name in ["state", "1.jsonl"] {
        scratch.flip_each_byte(name, |_| assert_eq!(scratch.count(), (3, vec![])));
    }
    scratch.alter("state", |_| String::new());
    scratch.flip_each_byte("1.jsonl", |from_end| {
        let (steps, faults) = scratch.count();
        // A line without its end is taken for one that was cut off.
        assert!(steps >= 3 || (steps == 2 && (!faults.is_empty() || from_end == 1)), "{from_end}: {steps} {faults:?}");
    });
}

#[test]
fn a_kill_at_any_byte_of_an_update_leaves_all_of_it_or_none() {
    let scratch = Scratch::new();
    let read = || ["1.jsonl", "state"].map(|name| fs::read(scratch.file(name)).unwrap());
    let ([old_record, old_state], _, [record, state]) = (read(), scratch.step(), read());
    fs::write(scratch.file("state"), &old_state).unwrap();
    for length in old_record.len()..=record.len() {
        fs::write(scratch.file("1.jsonl"), record.get(..length).unwrap()).unwrap();
        assert_eq!(scratch.count(), (3 + u64::from(length == record.len()), vec![]));
    }
    for length in 0..state.len() {
        let torn: Vec<_> = state.iter().take(length).chain(old_state.iter().skip(length)).copied().collect();
        fs::write(scratch.file("state"), torn).unwrap();
        assert_eq!(scratch.count(), (4, vec![]));
    }
}

#[test]
fn a_run_whose_first_line_was_cut_off_is_not_listed() {
    let scratch = Scratch::new();
    fs::write(scratch.file("2.jsonl"), r#"{"format":1,"st"#).unwrap();
    assert_eq!(scratch.ledger.runs().runs.len(), 1);
}

#[cfg(unix)]
#[test]
fn a_frozen_process_loses_its_lock_and_its_step_still_counts() {
    let scratch = Scratch::new();
    let mut frozen = scratch.ledger.session("chat");
    assert_eq!(crate::call(&mut frozen), Verdict::Proceed);
    assert_eq!(scratch.step(), (Verdict::Proceed, vec![]));
    assert!(words(&frozen.commit()).concat().contains("on an old count"));
    assert_eq!(scratch.count(), (5, vec![]));
    assert!(matches!(scratch.step().0, Verdict::Stop(_)));
}

#[cfg(target_os = "linux")]
#[test]
fn while_the_home_cannot_be_written_counting_goes_on_in_the_fallback() {
    let mut scratch = Scratch::new();
    fs::write(scratch.folder.path().join("file"), "").unwrap();
    scratch.ledger = Ledger::at(scratch.folder.path().join("file/home"));
    (0..3).for_each(|_| drop(scratch.step()));
    let fault = scratch.holds_its_limit().concat();
    assert!(fault.contains("cannot use its ledger") && fault.contains("CHECKREIN_HOME"), "{fault}");

    fs::remove_file(scratch.folder.path().join("file")).unwrap();
    assert_eq!(scratch.count(), (5, vec![]), "with the home mended, the session moves back");
    fs::remove_dir_all(fault.split([' ', ',']).find(|word| word.starts_with("/dev/shm/checkrein-")).unwrap()).unwrap();
    assert!(scratch.ledger.read("", |_| {}).unwrap().run.hand_back().is_some());
}

#[test]
fn a_new_run_has_a_new_budget_and_the_old_memo() {
    let scratch = Scratch::new();
    let mut session = scratch.ledger.session("chat");
    session.begin(Start { host: "test".to_owned(), ..Start::default() });
    assert!(session.commit().is_empty());
    fs::remove_file(scratch.file("state")).unwrap();
    let session = scratch.ledger.session("chat");
    assert_eq!((session.run().unwrap().spent().steps, session.recall("bookmark")), (0, Some("42")));
    let ids: Vec<_> = scratch.ledger.runs().runs.into_iter().map(|run| run.start.id).collect();
    assert!(matches!(ids.as_slice(), [new, old] if new.ends_with("-2") && old.ends_with("-1")));
    assert!(matches!(scratch.ledger.read("nope", |_| {}), Err(Error::NoSuchRun(_))));
}

#[test]
fn a_record_of_a_later_format_is_named_and_not_misread() {
    let scratch = Scratch::new();
    scratch.alter("1.jsonl", |text| text.replacen(r#""format":2"#, r#""format":3"#, 1));
    assert!(matches!(scratch.ledger.runs().errors.as_slice(), [Error::Newer { format: 3, .. }]));
    assert!(matches!(scratch.ledger.read("", |_| {}), Err(Error::Newer { .. })));
}

#[test]
fn a_run_that_a_later_release_began_keeps_its_count() {
    let scratch = Scratch::new();
    scratch.alter("1.jsonl", |text| text.replace(r#""format":2"#, r#""format":3"#).replace(r#""call""#, r#""new""#));
    scratch.alter("state", |_| "of another build".to_owned());
    let (verdicts, faults): (Vec<_>, Vec<_>) = (0..3).map(|_| scratch.step()).unzip();
    assert!(matches!(verdicts.as_slice(), [Verdict::Proceed, Verdict::Proceed, Verdict::Stop(_)]));
    assert!(faults.iter().all(|faults| faults.concat().contains("upgrade it")));
}

#[cfg(unix)]
#[test]
fn records_are_private() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = Scratch::new();
    let mode = |path: PathBuf| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!([scratch.file("1.jsonl"), scratch.file("state"), scratch.file("")].map(mode), [0o600, 0o600, 0o700]);
}
