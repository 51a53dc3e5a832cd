//! A named run whose client is away for a time.

use std::sync::Arc;
use std::thread::sleep;
use std::time::Duration;

use checkrein_core::{Event, Happening, MAIN, Moment, Policy, Start};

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
fn a_name_keeps_its_run_however_long_it_is_idle() {
    for (what, status) in [(Happening::Turn, 200), (Happening::StoppedByPerson, 402)] {
        let mut site = Site::new("", |_, _| Turn::says("Done."));
        item(&site);
        site.shut_down();
        let (ledger, start) = (site.ledger(), site.runs().remove(0).start);
        let at = Moment(start.at.0 - 20 * 3_600_000);
        let mut session = ledger.session_of(&start.id).unwrap();
        session.begin(Start { at, ..start });
        let _ = session.decide(&Arc::new(Policy::default()), Event { at, agent: MAIN.to_owned(), what });
        session.try_commit().unwrap();
        site.write("checkrein.toml", "[budget]\ntime = \"30h\"");
        site.restart();

        assert_eq!((item(&site), site.runs().len()), (status, 2));
    }
}
