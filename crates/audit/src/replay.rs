//! Puts a recorded run to the engine, event by event, and sums it up.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::path::{Path, PathBuf};

use checkrein_core::trace::{Fold, Trace};
use checkrein_core::{
    Amounts, Bill, Budget, CallKey, Entry, Event, Excerpt, Happening, Mode, Moment, Money, Outcome, Policy, RunState,
    Start, Tokens, Usage, one_line,
};
use checkrein_hosts::Item;
use checkrein_session::{Request, Response};

use crate::mute::Answers;
use crate::shortlist::Shortlist;
use crate::{Ending, Fault, Run, period};

/// How many of a run's latest entries are at hand to show why it is stuck.
const EVIDENCE: usize = 400;

/// What to keep of each run beyond its figures and evidence. Both take memory for every step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Keep {
    /// [`Run::timeline`], for the runs that a [`Page`](crate::Page) shows.
    pub timelines: bool,
    /// [`Run::entries`], for the runs that are stuck, pass the budget or ended at a limit.
    pub entries: bool,
}

/// What is the same for every replay of an audit.
#[derive(Debug)]
pub(crate) struct Terms {
    /// The project's policy, but only observing, and with no limits or rules.
    policy: Policy,
    unattended: Budget,
    attended: Budget,
    keep: Keep,
    shortlist: Shortlist,
}

impl Terms {
    pub fn new(policy: &Policy, keep: Keep) -> Self {
        let Policy { budget, attended, agents, rules, .. } = Policy::onlooker();
        let mut observing = Policy { budget, attended, agents, rules, ..policy.clone() };
        observing.stuck.mode = Mode::Observe;
        Self {
            policy: observing,
            unattended: policy.budget,
            attended: policy.attended,
            keep,
            shortlist: Shortlist::default(),
        }
    }
}

/// How a recorded run began. Leave out what the source does not say.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Heading<'a> {
    /// By default the file's name and the run's number in it.
    pub id: Option<&'a str>,
    pub at: Moment,
    pub host: Option<&'a str>,
    /// The folder that the agent worked in.
    pub project: &'a str,
    pub task: &'a str,
    pub attended: bool,
}

/// Takes the runs of one file.
#[derive(Debug)]
pub(crate) struct Sink<'t> {
    terms: &'t Terms,
    pub source: PathBuf,
    /// The other files that its runs go on in, which hold no runs of their own.
    pub parts: Vec<PathBuf>,
    format: &'static str,
    begun: u64,
    /// Whether a response's id names it in any file, so that one run may prove a copy of another.
    pub may_hold_copies: bool,
    pub runs: Vec<Replayed>,
    /// How many files the runs are from.
    pub files: usize,
    /// Those of them with lines that could not be read.
    pub damaged: Vec<Fault>,
}

/// A run, with what is needed to add it to others.
#[derive(Debug)]
pub(crate) struct Replayed {
    pub run: Run,
    pub receipts: Vec<Receipt>,
    pub may_be_copied: bool,
    pub is_copy: bool,
    pub answers: Answers,
    /// The models whose price was assumed.
    pub unpriced: BTreeSet<String>,
}

/// One model response that has an id.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Receipt {
    pub bill: Bill,
    /// How many calls came between it and the next.
    pub calls: u64,
}

impl<'t> Sink<'t> {
    pub fn new(terms: &'t Terms, source: &Path, format: &'static str) -> Self {
        let (source, runs, damaged) = (source.to_owned(), Vec::new(), Vec::new());
        Self { terms, source, parts: Vec::new(), format, begun: 0, may_hold_copies: false, runs, files: 0, damaged }
    }

    /// Counts a file that the runs are from.
    pub fn also_read(&mut self, path: &Path, damage: Option<String>) {
        self.files += 1;
        self.damaged.extend(damage.map(|why| Fault::new(path, why)));
    }

    /// Begins a run. Several may be under way at once; each counts when it is handed to [`end`](Self::end).
    pub fn begin(&mut self, heading: Heading) -> Replay<'t> {
        self.begun += 1;
        let numbered = || format!("{}#{}", self.source.file_name().unwrap_or_default().to_string_lossy(), self.begun);
        self.begin_recorded(Start {
            id: heading.id.map_or_else(numbered, |id| Excerpt::from(id).to_string()),
            at: heading.at,
            host: heading.host.map_or(self.format.to_owned(), |host| one_line(&Excerpt::from(host), 60)),
            project: heading.project.to_owned(),
            task: heading.task.into(),
            attended: heading.attended,
            ..Start::default()
        })
    }

    /// Begins a run that the engine has seen before.
    pub fn begin_recorded(&mut self, start: Start) -> Replay<'t> {
        let run = Run {
            id: start.id.clone(),
            source: self.source.to_string_lossy().into_owned(),
            format: self.format,
            host: start.host.clone(),
            task: start.task.to_string(),
            started: period::dated(start.at),
            attended: start.attended,
            ..Run::default()
        };
        Replay {
            terms: self.terms,
            now: start.at,
            cwd: PathBuf::from(&start.project),
            state: RunState::new(start),
            run,
            at_stop: None,
            latest: VecDeque::new(),
            timeline: Trace::default(),
            receipts: Vec::new(),
            responses: HashMap::new(),
            answers: Answers::default(),
            unpriced: BTreeSet::new(),
        }
    }

    /// Ends a run. With no `outcome`, one whose top agent gave a final answer counts as finished.
    pub fn end(&mut self, mut replay: Replay, outcome: Option<Ending>) {
        let (answers, unpriced) = (std::mem::take(&mut replay.answers), std::mem::take(&mut replay.unpriced));
        let receipts = if self.may_hold_copies { std::mem::take(&mut replay.receipts) } else { Vec::new() };
        let (mut run, may_be_copied) = (replay.sum_up(outcome), self.may_hold_copies);
        if self.terms.keep.timelines && !self.terms.shortlist.admits(&run) {
            run.timeline = Vec::new();
        }
        self.runs.push(Replayed { run, receipts, may_be_copied, is_copy: false, answers, unpriced });
    }
}

/// One run under way. Agents are named by id, [`MAIN`](checkrein_core::MAIN) for the top one.
#[derive(Debug)]
pub(crate) struct Replay<'t> {
    terms: &'t Terms,
    state: RunState,
    now: Moment,
    cwd: PathBuf,
    run: Run,
    /// What had been spent when stuck detection would have ended it.
    at_stop: Option<Amounts>,
    /// Its entries up to then.
    latest: VecDeque<Entry>,
    timeline: Trace,
    /// What has been counted for each response that has an id.
    receipts: Vec<Receipt>,
    /// Where each is among them.
    responses: HashMap<CallKey, usize>,
    answers: Answers,
    unpriced: BTreeSet<String>,
}

impl Replay<'_> {
    /// Sets the time of the events that follow. It never goes back.
    pub fn at(&mut self, at: Moment) -> &mut Self {
        self.now = self.now.max(at);
        self
    }

    /// Sets the folder that the calls that follow are made in, if it is known.
    pub fn enter(&mut self, cwd: &str) {
        if !cwd.is_empty() && self.cwd.as_os_str() != cwd {
            self.cwd = cwd.into();
        }
    }

    /// What the engine makes of the run so far.
    pub fn state(&self) -> &RunState {
        &self.state
    }

    /// Takes an item of a host's log as a session takes it from a hook.
    pub fn item(&mut self, agent: &str, item: &Item) {
        match item {
            Item::Spawned { name, parent } => self.spawned(agent, name, parent),
            Item::Used(usage) => self.used(agent, usage.into()),
            Item::Words(words) => self.words(agent, words),
            Item::Call(call) | Item::FinalCall(call) => _ = self.call(agent, call.into()),
            Item::Returned(call, result) => self.outcome(agent, Request::from(call).key(), result.as_result()),
            Item::Outcome(call, result) => self.outcome(agent, *call, result.as_result()),
            Item::Said(words, reply) => self.said(agent, words, reply),
            Item::Continued(message) => self.decide(agent, Happening::Continued(*message)),
            Item::Compacting => self.decide(agent, Happening::Compacting),
            Item::Withheld => self.decide(agent, Happening::Withheld),
            Item::Finished(words) => self.finished(agent, words),
            Item::Prompt { .. } | Item::Turn | Item::Caveat(_) | Item::Mark(_) | Item::Asked(_) | Item::Answered => {}
            Item::Plan(_) => {}
        }
    }

    /// A subagent has started.
    pub fn spawned(&mut self, agent: &str, name: &str, parent: &str) {
        self.decide(agent, Happening::Spawned { name: Excerpt::from(name).to_string(), parent: parent.to_owned() });
    }

    /// The agent's model answered. A response that is reported again counts once, at its highest figures.
    pub fn used(&mut self, agent: &str, response: Response) {
        self.used_with_fees(agent, response, Money(0));
    }

    /// As [`used`](Self::used), with what the response cost beside its tokens.
    pub fn used_with_fees(&mut self, agent: &str, response: Response, fees: Money) {
        if response.tokens.total() > self.counted(response.id).map_or(0, |receipt| receipt.tokens.total()) {
            let (mut usage, is_known) = response.priced(&self.terms.policy, self.now);
            usage.cost.0 = usage.cost.0.saturating_add(fees.0);
            self.unpriced.extend((!is_known).then(|| usage.model.clone()));
            self.decide(agent, Happening::Used(usage));
        }
    }

    /// The agent said this beside its calls.
    pub fn words(&mut self, agent: &str, words: &str) {
        if !words.trim().is_empty() {
            self.decide(agent, Happening::Words(words.into()));
        }
    }

    /// The agent made a call. Returns what ties its outcome to it, which for a call with an id is `CallKey::of_id`.
    pub fn call(&mut self, agent: &str, request: Request) -> CallKey {
        let call = request.describe(&self.terms.policy, self.state.start().project.as_ref(), &self.cwd);
        let key = call.key();
        self.decide(agent, Happening::Call(call));
        key
    }

    /// A call came back with a result or an error.
    pub fn outcome(&mut self, agent: &str, call: CallKey, result: Result<&str, &str>) {
        self.decide(agent, Happening::Outcome(Outcome::new(call, result)));
    }

    /// The agent took a turn with no call, got `reply`, and went on.
    pub fn said(&mut self, agent: &str, words: &str, reply: &str) {
        self.decide(agent, Happening::Said { words: words.into(), reply: reply.into() });
    }

    /// The agent took a turn of which nothing was recorded. As a call that never comes back, it counts but is not judged.
    pub fn unheard(&mut self, agent: &str, label: &str) {
        let tool_calls = self.run.tool_calls;
        self.call(agent, Request::new("turn", &label.into()));
        self.run.tool_calls = tool_calls;
    }

    /// The agent ended, with these words.
    pub fn finished(&mut self, agent: &str, words: &str) {
        self.decide(agent, Happening::Finished(words.into()));
    }

    /// A limit ended the run, though its outcome is a grade.
    pub fn met_limit(&mut self) {
        self.run.ended_at_limit = true;
    }

    fn decide(&mut self, agent: &str, what: Happening) {
        self.event(Event { at: self.now, agent: agent.to_owned(), what });
    }

    /// An event as the engine takes it.
    pub fn event(&mut self, mut event: Event) {
        match &mut event.what {
            Happening::Used(usage) if !self.count(usage) => return,
            // The settings may have changed since a call was recorded.
            Happening::Call(call) => {
                call.effect = self.terms.policy.tool(&call.tool).and_then(|tool| tool.effect).unwrap_or(call.effect);
            }
            _ => {}
        }
        let before = *self.state.spent();
        let verdict = self.state.decide(&self.terms.policy, &event).worded();
        let spent = *self.state.spent();
        match event.what {
            Happening::Used(_)
            | Happening::Words(_)
            | Happening::Caveat(_)
            | Happening::Unread(_)
            | Happening::Continued(_)
            | Happening::Compacting
            | Happening::Turn => {}
            Happening::Finished(_) => self.run.curve.add(spent),
            Happening::Call(_) => {
                let calls = spent.steps - before.steps;
                self.run.tool_calls += calls;
                self.receipts.last_mut().into_iter().for_each(|receipt| receipt.calls += calls);
                self.hold_to_budget(before.steps);
            }
            _ => {
                self.run.curve.add(spent);
                self.hold_to_budget(spent.steps);
            }
        }
        self.answers.observe(&event.what);
        self.keep(Entry { steps: spent.steps, event, verdict, caveat: None, breaches: Vec::new() });
    }

    fn counted(&mut self, response: Option<&str>) -> Option<&mut Bill> {
        Some(&mut self.receipts.get_mut(*self.responses.get(&CallKey::of_id(response?))?)?.bill)
    }

    /// Counts a response, and says whether it adds anything. A log may repeat one long after the engine has forgotten it.
    fn count(&mut self, usage: &Usage) -> bool {
        let before = match self.counted(usage.response.as_deref()) {
            Some(bill) => match (bill.tokens, bill.raise(usage).tokens) {
                (_, 0) => return false,
                (before, _) => before,
            },
            None => {
                let bill = Bill {
                    response: usage.response.as_deref().map(CallKey::of_id),
                    tokens: usage.tokens,
                    cost: usage.cost,
                };
                self.responses.extend(bill.response.map(|response| (response, self.receipts.len())));
                self.receipts.extend(bill.response.map(|_| Receipt { bill, calls: 0 }));
                self.run.model_calls += 1;
                Tokens::default()
            }
        };
        self.run.usage = self.run.usage.beyond(&before).plus(&usage.tokens);
        true
    }

    fn hold_to_budget(&mut self, last_step: u64) {
        let budget = if self.run.attended { &self.terms.attended } else { &self.terms.unattended };
        self.run.over_budget = self.run.over_budget.or_else(|| self.state.spent().overrun(budget, last_step));
    }

    fn keep(&mut self, entry: Entry) {
        if self.terms.keep.timelines {
            self.timeline.add(&entry);
        }
        if self.at_stop.is_none() {
            // An agent's name is needed long after it started.
            if self.latest.len() >= EVIDENCE && !self.terms.keep.entries {
                let is_spare = |entry: &Entry| !matches!(entry.event.what, Happening::Spawned { .. });
                self.latest.remove(self.latest.iter().take(EVIDENCE / 4).position(is_spare).unwrap_or(0));
            }
            self.latest.push_back(entry);
            self.at_stop = self.state.sighting().stop.as_ref().map(|_| *self.state.spent());
        }
    }

    fn evidence(&self, since: u64) -> Vec<Fold> {
        let mut trace = Trace::default();
        let shows = |entry: &&Entry| entry.steps >= since || matches!(entry.event.what, Happening::Spawned { .. });
        self.latest.iter().filter(shows).for_each(|entry| trace.add(entry));
        trace.folded()
    }

    fn sum_up(mut self, outcome: Option<Ending>) -> Run {
        let (sighting, spent) = (self.state.sighting().clone(), *self.state.spent());
        let outcome = outcome.or((self.state.status() == checkrein_core::Status::Finished).then_some(Ending::Finished));
        let ended_at_limit = self.run.ended_at_limit || outcome == Some(Ending::Limit);
        let was_cut = sighting.stop.is_some() || self.run.over_budget.is_some() || ended_at_limit;
        self.run.curve.add(spent);
        Run {
            outcome,
            ended_at_limit,
            spent,
            noted_at: sighting.noted_at,
            stuck_at: sighting.stop.as_ref().map(|stop| stop.step),
            after_stop: self.at_stop.map(|at_stop| spent.beyond(&at_stop)).unwrap_or_default(),
            evidence: sighting.stop.as_ref().map(|stop| self.evidence(stop.since.unwrap_or(0))).unwrap_or_default(),
            stop: sighting.stop,
            repeated_effects: sighting.repeated_effects,
            first_repeated: sighting.first_repeated,
            timeline: self.timeline.folded(),
            entries: if was_cut && self.terms.keep.entries { self.latest.into() } else { Vec::new() },
            ..self.run
        }
    }
}

/// Replays events that the engine has seen before, such as a run's [`entries`](Run::entries), under `policy`.
pub(crate) fn replay_events(policy: &Policy, start: Start, events: impl IntoIterator<Item = Event>) -> Run {
    let terms = Terms::new(policy, Keep::default());
    let mut replay = Sink::new(&terms, Path::new(""), "ledger").begin_recorded(start);
    events.into_iter().for_each(|event| replay.event(event));
    replay.sum_up(None)
}
