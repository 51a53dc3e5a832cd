//! The ledgers that releases have written, in `tests/stored`.

use std::fs;
use std::path::{Path, PathBuf};

use checkrein_core::{Money, Role, Start};
use checkrein_ledger::{Error, Ledger};
use serde_json::{Value, json};

fn children(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn homes() -> Vec<PathBuf> {
    let sets = children(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/stored/sets"));
    assert!(!sets.is_empty());
    sets.iter().map(|set| set.join("state")).collect()
}

/// A reader keeps an index in the home, so it is given a copy.
fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for child in children(from) {
        let copied = to.join(child.file_name().unwrap());
        if child.is_dir() { copy(&child, &copied) } else { _ = fs::copy(&child, copied).unwrap() }
    }
}

/// Whether `read` has all that was `written`. It may have more fields.
fn has_all(read: &Value, written: &Value) -> bool {
    match (read, written) {
        (Value::Object(read), Value::Object(written)) => {
            written.iter().all(|(name, field)| read.get(name).is_some_and(|read| has_all(read, field)))
        }
        (Value::Array(read), Value::Array(written)) => {
            read.len() == written.len() && read.iter().zip(written).all(|(read, item)| has_all(read, item))
        }
        _ => read == written,
    }
}

#[test]
fn every_field_of_every_entry_is_read() {
    for home in homes() {
        let scratch = tempfile::tempdir().unwrap();
        copy(&home, scratch.path());
        let ledger = Ledger::at(scratch.path());
        let listing = ledger.runs();
        assert!(listing.errors.is_empty() && !listing.runs.is_empty());
        for id in listing.runs.iter().map(|run| &run.start.id) {
            let text = fs::read_to_string(home.join(format!("sessions/{}.jsonl", id.replace('-', "/")))).unwrap();
            let lines = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
            let mut written = lines.filter_map(|line| line.get("entries")?.as_array().cloned()).flatten();
            let record = ledger.read(id, |entry| {
                let (read, written) = (json!(entry), written.next().unwrap());
                assert!(has_all(&read, &written), "{id} has\n{written}\nwhich is read as\n{read}");
            });
            assert_eq!((record.unwrap().damaged, written.next()), (0, None), "{id}");
        }
    }
}

/// What each of a home's balances holds, of those that `read` can read.
fn balances(home: &Path, read: impl Fn(&Ledger) -> Result<Money, Error>) -> Vec<Money> {
    let scratch = tempfile::tempdir().unwrap();
    read(&Ledger::at(scratch.path())).unwrap();
    let own = children(&scratch.path().join("accounts")).remove(0);
    let in_place = |stored| fs::copy(stored, &own).map(|_| read(&Ledger::at(scratch.path()))).unwrap().ok();
    children(&home.join("accounts")).into_iter().filter_map(in_place).collect()
}

#[test]
fn each_account_and_book_has_what_it_spent() {
    for home in homes() {
        let accounts = balances(&home, |ledger| ledger.account("key", |account| account.spent.cost));
        let books = balances(&home, |ledger| ledger.books(&["all"], |books| books[0].account.spent.cost));
        assert_eq!(Money(accounts.iter().map(|spent| spent.0).sum()), Money(Money::DOLLAR.0 / 400));
        assert!(books.iter().all(|spent| spent.0 > 0));
        assert_eq!(accounts.len() + books.len(), children(&home.join("accounts")).len());
    }
}

#[test]
fn the_memo_of_format_1_becomes_terms_roles_and_json() {
    let scratch = tempfile::tempdir().unwrap();
    let ledger = Ledger::at(scratch.path());
    let mut session = ledger.session("chat");
    session.begin(Start::default());
    assert!(session.commit().is_empty());
    let folder = children(&scratch.path().join("sessions")).remove(0);
    let mut first: Value = serde_json::from_slice(&fs::read(folder.join("1.jsonl")).unwrap()).unwrap();
    let mut second = json!({"spent": first["spent"], "status": "open"});
    first["format"] = json!(1);
    first["memo"] = json!({"limits": r#"{"steps":7}"#, "guests": "claude library", "prompt": "msg_1"});
    second["memo"] = json!({"guests": "library", "over": "yes"});
    fs::write(folder.join("1.jsonl"), format!("{first}\n{second}\n")).unwrap();
    fs::remove_file(folder.join("state")).unwrap();

    let reopened = Ledger::at(scratch.path());
    let session = reopened.session("chat");
    let run = session.run().unwrap();
    assert_eq!((run.terms().limits.steps, run.is_halted()), (Some(7), true));
    assert_eq!(run.roles(), [Role::ReportsSteps("library".into())]);
    assert_eq!((session.recall("prompt"), session.recall("limits")), (Some(r#""msg_1""#), None));
}
