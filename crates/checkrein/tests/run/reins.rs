//! A person stops a run, lets it go on, and is waited for.

use std::time::Duration;
use std::{fs, thread};

use checkrein::{Reason, Request, Run, Stopped};
use checkrein_core::Limits;
use checkrein_session::Governor;
use checkrein_session::grants::Approvals;
use serde_json::json;

use crate::Site;

const TWO_STEPS: Limits = Limits { steps: Some(2), time: None, tokens: None, cost: None, depth: None, subagents: None };

fn read(run: &Run, page: &str) -> Result<String, Stopped> {
    run.guard(Request::new("read", &json!({"page": page})), || format!("all about {page}"))
}

/// How many of five pages it gets to read.
fn read_on(run: &Run, topic: &str) -> usize {
    let mut ran = 0;
    for page in ["ants", "bees", "cats", "dogs", "eels"] {
        let _ = run.guard(Request::new("read", &json!({"page": page, "of": topic})), || {
            ran += 1;
            format!("{topic} of {page}")
        });
    }
    ran
}

fn until_waiting(site: &Site, id: &str) {
    while !site.ledger().read(id, |_| {}).unwrap().run.is_waiting() {
        thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn a_persons_stop_arrives_at_the_next_event_and_an_extension_lifts_it() {
    let site = Site::new();
    let (run, person) = (site.run(), Governor::with_ledger(site.ledger()));
    read(&run, "ants").unwrap();
    person.stop(&run.result().id).unwrap();
    assert_eq!(run.turn().unwrap_err().stop.reason, Reason::Person);

    person.extend(&run.result().id, Limits::default()).unwrap();
    assert_eq!(read(&run, "bees").unwrap(), "all about bees");
    assert_eq!(run.finish("Done.").unwrap(), None);
    assert_eq!((run.result().finished, run.result().spent.steps), (true, 3));
}

#[test]
fn an_extended_run_goes_on_under_its_key_though_the_program_gives_the_old_limit() {
    let site = Site::new();
    let start = || site.builder().key("nightly").steps(3).start().unwrap();
    assert_eq!(read_on(&start(), "habits"), 3);
    Governor::with_ledger(site.ledger()).extend(&start().result().id, TWO_STEPS).unwrap();
    assert_eq!(read_on(&start(), "homes"), 2);
    assert_eq!(start().result().spent.steps, 5);
}

#[test]
fn a_run_that_may_wait_is_held_until_it_is_extended() {
    let site = Site::with("checkrein.toml", "[budget]\nsteps = 3\nwait = \"10m\"\n");
    assert_eq!(read_on(&site.run(), "habits"), 3, "no other run is blocked");
    let run = site.builder().may_wait().start().unwrap();
    let id = run.result().id;
    thread::scope(|scope| {
        let agent = scope.spawn(|| read_on(&run, "homes"));
        until_waiting(&site, &id);
        Governor::with_ledger(site.ledger()).extend(&id, TWO_STEPS).unwrap();
        assert_eq!(agent.join().unwrap(), 5);
    });
}

#[test]
fn a_call_with_no_approver_waits_for_its_approval() {
    let site = Site::with("checkrein.toml", "[budget]\nwait = \"10m\"\n");
    let rule = "## ask-first\n- category: approval\n- check: calls(\"read\")\n\nAsk first.\n";
    fs::write(site.project.path().join("docs/agent-rules.md"), rule).unwrap();
    let (run, ledger) = (site.builder().may_wait().start().unwrap(), site.ledger());
    let id = run.result().id;
    thread::scope(|scope| {
        let agent = scope.spawn(|| read(&run, "ants"));
        until_waiting(&site, &id);
        let approvals = Approvals::new(&ledger, checkrein_session::now());
        approvals.grant(&approvals.list()[0].id).unwrap();
        assert_eq!(agent.join().unwrap().unwrap(), "all about ants");
    });
    assert_eq!(run.result().spent.steps, 1);
}
