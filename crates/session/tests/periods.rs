//! Days, weeks and months on a pretended clock. The clock is the process's, so this is one test.

use std::fs;
use std::path::Path;

use checkrein_core::{MAIN, Moment, Period, Pool, Reason, Status, Verdict};
use checkrein_ledger::Ledger;
use checkrein_session::{Governor, Request, pretend_now};
use serde_json::json;

const HOUR: u64 = 3_600_000;

struct Site<'a>(Governor, &'a Path);

impl Site<'_> {
    /// How many of ten calls the conversation gets through at this time, and what stopped it.
    fn work(&self, chat: &str, at: u64) -> (usize, Option<Reason>) {
        pretend_now(Moment(at));
        let mut session = self.0.session("test", chat, self.1);
        let calls = (0..10).map(|page| session.call(MAIN, Request::new("read", &json!({"page": page, "at": at}))));
        let ran = calls.take_while(Verdict::is_proceed).count();
        let status = session.run().map(|run| run.status());
        assert_eq!(session.commit(), []);
        (ran, if let Some(Status::Stopped(reason)) = status { Some(reason) } else { None })
    }

    /// What `status` says of the latest run at this time.
    fn headline(&self, at: u64) -> String {
        pretend_now(Moment(at));
        self.0.glance_at_project(self.1).ok().flatten().map(|run| run.state.headline()).unwrap_or_default()
    }

    fn end_of(&self, period: Period) -> u64 {
        let mut standings = self.0.standings(self.1).into_iter().flatten();
        standings.find(|it| it.pool == Pool::Project && it.period == period).map_or(0, |it| it.ends.0)
    }
}

#[test]
fn a_period_gives_its_budget_once_and_its_end_lifts_its_stops() {
    let folder = tempfile::tempdir().unwrap();
    let settings = "[budget]\ntime = \"900d\"\nday.steps = 4\nweek.steps = 10\nmonth.steps = 15\n";
    fs::write(folder.path().join("checkrein.toml"), settings).unwrap();
    let site = Site(Governor::with_ledger(Ledger::at(folder.path().join("ledger"))), folder.path());
    // A Wednesday, 29 September 2027. The next week is all in October.
    pretend_now(Moment(1_822_219_200_000));
    let monday = site.end_of(Period::Week);

    assert_eq!(site.work("long", monday), (4, Some(Reason::Day)));
    let tuesday = site.end_of(Period::Day);
    assert_eq!(site.work("other", tuesday - 1), (0, Some(Reason::Day)));
    assert_eq!(site.work("long", tuesday - 1), (0, Some(Reason::Day)));
    assert_eq!([site.headline(tuesday - 1), site.headline(tuesday)], ["STOPPED: day", "may go on"]);
    assert_eq!(site.work("long", tuesday), (4, Some(Reason::Day)));
    assert_eq!(site.work("set back", tuesday - 2 * HOUR), (0, Some(Reason::Day)));
    assert_eq!(site.work("long", tuesday + 30 * HOUR), (2, Some(Reason::Week)));

    let (next_monday, november) = (site.end_of(Period::Week), site.end_of(Period::Month));
    assert_eq!(site.work("long", next_monday - 1), (0, Some(Reason::Week)));
    assert_eq!(site.work("long", next_monday), (4, Some(Reason::Day)));
    assert_eq!(site.work("long", next_monday + 30 * HOUR), (1, Some(Reason::Month)));
    assert_eq!(site.work("late", november - 1), (0, Some(Reason::Month)));
    assert_eq!(site.work("late", november), (4, Some(Reason::Day)));

    // A clock that was years ahead does not hold the day open until then.
    assert_eq!(site.work("ahead", november + 20_000 * HOUR), (4, Some(Reason::Day)));
    assert_eq!(site.work("mended", november + 50 * HOUR), (0, Some(Reason::Day)));
    assert_eq!(site.work("mended", november + 80 * HOUR), (4, Some(Reason::Day)));
}
