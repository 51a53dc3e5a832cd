//! Counters for Prometheus. The only label that comes from outside is the name of a model, and those are few.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use checkrein_core::{Money, Reason, Tokens, one_line, redacted};

use crate::accounts::lock;
use crate::billing::Charge;

/// This many models get a label of their own. Any later one counts as [`OTHER`].
const MOST_MODELS: usize = 100;
const OTHER: &str = "other";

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
    /// By the label of each model that has billed anything.
    models: Mutex<BTreeMap<String, Billed>>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Billed {
    responses: u64,
    tokens: Tokens,
    cost: Money,
}

impl Billed {
    fn by_kind(&self) -> [(&'static str, u64); 4] {
        let Tokens { input, cache_read, cache_write, cache_write_long, output } = self.tokens;
        let cache_write = cache_write.saturating_add(cache_write_long);
        [("input", input), ("cache_read", cache_read), ("cache_write", cache_write), ("output", output)]
    }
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

    pub fn charge(&self, &Charge { ref model, tokens, cost, is_estimate, .. }: &Charge) {
        self.estimated.fetch_add(if is_estimate { cost.0 } else { 0 }, Relaxed);
        self.tokens.fetch_add(tokens.total(), Relaxed);
        self.cost.fetch_add(cost.0, Relaxed);
        // A request for a model that does not exist is not billed, and so takes no label.
        if tokens.total() > 0 || cost.0 > 0 {
            let mut models = lock(&self.models);
            let label = if models.contains_key(model) { model.clone() } else { one_line(&redacted(model), 100) };
            let has_room = models.len() < MOST_MODELS || models.contains_key(&label);
            let billed = models.entry(if has_room { label } else { OTHER.to_owned() }).or_default();
            (billed.responses, billed.tokens) = (billed.responses + 1, billed.tokens.plus(&tokens));
            billed.cost.0 = billed.cost.0.saturating_add(cost.0);
        }
    }

    pub fn requests(&self) -> u64 {
        self.requests.load(Relaxed)
    }

    pub fn render(&self, stops: &[(Reason, u64)]) -> String {
        let by_reason =
            stops.iter().map(|(reason, count)| format!("{{reason=\"{}\"}} {count}", reason.name())).collect();
        let (mut responses, mut tokens, mut costs) = (Vec::new(), Vec::new(), Vec::new());
        for (name, billed) in lock(&self.models).iter() {
            // A name has no control character, and Prometheus escapes the rest as JSON does.
            let model = serde_json::json!(name);
            responses.push(format!("{{model={model}}} {}", billed.responses));
            tokens.extend(billed.by_kind().map(|(kind, count)| format!("{{model={model},kind=\"{kind}\"}} {count}")));
            costs.push(format!("{{model={model}}} {}", billed.cost.usd()));
        }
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
            ("stops_total", "counter", "Runs that were stopped, by the reason.", by_reason),
            ("model_responses_total", "counter", "Responses that were charged, by model.", responses),
            ("model_tokens_total", "counter", "Tokens charged, by model and kind.", tokens),
            ("model_cost_usd_total", "counter", "Dollars charged, by model.", costs),
        ];
        let mut page = String::new();
        for (name, kind, help, samples) in families {
            let _ = writeln!(page, "# HELP checkrein_{name} {help}\n# TYPE checkrein_{name} {kind}");
            page.extend(samples.iter().map(|sample| format!("checkrein_{name}{sample}\n")));
        }
        page
    }
}
