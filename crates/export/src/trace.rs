//! A run's record as a trace: a span for each agent, and below it one for each model response and each tool call.

use std::collections::{HashMap, VecDeque};

use checkrein_core::{
    Call, CallKey, Entry, Happening, MAIN, Moment, Outcome, RunState, Status, Usage, Verdict, one_line,
};
use checkrein_ledger::{Error, Ledger};
use serde_json::{Map, Value, json};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use crate::otlp::Span;

/// The run's own span comes first.
const ROOT: usize = 0;
/// The conventions' names for makers, each with a word that the names of its models have.
const MAKERS: [(&str, &str); 10] = [
    ("claude", "anthropic"),
    ("gpt", "openai"),
    ("codex", "openai"),
    ("o1", "openai"),
    ("o3", "openai"),
    ("o4", "openai"),
    ("gemini", "gcp.gen_ai"),
    ("grok", "x_ai"),
    ("deepseek", "deepseek"),
    ("mistral", "mistral_ai"),
];

/// The spans of one run. Until they are written, a span's id is its place among them.
#[derive(Default)]
pub struct Trace {
    id: u128,
    has_content: bool,
    spans: Vec<Span>,
    /// How many entries have been read.
    pub entries: u64,
    /// When the last of them was.
    pub end: Moment,
    /// The places of spans: by the agent's id, by the response's id, and of the calls that have not come back.
    agents: HashMap<String, usize>,
    responses: HashMap<String, usize>,
    calls: HashMap<CallKey, VecDeque<usize>>,
    /// When each model request that is in flight was sent.
    holds: HashMap<String, Moment>,
}

impl Trace {
    /// That of the run with this id. Texts are left out unless it `has_content`.
    pub fn read(ledger: &Ledger, id: &str, has_content: bool) -> Result<Self, Error> {
        let agents = [(MAIN.to_owned(), ROOT)].into();
        let mut trace = Self { has_content, spans: vec![Span::default()], agents, ..Self::default() };
        let record = ledger.read(id, |entry| trace.add(entry))?;
        trace.close(&record.run);
        Ok(trace)
    }

    /// Its spans that have changed since the record had this many `entries`; all of them for none.
    pub fn spans(self, entries: u64) -> impl Iterator<Item = Value> {
        let trace = self.id;
        let id = move |place: u64| xxh3_64(&(trace ^ u128::from(place)).to_le_bytes()).max(1);
        let changed = self.spans.into_iter().filter(move |span| entries == 0 || span.changed_at > entries);
        changed.map(move |span| Span { id: id(span.id), parent: span.parent.map(id), ..span }.to_json(trace))
    }

    fn add(&mut self, entry: &Entry) {
        let (id, at) = (&entry.event.agent, entry.event.at);
        (self.entries, self.end) = (self.entries + 1, self.end.max(at));
        let agent = match &entry.event.what {
            Happening::Spawned { name, parent } => self.agent(id, name, parent, at),
            _ => self.agent(id, "subagent", MAIN, at),
        };
        let own = match &entry.event.what {
            Happening::Call(call) => self.call(agent, call, entry),
            Happening::Outcome(outcome) => self.outcome(outcome).unwrap_or(agent),
            Happening::Used(usage) => self.response(agent, usage, at).unwrap_or(agent),
            Happening::Hold(hold) => {
                self.holds.entry(hold.id.clone()).or_insert(at);
                agent
            }
            _ => agent,
        };
        self.verdict(own, entry);
        let mut next = Some(own as u64);
        while let Some(span) = next.and_then(|place| self.spans.get_mut(place as usize)) {
            (span.end, span.changed_at, next) = (span.end.max(at), self.entries, span.parent);
        }
    }

    /// Begins a span, which is named as the conventions have it.
    fn begin(&self, parent: usize, operation: &str, subject: &str, start: Moment) -> Span {
        let (id, parent, name) = (self.spans.len() as u64, Some(parent as u64), format!("{operation} {subject}"));
        let mut span = Span { id, parent, name, start, ..Span::default() };
        span.set("gen_ai.operation.name", operation);
        span
    }

    fn keep(&mut self, span: Span) -> usize {
        self.spans.push(span);
        self.spans.len() - 1
    }

    fn agent(&mut self, id: &str, name: &str, parent: &str, at: Moment) -> usize {
        if let Some(&known) = self.agents.get(id) {
            return known;
        }
        let (parent, name) = (self.agents.get(parent).copied().unwrap_or(ROOT), one_line(name, 100));
        let mut span = self.begin(parent, "invoke_agent", &name, at);
        span.set("gen_ai.agent.name", name);
        span.set("gen_ai.agent.id", id);
        let place = self.keep(span);
        self.agents.insert(id.to_owned(), place);
        place
    }

    fn call(&mut self, agent: usize, call: &Call, entry: &Entry) -> usize {
        let mut span = self.begin(agent, "execute_tool", &call.tool, entry.event.at);
        span.set("gen_ai.tool.name", call.tool.as_str());
        span.set("gen_ai.tool.call.id", call.id.as_deref());
        span.set("gen_ai.tool.call.arguments", self.has_content.then(|| Value::to_string(&call.args)));
        span.set("checkrein.step", entry.steps);
        span.set("checkrein.effect", json!(call.effect));
        match entry.verdict {
            Verdict::Refuse(_) | Verdict::Stop(_) => span.fail("refused", "checkrein did not let this call run"),
            _ => self.calls.entry(call.key()).or_default().push_back(self.spans.len()),
        }
        self.keep(span)
    }

    fn outcome(&mut self, outcome: &Outcome) -> Option<usize> {
        let place = self.calls.get_mut(&outcome.call)?.pop_front()?;
        let (span, text) = (self.spans.get_mut(place)?, self.has_content.then_some(&*outcome.text));
        span.set("gen_ai.tool.call.result", text);
        if outcome.failed {
            span.fail("tool_error", text.unwrap_or_default());
        }
        Some(place)
    }

    /// A response that is reported several times is one span, at its highest figures. A rejected request is none.
    fn response(&mut self, agent: usize, usage: &Usage, at: Moment) -> Option<usize> {
        let Usage { response, model, tokens, cost, .. } = usage;
        let sent = response.as_ref().and_then(|id| self.holds.remove(id));
        if tokens.total() == 0 && cost.0 == 0 {
            return None;
        }
        let place = response.as_ref().and_then(|id| self.responses.get(id).copied()).unwrap_or_else(|| {
            let mut span = Span { is_client: true, ..self.begin(agent, "chat", model, sent.unwrap_or(at)) };
            span.set("gen_ai.provider.name", maker_of(model));
            span.set("gen_ai.request.model", model.as_str());
            span.set("gen_ai.response.model", model.as_str());
            // Behind a proxy the id is that of the hold.
            span.set("gen_ai.response.id", response.as_deref().filter(|_| sent.is_none()));
            self.responses.extend(response.clone().map(|id| (id, self.spans.len())));
            self.keep(span)
        });
        let span = self.spans.get_mut(place)?;
        for (key, count) in [
            ("gen_ai.usage.input_tokens", tokens.total() - tokens.output),
            ("gen_ai.usage.output_tokens", tokens.output),
            ("gen_ai.usage.cache_read.input_tokens", tokens.cache_read),
            ("gen_ai.usage.cache_creation.input_tokens", tokens.cache_write.saturating_add(tokens.cache_write_long)),
        ] {
            span.set(key, span.attributes.get(key).and_then(Value::as_u64).unwrap_or(0).max(count));
        }
        let known = span.attributes.get("checkrein.cost_usd").and_then(Value::as_f64);
        span.set("checkrein.cost_usd", known.unwrap_or(0.0).max(cost.usd()));
        Some(place)
    }

    /// Any verdict but to proceed is an event of the span that it is about.
    fn verdict(&mut self, place: usize, entry: &Entry) {
        let (name, words) = match &entry.verdict {
            Verdict::Proceed => return,
            Verdict::Note(words) => ("checkrein.note", words),
            Verdict::Ask(words) => ("checkrein.ask", words),
            Verdict::Refuse(words) => ("checkrein.refuse", words),
            Verdict::Stop(hand_back) => ("checkrein.stop", &hand_back.stop.why),
        };
        let attributes = Map::from_iter(self.has_content.then(|| ("checkrein.message".to_owned(), json!(words))));
        if let Some(span) = self.spans.get_mut(place) {
            span.add_event(entry.event.at, name, &attributes);
        }
    }

    /// Fills in the run's own span. Its totals have names of their own, or a sum over spans would count them twice.
    fn close(&mut self, run: &RunState) {
        let (start, spent) = (run.start(), run.spent());
        self.id = xxh3_128(format!("{} {}", start.id, start.at.0).as_bytes()).max(1);
        self.end = self.end.max(start.at);
        let name = start.agent.as_deref().unwrap_or(&start.host);
        let own = self.begin(ROOT, "invoke_agent", name, start.at);
        let Some(root) = self.spans.first_mut() else { return };
        (root.name, root.start, root.attributes) = (own.name, own.start, own.attributes);
        root.set("gen_ai.agent.name", name);
        root.set("gen_ai.conversation.id", start.conversation.as_str());
        root.set("checkrein.run.id", start.id.as_str());
        root.set("checkrein.run.name", start.name.as_deref());
        root.set("checkrein.run.labels", start.labels.clone());
        root.set("checkrein.run.host", start.host.as_str());
        root.set("checkrein.run.project", start.project.as_str());
        root.set("checkrein.run.task", self.has_content.then_some(&*start.task));
        root.set("checkrein.run.attended", start.attended);
        root.set("checkrein.run.steps", spent.steps);
        root.set("checkrein.run.tokens", spent.tokens);
        root.set("checkrein.run.cost_usd", spent.cost.usd());
        let status = match run.status() {
            Status::Open => "open",
            Status::Finished => "finished",
            Status::Failed => "failed",
            Status::Stopped(_) => "stopped",
        };
        root.set("checkrein.run.status", status);
        if let Some(hand_back) = run.hand_back() {
            root.set("checkrein.run.stopped", hand_back.stop.reason.name());
            root.fail(status, &hand_back.headline());
        } else if run.status() == Status::Failed {
            root.fail(status, "its command ended in an error");
        }
    }
}

/// The record does not say who served a model, so its maker stands for the provider.
fn maker_of(model: &str) -> &'static str {
    let model = model.to_ascii_lowercase();
    let has = |word: &str| model.split(|c: char| !c.is_ascii_alphanumeric()).any(|part| part == word);
    MAKERS.iter().find(|(word, _)| has(word)).map_or("unknown", |(_, maker)| maker)
}
