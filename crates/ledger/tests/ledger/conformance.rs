//! What every ledger does. Each check gets a way to open an empty one, again and again, as processes would.

use std::thread;

use checkrein_core::{Account, Amounts, Hold, Moment, Money, Reason, Status};
use checkrein_ledger::{Error, Ledger};

use crate::{LIMIT, call, start, step, steps};

type Open<'a> = &'a (dyn Fn() -> Ledger + Sync);

macro_rules! in_every_ledger {
    ($($check:ident),* $(,)?) => {$(
        mod $check {
            use checkrein_ledger::Ledger;

            #[test]
            fn on_disk() {
                let home = tempfile::tempdir().unwrap();
                super::$check(&|| Ledger::at(home.path()));
            }

            #[test]
            fn in_memory() {
                let ledger = Ledger::memory();
                super::$check(&|| ledger.clone());
            }

            #[cfg(all(feature = "postgres", target_os = "linux"))]
            #[test]
            fn in_postgres() {
                let url = &crate::server::Server::start();
                let url = url.url.as_str();
                super::$check(&|| Ledger::named(url));
            }
        }
    )*};
}

in_every_ledger!(
    racing_updates_let_exactly_the_limit_through,
    runs_are_listed_and_read,
    others_get_in_during_slow_work,
    racing_holds_never_pass_a_ceiling,
);

/// The sum of what `work` gives in eight threads, two to a handle.
fn race(open: Open, work: impl Fn(&Ledger, u64) -> u64 + Sync) -> u64 {
    let (ledgers, work) = ([open(), open(), open(), open()], &work);
    thread::scope(|scope| {
        let each = ledgers.iter().cycle().zip(0..8);
        let threads: Vec<_> = each.map(|(ledger, n)| scope.spawn(move || work(ledger, n))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    })
}

fn racing_updates_let_exactly_the_limit_through(open: Open) {
    let proceeded = race(open, |ledger, _| (0..20).map(|_| u64::from(step(ledger, "chat").is_proceed())).sum());
    assert_eq!(proceeded, LIMIT);
    let runs: Vec<_> = open().runs().runs.iter().map(|run| (run.spent.steps, run.status)).collect();
    assert_eq!(runs, [(LIMIT, Status::Stopped(Reason::Steps))]);
}

fn runs_are_listed_and_read(open: Open) {
    let ledger = open();
    assert!(ledger.try_session("never begun").unwrap().commit().is_empty());
    (0..3).for_each(|_| drop(step(&ledger, "chat")));
    let mut session = ledger.try_session("chat").unwrap();
    session.remember("bookmark", "42 \0 é");
    let _ = call(&mut session);
    session.begin(start("second"));
    let _ = call(&mut session);
    assert!(session.commit().is_empty());

    let (ledger, mut entries) = (open(), 0);
    assert_eq!(ledger.try_session("chat").unwrap().recall("bookmark"), Some("42 \0 é"));
    let runs = ledger.runs().runs;
    let brief: Vec<_> = runs.iter().map(|run| (run.start.task.to_string(), run.spent.steps)).collect();
    assert_eq!(brief, [("second".to_owned(), 1), ("count".to_owned(), 4)]);
    assert_eq!(ledger.read(&runs.last().unwrap().start.id, |_| entries += 1).unwrap().run.spent().steps, 4);
    assert_eq!(entries, 4);
    let newest = &runs.first().unwrap().start;
    assert_eq!(ledger.read(&newest.id.get(..4).unwrap().to_uppercase(), |_| {}).unwrap().run.start(), newest);
    let _ = step(&ledger, "other");
    assert!(matches!(ledger.read("", |_| {}), Err(Error::Ambiguous(_))));
    assert!(matches!(ledger.read("%", |_| {}), Err(Error::NoSuchRun(_))));
}

fn others_get_in_during_slow_work(open: Open) {
    let ledger = open();
    let mut session = ledger.try_session("chat").unwrap();
    let _ = call(&mut session);
    let _ = session.unlocked(|| step(&open(), "chat"));
    let _ = call(&mut session);
    assert!(session.commit().is_empty());
    assert_eq!(steps(&open(), "chat"), 3);
}

fn racing_holds_never_pass_a_ceiling(open: Open) {
    let (ceiling, worst, real) = (Money(100), Money(10), Money(3));
    let money = |cost| Amounts { cost, ..Amounts::default() };
    let free = |account: &Account| account.room(&money(ceiling)).free.cost;
    let hold = |id: u64, cost| Hold { id: format!("{id:x}"), cost, until: Moment(10), ..Hold::default() };
    let spend = |ledger: &Ledger, id| {
        let is_held =
            ledger.account("key", |balance| (free(balance) >= worst).then(|| balance.hold(hold(id, worst))).is_some());
        (0..2).for_each(|_| ledger.account("key", |balance| balance.settle(&format!("{id:x}"), &money(real))).unwrap());
        if is_held.unwrap() { real.0 } else { 0 }
    };
    let raced = race(open, |ledger, thread| (0..8).map(|n| spend(ledger, thread * 8 + n)).sum());
    let ledger = open();
    assert_eq!(raced + (100..131).map(|id| spend(&ledger, id)).sum::<u64>(), 93);

    ledger.account("key", |balance| balance.hold(hold(0, Money(5)))).unwrap();
    let at = |now| {
        let after_expiry = open().account("key", |balance| {
            balance.lapse(Moment(now));
            (balance.spent.cost.0, balance.held().cost.0)
        });
        after_expiry.unwrap()
    };
    assert_eq!([at(9), at(10)], [(93, 5), (98, 0)]);
    assert_eq!(ledger.account("another", |balance| free(balance)).unwrap(), ceiling);
    assert!(ledger.runs().runs.is_empty());
}
