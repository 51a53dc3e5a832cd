//! The bill never passes the limit, and a run can use nearly all of it.
//!
//! `CEILING_TRIALS` sets the number of seeded trials, and `CEILING_LEDGER` the URL of a PostgreSQL to run them on.

use std::sync::Mutex;
use std::{env, thread};

use checkrein_core::{Hold, MAIN, Moment, Money, Reason, Status};
use checkrein_session::Governor;
use serde_json::json;

use crate::http;
use crate::provider::{Api, Fault, Turn, every_way};
use crate::site::{RUN, Site};
use crate::trial::{self, CUTS, Cuts, pick};

const OBSERVE: &str = "[stuck]\nmode = \"observe\"\n";

/// Returns the share of its limit that the run was billed.
fn trial(seed: u64, cuts: Cuts) -> f64 {
    let (agents, is_by_tokens) = (1 << pick(seed, "agents", 7), pick(seed, "kind", 4) == 0);
    let limit =
        if is_by_tokens { 60_000 + pick(seed, "limit", 60_000) } else { (400 + pick(seed, "limit", 400)) * 1_000_000 };
    let setting = if is_by_tokens { format!("tokens = {limit}") } else { format!("cost = {}", Money(limit).usd()) };
    let site = Site::new(&format!("[budget]\nsteps = 100000\n{setting}\n{OBSERVE}"), move |number, request| {
        trial::turn(seed, cuts, number, request)
    });
    let site = site.fleet(1 + 2 * pick(seed, "proxies", 2), env::var_os("CEILING_LEDGER"));
    let run = format!("x-checkrein-run: {}", site.folder.path().display());
    let open = |line: &str, header: &str, body: &[u8]| http::open(&site.address(), line, &[&run, header], body);
    let work = |agent| trial::work(seed, agent, trial::cap(seed, agent), open);
    thread::scope(|scope| (0..agents).for_each(|agent| drop(scope.spawn(move || work(agent)))));
    let (run, log) = (site.runs().remove(0), site.provider.log.lock().map(|log| log.input + log.output).unwrap());
    let (billed, charged) = if is_by_tokens { (log, run.spent.tokens) } else { (site.bill().0, run.spent.cost.0) };
    assert_eq!(run.status, Status::Stopped(if is_by_tokens { Reason::Tokens } else { Reason::Cost }), "seed {seed}");
    assert!(billed <= charged && charged <= limit, "seed {seed}: billed {billed}, charged {charged}, limit {limit}");
    assert!(charged >= limit / 10 * 9, "seed {seed}: stopped at {charged} of {limit}");
    billed as f64 / limit as f64
}

#[test]
fn parallel_requests_cut_streams_and_retries_never_pass_the_limit_and_can_use_most_of_it() {
    let trials: u64 = env::var("CEILING_TRIALS").map_or(4, |count| count.parse().unwrap());
    let series = |first: u64, cuts: Cuts| {
        trial::sum_up(cuts, (first..trials).step_by(CUTS.len()).map(|seed| trial(seed, cuts)).collect())
    };
    thread::scope(|scope| {
        for (first, cuts) in (0..).zip(CUTS) {
            scope.spawn(move || series(first, cuts));
        }
    });
}

#[test]
fn an_estimate_that_proves_low_is_made_up_though_the_whole_budget_is_held() {
    let site = Site::new(&format!("[budget]\ntokens = 100000\n{OBSERVE}"), |number, _| Turn {
        output: 30_000,
        fault: if number == 0 { Fault::Cut } else { Fault::None },
        ..Turn::says("Done.")
    });
    for cap in [30_000, 120_000] {
        site.post(&Api::Chat.path(true), &[RUN], &Api::Chat.request(true, Some(cap), "Write.", &[]));
    }
    let billed = site.provider.log.lock().map(|log| log.input + log.output).unwrap();
    assert!((60_000..=site.runs()[0].spent.tokens).contains(&billed), "{billed}");
}

#[test]
fn parallel_requests_do_not_pass_the_step_limit() {
    let site = Site::new(&format!("[budget]\nsteps = 7\n{OBSERVE}"), |_, _| Turn::says("Done."));
    thread::scope(|scope| (0..32).for_each(|_| drop(scope.spawn(|| site.ask(Api::Chat, false, &[RUN])))));
    assert_eq!((site.provider.requests().len(), site.runs()[0].spent.steps), (7, 7));
}

#[test]
fn a_first_burst_does_not_pass_the_limit_where_the_server_adds_a_prompt_of_its_own() {
    let site =
        Site::new(&format!("[budget]\ntokens = 30000\n{OBSERVE}"), |_, _| Turn { input: 8_000, ..Turn::says("Done.") });
    let request = Api::Chat.request(false, Some(100), "Hello.", &[]);
    thread::scope(|scope| {
        (0..16).for_each(|_| drop(scope.spawn(|| site.post("/v1/chat/completions", &[RUN], &request))))
    });
    assert_eq!(site.provider.requests().len(), 3);
}

#[test]
fn a_request_with_no_cap_gets_one_under_a_small_budget_and_an_answer_cut_by_the_last_of_it_says_so() {
    for (api, is_streamed) in every_way() {
        let site = Site::new("[budget]\ncost = 0.02", |number, _| Turn {
            output: [50, 9_000][number],
            ..Turn::says("Part one")
        });
        let ask = || site.post(&api.path(is_streamed), &[RUN], &api.request(is_streamed, None, "Write.", &[])).text();
        assert!(!ask().contains("checkrein"), "{api:?}");
        let last = ask();
        assert!(last.contains("Part one") && last.contains("it reached its cost limit"), "{api:?}: {last}");
        assert!((18_000_000..=20_000_000).contains(&site.bill().0), "{api:?}");
    }
}

#[test]
fn a_lowered_cap_keeps_the_thinking_budget_below_it() {
    let site = Site::new("[budget]\ncost = 0.05", |_, _| Turn::says("Done."));
    let mut request = Api::Anthropic.request(false, Some(32_000), "Think.", &[]);
    request["thinking"] = json!({"type": "enabled", "budget_tokens": 31_999});
    site.post("/v1/messages", &[], &request);
    let sent = site.provider.requests()[0].json();
    let (cap, thinking) = (sent["max_tokens"].as_u64().unwrap(), sent["thinking"]["budget_tokens"].as_u64().unwrap());
    assert!((1024..cap).contains(&thinking) && cap < 5_000, "{sent}");
}

#[test]
fn a_rejection_is_free_and_a_cut_response_is_not() {
    for (api, is_streamed) in every_way() {
        let site =
            Site::new("", |number, _| Turn { fault: [Fault::Status(429), Fault::Cut][number], ..Turn::runs("ls") });
        assert_eq!(site.ask(api, is_streamed, &[]).status(), 429);
        assert_eq!(site.runs()[0].spent.cost, Money(0));
        let cut = site.ask(api, is_streamed, &[]);
        assert!((cut.status() == 502 || !cut.is_whole) && !cut.text().contains("bash"), "{api:?}");
        assert!(site.runs()[0].spent.cost >= site.bill());
    }
}

#[test]
fn a_server_that_bills_more_than_it_was_sent_is_held_to_what_it_has_billed() {
    let site =
        Site::new(&format!("[budget]\ntokens = 175000\n{OBSERVE}"), |_, _| Turn { input: 50_000, ..Turn::runs("ls") });
    site.work(Api::Chat, false, |_| "ls".into(), |_| "a".into());
    assert_eq!(site.provider.requests().len(), 3);
}

#[test]
fn a_long_history_is_held_by_its_real_usage_and_an_image_not_by_its_bytes() {
    let site = Site::new("[budget]\ntokens = 150000", |_, _| Turn { input: 25_000, ..Turn::says("Seen.") });
    let image =
        json!({"type": "image_url", "image_url": {"url": format!("data:image/png;base64,{}", "A".repeat(900_000))}});
    let mut messages =
        vec![json!({"role": "user", "content": [image, {"type": "text", "text": "word ".repeat(20_000)}]})];
    for turn in 0..5 {
        let response = site.post(
            "/v1/chat/completions",
            &[RUN],
            &json!({"model": "mock", "max_tokens": 99, "messages": messages}),
        );
        assert!(!response.text().contains("checkrein"), "turn {turn}: {}", response.text());
        messages.extend([
            json!({"role": "assistant", "content": "Seen."}),
            json!({"role": "user", "content": format!("And {turn}?")}),
        ]);
    }
}

#[test]
fn a_hold_that_a_killed_proxy_left_is_charged_in_full() {
    let site = Site::new("", |_, _| Turn::says("Done."));
    let governor = Governor::with_ledger(site.ledger());
    let mut session = governor.session("proxy", "left", site.folder.path());
    let hold = Hold { id: "a".into(), is_turn: true, tokens: 700, cost: Money::DOLLAR, until: Moment(1) };
    assert!(session.set_aside(MAIN, hold).is_proceed() && session.commit().is_empty());
    let mut session = governor.session("proxy", "left", site.folder.path());
    let room = session.room(MAIN);
    assert_eq!((room.free, session.run().unwrap().spent().cost), (room.left, Money::DOLLAR));
}

#[test]
fn a_request_in_flight_at_shutdown_is_charged() {
    let (arrived, arrival) = std::sync::mpsc::channel();
    let arrived = Mutex::new(arrived);
    let mut site = Site::new("", move |_, _| {
        arrived.lock().unwrap().send(()).unwrap();
        Turn { fault: Fault::Stall, ..Turn::says("Well") }
    });
    let body = Api::Chat.request(true, Some(100), "Go.", &[]).to_string();
    let _connection = http::open(&site.address(), "POST /v1/chat/completions", &[], body.as_bytes());
    arrival.recv().unwrap();
    site.shut_down();
    assert!(site.runs()[0].spent.tokens > 100);
}
