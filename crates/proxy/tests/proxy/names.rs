//! A named run whose client is away for a time.

use std::sync::Arc;
use std::thread::sleep;
use std::time::Duration;

use checkrein_core::{Event, Happening, MAIN, Moment, Policy, Start};
use checkrein_session::Governor;

use crate::conversations::{chat, said, steps};
use crate::provider::Turn;
use crate::site::{RUN, Site};

fn item(site: &Site) -> u16 {
    chat(site, &[RUN], &[said("user", "Sum it up.")]).status()
}

#[test]
fn time_with_no_request_in_flight_does_not_count() {
    let site = Site::new("[budget]\ntime = \"2s\"", |_, _| Turn::says("Done."));
    item(&site);
    sleep(Duration::from_millis(2100));
    assert_eq!((item(&site), steps(&site)), (200, vec![2]));
}

#[test]
fn a_name_has_a_new_run_each_night_unless_its_last_was_stopped() {
    for (hours_ago, what, status, runs) in
        [(20, Happening::Turn, 200, 3), (5, Happening::Turn, 200, 2), (20, Happening::StoppedByPerson, 402, 2)]
    {
        let mut site = Site::new("", |_, _| Turn::says("Done."));
        item(&site);
        site.shut_down();
        let (ledger, start) = (site.ledger(), site.runs().remove(0).start);
        let at = Moment(start.at.0 - hours_ago * 3_600_000);
        let mut session = ledger.session_of(&start.id).unwrap();
        session.begin(Start { at, ..start });
        let _ = session.decide(&Arc::new(Policy::default()), Event { at, agent: MAIN.to_owned(), what });
        session.try_commit().unwrap();
        site.write("checkrein.toml", "[budget]\ntime = \"9h\"");
        site.restart();

        assert_eq!((item(&site), site.runs().len()), (status, runs), "{hours_ago}");
        let found = Governor::with_ledger(site.ledger()).find("one").unwrap();
        assert!(runs < 3 || found.ends_with("-3"), "{found}");
    }
}
