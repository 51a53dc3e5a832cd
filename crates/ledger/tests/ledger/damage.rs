//! The ledger under damage.

use std::fs;
use std::path::PathBuf;

use checkrein_core::{Call, Event, Happening, MAIN, Moment, Policy, Reason, Start, Status, Verdict};
use checkrein_ledger::{Error, Ledger};
use tempfile::TempDir;

struct Scratch {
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
        (session.decide(&policy.into(), event), session.commit())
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

#[cfg(target_os = "linux")]
#[test]
fn where_the_home_cannot_be_written_counting_goes_on_in_the_spare() {
    let mut scratch = Scratch::new();
    fs::write(scratch.folder.path().join("file"), "").unwrap();
    scratch.ledger = Ledger::at(scratch.folder.path().join("file/home"));
    (0..3).for_each(|_| drop(scratch.step()));
    let fault = scratch.holds_its_limit().concat();
    assert!(fault.contains("cannot use its ledger") && fault.contains("CHECKREIN_HOME"), "{fault}");
    fs::remove_dir_all(fault.split([' ', ',']).find(|word| word.starts_with("/dev/shm/checkrein-")).unwrap()).unwrap();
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
    scratch.alter("1.jsonl", |text| text.replacen(r#""format":1"#, r#""format":2"#, 1));
    assert!(matches!(scratch.ledger.runs().errors.as_slice(), [Error::Newer { format: 2, .. }]));
}

#[cfg(unix)]
#[test]
fn records_are_private() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = Scratch::new();
    let mode = |path: PathBuf| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!([scratch.file("1.jsonl"), scratch.file("state"), scratch.file("")].map(mode), [0o600, 0o600, 0o700]);
}
