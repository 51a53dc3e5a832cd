//! Counters for Prometheus. No label comes from a request.

use std::fmt::Write;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use checkrein_core::Money;

/// What became of a model request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// The model's response went to the client.
    Answered,
    /// The provider turned it down.
    Rejected,
    /// The response was lost or cut off.
    Cut,
    /// Its response had a call that was refused.
    CallRefused,
    /// Its run or its agent is stopped.
    Stopped,
    /// Its key is at its daily ceiling.
    OverDailyCost,
    /// It could not be read, or could not be metered.
    Invalid,
    /// The ledger could not be had.
    NoLedger,
}

const FATES: [&str; 8] =
    ["answered", "rejected", "cut", "call_refused", "stopped", "over_daily_cost", "invalid", "no_ledger"];

#[derive(Debug, Default)]
pub struct Metrics {
    requests: AtomicU64,
    fates: [AtomicU64; FATES.len()],
    tokens: AtomicU64,
    cost: AtomicU64,
    estimated: AtomicU64,
    held: AtomicU64,
    waits: AtomicU64,
}

/// Counts money as held, until it is dropped.
pub struct Held<'m>(&'m Metrics, Money);

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.0.held.fetch_sub(self.1.0, Relaxed);
    }
}

impl Metrics {
    pub fn begin(&self) {
        self.requests.fetch_add(1, Relaxed);
    }

    pub fn end(&self, fate: Fate) {
        self.fates.get(fate as usize).map(|count| count.fetch_add(1, Relaxed));
    }

    pub fn wait(&self) {
        self.waits.fetch_add(1, Relaxed);
    }

    pub fn hold(&self, cost: Money) -> Held<'_> {
        self.held.fetch_add(cost.0, Relaxed);
        Held(self, cost)
    }

    pub fn charge(&self, tokens: u64, cost: Money, is_estimate: bool) {
        self.estimated.fetch_add(if is_estimate { cost.0 } else { 0 }, Relaxed);
        self.tokens.fetch_add(tokens, Relaxed);
        self.cost.fetch_add(cost.0, Relaxed);
    }

    pub fn requests(&self) -> u64 {
        self.requests.load(Relaxed)
    }

    pub fn render(&self) -> String {
        let fates = self.fates.each_ref().map(|count| count.load(Relaxed));
        let by_fate = FATES.iter().zip(fates).map(|(fate, count)| format!("{{outcome=\"{fate}\"}} {count}")).collect();
        let one = |value: f64| vec![format!(" {value}")];
        let dollars = |sum: &AtomicU64| one(Money(sum.load(Relaxed)).usd());
        let in_flight = self.requests().saturating_sub(fates.iter().sum());
        let families = [
            ("requests_total", "counter", "Model requests, by what became of them.", by_fate),
            ("requests_in_flight", "gauge", "Model requests under way or waiting.", one(in_flight as f64)),
            ("tokens_total", "counter", "Tokens charged to runs.", one(self.tokens.load(Relaxed) as f64)),
            ("cost_usd_total", "counter", "Dollars charged to runs.", dollars(&self.cost)),
            (
                "estimated_usd_total",
                "counter",
                "Those of them that were charged by estimate.",
                dollars(&self.estimated),
            ),
            ("held_usd", "gauge", "Dollars set aside for requests in flight, and not spent.", dollars(&self.held)),
            ("waits_total", "counter", "Requests that had to wait for room.", one(self.waits.load(Relaxed) as f64)),
        ];
        let mut page = String::new();
        for (name, kind, help, samples) in families {
            let _ = writeln!(page, "# HELP checkrein_{name} {help}\n# TYPE checkrein_{name} {kind}");
            page.extend(samples.iter().map(|sample| format!("checkrein_{name}{sample}\n")));
        }
        page
    }
}
