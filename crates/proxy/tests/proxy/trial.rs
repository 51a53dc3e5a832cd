//! The seeded model and agents of a trial of the ceiling.

use std::net::TcpStream;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::http::Message;
use crate::provider::{APIS, Api, Fault, Turn};

/// A number below `bound` that depends on nothing but its seed and its name.
pub fn pick(seed: u64, name: impl std::fmt::Debug, bound: u64) -> u64 {
    xxh3_64_with_seed(format!("{name:?}").as_bytes(), seed) % bound
}

/// How much the model had written of the responses that are cut off, one in ten.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cuts {
    None,
    /// All that its cap allows. It bills its output at once and never sends it, so the proxy cannot tell.
    AtTheCap,
    /// Any amount, and again the proxy cannot tell.
    Unseen,
    /// Any amount. It sends what it writes, and one response in four begins with unseen reasoning that takes time.
    Anywhere,
}

pub const CUTS: [Cuts; 4] = [Cuts::AtTheCap, Cuts::None, Cuts::Anywhere, Cuts::Unseen];

/// What the model does with the request of this number.
pub fn turn(seed: u64, cuts: Cuts, number: usize, request: &Message) -> Turn {
    let fault = match pick(seed, ("fault", number), 20) {
        0 | 1 if cuts != Cuts::None => Fault::Cut,
        2 => Fault::Status(429),
        3 => Fault::Status(500),
        _ => Fault::None,
    };
    let output = if fault == Fault::Cut && cuts == Cuts::AtTheCap { 131_072 } else { 1 + pick(seed, number, 1200) };
    let input = request.body.len() as u64 / (1 + pick(seed, "bytes a token", 4));
    let unseen = if pick(seed, ("reasons", number), 4) == 0 { pick(seed, ("unseen", number), 100) } else { 0 };
    Turn {
        input,
        output,
        fault,
        reasons: (cuts == Cuts::Anywhere).then_some(unseen),
        ..Turn::runs(&format!("cat part_{number}"))
    }
}

/// The output cap of an agent's requests, if it sets one.
pub fn cap(seed: u64, agent: u64) -> Option<u64> {
    (api(seed, agent) == Api::Anthropic || pick(seed, ("capped", agent), 8) > 0)
        .then(|| 200 + pick(seed, ("cap", agent), 800))
}

fn api(seed: u64, agent: u64) -> Api {
    APIS[pick(seed, ("api", agent), 4) as usize]
}

/// An agent that asks until it is stopped, and asks again after any failure. `open` is given a request's first line,
/// one more header and the body.
pub fn work(seed: u64, agent: u64, cap: Option<u64>, open: impl Fn(&str, &str, &[u8]) -> TcpStream) {
    let (api, is_streamed) = (api(seed, agent), pick(seed, ("streamed", agent), 2) == 0);
    let (mut steps, mut retries) = (Vec::new(), 0);
    for turn in 0.. {
        let body = api.request(is_streamed, cap, &format!("Task {agent}."), &steps).to_string();
        let tries = format!("x-stainless-retry-count: {retries}");
        let connection = open(&format!("POST {}", api.path(is_streamed)), &tries, body.as_bytes());
        let hangs_up = pick(seed, ("hangs up", agent, turn), 20) == 0;
        let response = if hangs_up { Message::default() } else { Message::read(&connection) };
        if response.text().contains("checkrein stopped this run") {
            return;
        }
        if response.status() == 503 {
            std::thread::sleep(std::time::Duration::from_millis(500));
        }
        retries = if response.status() == 200 && response.is_whole { 0 } else { retries + 1 };
        if retries == 0 {
            let result = "a line\n".repeat(pick(seed, ("result", agent, turn), 30) as usize);
            steps.truncate(if steps.len() < 4 { 4 } else { 0 });
            steps.push((format!("call_{agent}_{turn}"), "cat part".to_owned(), result));
        }
    }
}

/// Prints the shares of their limits that trials of one kind were billed, and holds them to the least for that kind.
pub fn sum_up(cuts: Cuts, mut shares: Vec<f64>) {
    shares.sort_by(f64::total_cmp);
    let (Some(least), Some(median)) = (shares.first(), shares.get(shares.len() / 2)) else { return };
    let short = shares.iter().filter(|share| **share < 0.9).count();
    println!("{cuts:?}: {} trials billed at least {least:.4}, median {median:.4}; {short} under 0.9", shares.len());
    match cuts {
        Cuts::None | Cuts::AtTheCap => assert_eq!(short, 0),
        Cuts::Anywhere => assert!(*least >= 0.8),
        // Each cut response is charged all the output that was held for it.
        Cuts::Unseen => {}
    }
}
