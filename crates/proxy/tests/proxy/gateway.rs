//! What a shared proxy forwards, and whose runs are whose.

use std::io::Write;

use checkrein_core::Money;
use flate2::write::GzEncoder;
use serde_json::json;

use crate::provider::{Api, Fault, Turn};
use crate::site::{RUN, Site};

const CHAT: &str = "POST /v1/chat/completions";

fn site(settings: &str) -> Site {
    Site::new(settings, |number, _| Turn::says(&format!("Answer {number}.")))
}

#[test]
fn a_run_is_named_by_header_or_path_among_those_of_its_key() {
    let site = site("[budget]\nsteps = 1");
    let (ann, bob) = ("authorization: Bearer sk-ann", "authorization: Bearer sk-bob");
    let request = Api::Chat.request(false, Some(9), "Go.", &[]);
    let is_served = |path, headers: &[&str]| !site.post(path, headers, &request).text().contains("checkrein");
    assert!(is_served("/v1/chat/completions", &[ann, RUN]));
    assert!(!is_served("/run/one/v1/chat/completions", &[ann]));
    assert!(is_served("/run/one/openai/v1/chat/completions", &[bob]));
    assert!(is_served("/v1/chat/completions", &[ann]) && is_served("/v1/chat/completions", &[ann]));
    assert!(site.provider.requests().iter().all(|sent| !sent.head.contains("checkrein") && sent.head.contains("sk-")));
}

#[test]
fn fresh_run_names_and_restarts_do_not_get_round_the_daily_ceiling() {
    let mut site = Site::new("[proxy]\ndaily_cost = 0.01", |_, _| Turn { output: 90, ..Turn::says("Done.") });
    for round in 0..2 {
        std::thread::scope(|scope| {
            for run in 0..16 {
                let site = &site;
                scope.spawn(move || site.ask(Api::Chat, false, &[&format!("x-checkrein-run: {round}-{run}")]));
            }
        });
        site.restart();
    }
    assert!(Money(9_000_000) <= site.bill() && site.bill() <= Money(10_000_000), "{}", site.bill());
    let refused = site.ask(Api::Chat, false, &[RUN]);
    assert!(refused.status() == 402 && refused.text().contains("daily_cost"));
    assert_eq!(site.ask(Api::Chat, false, &[RUN, "authorization: Bearer other"]).status(), 200);
}

#[test]
fn fresh_run_names_do_not_get_round_it_where_the_server_adds_a_prompt_of_its_own() {
    let site = Site::new("[proxy]\ndaily_cost = 0.25", |_, _| Turn { input: 20_000, ..Turn::says("Done.") });
    std::thread::scope(|scope| {
        for run in 0..16 {
            let site = &site;
            scope.spawn(move || site.ask(Api::Chat, false, &[&format!("x-checkrein-run: {run}")]));
        }
    });
    assert_eq!(site.bill(), Money(6 * 40_100_000));
}

#[test]
fn no_credential_is_stored() {
    let site = site("");
    let request = Api::Gemini.request(false, None, "Go.", &[]);
    site.post("/v1beta/models/mock:generateContent?key=plainword1", &["authorization: Bearer plainword2"], &request);
    let mut folders = vec![site.ledger().home().to_owned()];
    while let Some(path) = folders.pop() {
        folders.extend(path.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()));
        let kept = format!("{path:?} {}", String::from_utf8_lossy(&std::fs::read(&path).unwrap_or_default()));
        assert!(!kept.contains("plainword"), "{path:?}");
    }
    assert!(site.runs().len() == 1 && site.provider.requests()[0].head.contains("?key=plainword1"));
}

#[test]
fn what_cannot_be_metered_is_not_forwarded() {
    let site = site("");
    let elsewhere = format!("POST http://{}/v1/chat/completions", site.provider.address);
    let large = format!("content-length: {}", 65 << 20);
    for (line, header, body, status) in [
        ("POST /v1/batches", "a: b", "{}", 403),
        ("POST /v1/messages/batches", "a: b", "{}", 403),
        ("POST /v1/threads/1/runs", "a: b", "{}", 403),
        ("GET /v1/responses", "upgrade: websocket", "", 426),
        ("POST /v1/responses", "a: b", r#"{"background": true}"#, 403),
        ("POST /v1/batches/../messages/count_tokens", "a: b", "{}", 400),
        (&elsewhere, "a: b", "{}", 400),
        (CHAT, "a: b", r#"{"max_tokens": 1, "max_t\u006fkens": 99999}"#, 400),
        (CHAT, "a: b", r#"{"max_tokens": 1} {}"#, 400),
        (CHAT, "a: b", r#"{"messages": [{"role": "user"},]}"#, 400),
        (CHAT, "content-encoding: br", "{}", 415),
        (CHAT, "content-encoding: gzip", "{}", 400),
    ] {
        assert_eq!(site.send(line, &[header], body.as_bytes()).status(), status, "{line} {body}");
    }
    let mut stream = std::net::TcpStream::connect(site.address()).unwrap();
    write!(stream, "{CHAT} HTTP/1.1\r\n{large}\r\n\r\n").unwrap();
    assert_eq!(crate::http::Message::read(&stream).status(), 413);
    assert!(site.provider.requests().is_empty());
}

#[test]
fn free_endpoints_pass_and_embeddings_are_metered_as_no_step() {
    let site = site("");
    assert_eq!(site.send("GET /v1/models", &[], b"").status(), 200);
    assert_eq!(site.post("/v1/messages/count_tokens", &[], &json!({})).status(), 200);
    assert_eq!(site.post("/v1/conversations/conv_1/items", &[], &json!({})).status(), 200);
    assert!(site.runs().is_empty());
    site.post("/v1/embeddings", &[], &json!({"model": "mock", "input": ["some words"]}));
    assert_eq!((site.runs()[0].spent.steps, site.runs()[0].spent.cost), (0, Money(site.bill().0 / 4)));
}

#[test]
fn a_compressed_body_is_read_within_a_bound_and_forwarded_as_it_came() {
    let site = site("");
    let gzip = |plain: &[u8]| {
        let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(plain).and_then(|()| encoder.finish()).unwrap()
    };
    let plain = Api::Chat.request(false, Some(9), "Go.", &[]).to_string();
    let zstd = ruzstd::encoding::compress_to_vec(plain.as_bytes(), ruzstd::encoding::CompressionLevel::Fastest);
    for (coding, body) in [("gzip", gzip(plain.as_bytes())), ("zstd", zstd)] {
        assert_eq!(site.send(CHAT, &[&format!("content-encoding: {coding}")], &body).status(), 200);
        assert_eq!(site.provider.requests().last().unwrap().body, body);
    }
    assert_eq!(site.send(CHAT, &["content-encoding: gzip"], &gzip(&[b' '; 1 << 20]).repeat(65)).status(), 413);
}

#[test]
fn a_redirect_is_not_followed_or_passed_on() {
    let site = Site::new("", |_, _| Turn { fault: Fault::Status(307), ..Turn::default() });
    assert_eq!(site.ask(Api::Chat, false, &[]).status(), 502);
}

#[test]
fn nothing_is_sent_without_the_ledger() {
    let site = site("[proxy]\ndaily_cost = 1");
    std::fs::create_dir_all(site.ledger().home()).unwrap();
    site.write("ledger/accounts", "a file in the folder's place");
    assert_eq!((site.ask(Api::Chat, false, &[]).status(), site.send("GET /healthz", &[], b"").status()), (503, 503));
    assert!(site.provider.requests().is_empty());
}

#[test]
fn health_and_metrics_are_served() {
    let site = site("");
    site.ask(Api::Chat, false, &[]);
    assert_eq!(site.send("GET /healthz", &[], b"").status(), 200);
    assert!(site.send("GET /metrics", &[], b"").text().contains("\ncheckrein_tokens_total 30\n"));
}
