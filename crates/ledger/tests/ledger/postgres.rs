//! A real PostgreSQL: restarts, TLS, upgrades and retention.

use std::fs;
use std::net::TcpListener;

use checkrein_core::Money;
use checkrein_ledger::{Error, Ledger};

use crate::server::Server;
use crate::{call, start, step, steps, words};

#[test]
fn counts_outlast_a_crash_and_an_outage_is_never_silent() {
    let (mut server, home) = (Server::start(), tempfile::tempdir().unwrap());
    let ledger = Ledger::named(&server.url).with_home(home.path());
    let _ = step(&ledger, "chat");
    ledger.account("key", |balance| balance.spent.cost = Money(7)).unwrap();
    server.does("restart");
    let _ = step(&ledger, "chat");

    let mut cut_off = ledger.try_session("chat").unwrap();
    let _ = call(&mut cut_off);
    server.does("stop");
    assert!(matches!(cut_off.try_commit(), Err(Error::InDoubt(_) | Error::Unreachable(_))));
    assert!(matches!(ledger.try_session("chat"), Err(Error::Unreachable(_))));
    assert!(matches!(ledger.account("key", |_| ()), Err(Error::Unreachable(_))));
    assert!(matches!(ledger.session("chat").try_commit(), Err(Error::Unreachable(_))));
    let mut local = ledger.session("chat");
    let _ = call(&mut local);
    assert!(words(&local.commit()).concat().contains("for now"));
    assert_eq!(steps(&Ledger::at(home.path()), "chat"), 1);

    server.does("start");
    let _ = call(&mut ledger.try_session("chat").unwrap());
    assert_eq!((steps(&ledger, "chat"), ledger.account("key", |balance| balance.spent.cost).unwrap()), (2, Money(7)));
}

#[test]
fn a_server_that_never_answers_is_given_up_on() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let ledger = Ledger::named(format!("postgres://u:p@{}/d", silent.local_addr().unwrap()));
    assert!(ledger.reach().unwrap_err().to_string().contains("no answer in time"));
}

#[test]
fn sslmode_means_what_it_does_to_libpq() {
    let mut server = Server::start();
    let (url, root) = (server.url.clone(), server.root_cert.clone());
    let other = Server::start();
    let reach = |host, options: &str| Ledger::named(format!("{}?{options}", url.replace("127.0.0.1", host))).reach();
    for (host, options, refusal) in [
        ("127.0.0.1", "sslmode=require".to_owned(), ""),
        ("127.0.0.1", format!("sslmode=verify-ca&sslrootcert={root}"), ""),
        ("localhost", format!("sslmode=verify-full&sslrootcert={root}"), ""),
        ("127.0.0.1", format!("sslmode=verify-full&sslrootcert={root}"), "not valid for name"),
        ("localhost", format!("sslmode=require&sslrootcert={}", other.root_cert), "invalid peer certificate"),
        ("localhost", "sslrootcert=system".to_owned(), "invalid peer certificate"),
        ("localhost", "sslmode=verify-full&sslrootcert=missing.crt".to_owned(), "missing.crt"),
        ("localhost", "sslmode=verify".to_owned(), "sslmode must be"),
    ] {
        let error = reach(host, &options).err().map(|error| error.to_string()).unwrap_or_default();
        assert!(error.contains(refusal) && error.is_empty() == refusal.is_empty(), "{options}: {error}");
    }
    for (name, options, is_encrypted) in [("usual", "", "t"), ("plain", "&sslmode=disable", "f")] {
        let ledger = Ledger::named(format!("{url}?application_name={name}{options}"));
        ledger.reach().unwrap();
        let ask =
            format!("SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = '{name}'");
        assert_eq!(server.does(&ask), is_encrypted);
    }
}

#[test]
fn no_error_shows_the_password() {
    let server = Server::start();
    let place = server.url.split_once('@').unwrap().1;
    for url in [
        format!("postgres://rein:hunter2@{place}"),
        format!("postgres://rein:a@hunter2@{place}"),
        format!("postgres://rein:a/hunter2@{place}"),
        format!("postgres://{place}?user=rein&password=a@hunter2"),
        format!("postgres://{place}?user=rein&password=hunter2"),
        format!("mysql://rein:hunter2@{place}"),
        "postgres://rein:hunter2".to_owned(),
        "host=127.0.0.1 password=hunter2".to_owned(),
    ] {
        let (ledger, error) = (Ledger::named(&url), Ledger::named(&url).reach().unwrap_err());
        let shown = format!("{ledger} {ledger:?} {error} {error:?} {}", ledger.home().display());
        assert!(!shown.contains("hunter2"), "{shown}");
    }
}

#[test]
fn the_lines_are_those_on_disk_and_outlast_another_builds_state() {
    let (mut server, home, copy) = (Server::start(), tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let ledgers = [Ledger::named(&server.url), Ledger::at(home.path())];
    let [there, here] = ledgers.each_ref().map(|ledger| {
        (0..3).for_each(|_| drop(step(ledger, "chat")));
        let sessions = ledger.files(copy.path()).unwrap().join("sessions");
        fs::read_to_string(fs::read_dir(sessions).unwrap().next().unwrap().unwrap().path().join("1.jsonl")).unwrap()
    });
    assert_eq!(there, here);
    server.does("UPDATE checkrein_sessions SET state = 'of another build'");
    assert_eq!(steps(&Ledger::named(&server.url), "chat"), 3);

    server.does("INSERT INTO checkrein_lines SELECT session, run, position + n * 10000, line FROM checkrein_lines, generate_series(1, 1100) n WHERE position > 0");
    let mut entries = 0;
    Ledger::named(&server.url).read("", |_| entries += 1).unwrap();
    assert_eq!(entries, 2203);

    server.does("UPDATE checkrein_schema SET version = 99");
    assert!(Ledger::named(&server.url).reach().unwrap_err().to_string().contains("version 99"));
}

#[test]
fn the_old_and_then_the_oldest_go_but_never_a_run_in_use() {
    let mut server = Server::start();
    let ledger = Ledger::named(&server.url);
    let begin = |task: &str| {
        let mut session = ledger.try_session(task).unwrap();
        session.begin(start(task));
        assert!(session.commit().is_empty());
        let mut tasks: Vec<_> = ledger.runs().runs.iter().map(|run| run.start.task.to_string()).collect();
        tasks.sort();
        tasks
    };
    for (task, hours) in [("ancient", 3000), ("older", 48), ("recent", 24)] {
        begin(task);
        let then = format!("now() - interval '{hours} hours'");
        server.does(&format!("UPDATE checkrein_lines SET written = {then} WHERE line LIKE '%{task}%'"));
    }
    server.does("UPDATE checkrein_sessions SET used = now() - interval '2 hours'");
    let an_hour_passes = "UPDATE checkrein_schema SET tidied = now() - interval '61 minutes'";
    server.does(an_hour_passes);
    assert_eq!(begin("big"), ["big", "older", "recent"]);
    server.does(
        "INSERT INTO checkrein_lines SELECT session, run, 2e9, line FROM checkrein_lines WHERE line LIKE '%big%'",
    );
    server.does(an_hour_passes);
    assert_eq!(begin("new"), ["big", "new"]);
    assert_eq!(server.does("SELECT count(*) FROM checkrein_sessions"), "2");
}

#[test]
fn async_code_may_use_and_drop_it() {
    let server = Server::start();
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let ledger = Ledger::named(&server.url);
        assert!(ledger.blocks() && (0..80).all(|_| step(&ledger, "chat").is_proceed()));
    });
}
