//! One atomic update of a conversation's current run: the way in for every entry.

mod granting;
mod handover;
mod holding;
mod items;
mod joining;
mod labelling;
mod memo;
mod notifying;
mod periods;
mod plan;
mod prompting;
mod running;
mod waiting;
mod watching;

use std::cell::RefCell;
use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use checkrein_core::LIBRARY;
use checkrein_core::rules::{self, Given, Need, Score};
use checkrein_core::{
    Call, CallKey, Event, Happening, Limits, MAIN, Moment, Money, Outcome, PROXY, Policy, RunState, Standing, Start,
    Status, Terms, Tokens, Usage, Verdict, redacted,
};
use checkrein_ledger::{Error as LedgerError, Ledger, Pin};
use checkrein_models::{ToolResult, has_failed};

pub use self::holding::LAPSED;
use self::joining::Member;
pub use self::waiting::Patience;
use crate::facts::Repository;
use crate::loaded::Loaded;
use crate::notify::Outbox;
use crate::{Enclosing, Fault, Governor, Project, Request};

/// Remembers the ledger's faults until the next call, since hosts show nothing at most other events.
const UNTOLD: &str = "untold";

/// The request that begins a run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Prompt<'a> {
    /// What was asked.
    pub text: &'a str,
    /// The top agent's name, if it has one of its own.
    pub agent: Option<&'a str>,
    /// Whether a person is watching. When in doubt, nobody is.
    pub attended: bool,
    /// What its client calls the run.
    pub name: Option<&'a str>,
    /// Its labels, besides the governor's.
    pub labels: &'a [String],
    /// The shell line that has its host go on with it.
    pub resume: Option<&'a str>,
}

/// One model response, as its usage was reported.
#[derive(Clone, Copy, Debug, Default)]
pub struct Response<'a> {
    /// Its id. A response reported several times counts once.
    pub id: Option<&'a str>,
    /// The model's name.
    pub model: &'a str,
    /// Its tokens.
    pub tokens: Tokens,
    /// What the host says that it cost. This counts unless it is zero or the project prices the model itself.
    pub cost: Option<Money>,
}

impl Response<'_> {
    /// Whether it has nothing to count.
    pub fn is_empty(&self) -> bool {
        self.tokens.total() == 0 && self.cost.is_none_or(|cost| cost.0 == 0)
    }

    /// The response as the engine takes it, and whether its price is known rather than assumed.
    pub fn priced(&self, policy: &Policy, at: Moment) -> (Usage, bool) {
        let price = checkrein_models::price_with(&policy.prices, self.model, &self.tokens, at).or_stated(self.cost);
        let model = checkrein_core::one_line(self.model, 100);
        let (response, tokens) = (self.id.map(str::to_owned), self.tokens);
        (Usage { response, model, tokens, cost: price.cost, is_estimate: false }, price.known)
    }
}

/// A conversation's runs, locked against every other process until [`commit`](Self::commit).
///
/// Agents are named by id: [`MAIN`] for the top one. Nothing here fails: with broken settings or a ledger that cannot be
/// written it goes on as best it can, and `commit` returns what the person must be told.
#[derive(Debug)]
pub struct Session<'g> {
    governor: &'g Governor,
    ledger: &'g Ledger,
    stored: checkrein_ledger::Session<'g>,
    /// What the ledger knows the conversation by.
    key: String,
    host: String,
    /// Its host's id for the conversation.
    id: String,
    cwd: PathBuf,
    project: Project,
    policy: Arc<Policy>,
    /// What is wrong with the settings or the rules.
    broken: Vec<Fault>,
    /// What else the person must be told, which the run's caveats have already.
    notices: Vec<Fault>,
    /// The keys of the memo that could not be read.
    unreadable: RefCell<Vec<String>>,
    rule_files: Vec<String>,
    has_prompt: bool,
    patience: Option<Patience>,
    /// Whether the last event was a call.
    is_call: bool,
    is_local: bool,
    /// Whether this update's call has an argument that it does not show.
    is_partial: bool,
    /// Its host's command line, if a plugin has told it.
    started: Vec<String>,
    member: Option<Member<'g>>,
    /// The labels of the model request that this update is about, if it is about one.
    labels: Option<Vec<String>>,
    /// How the run's pools stood with their budgets, when this update last looked.
    standings: Vec<Standing>,
    /// Why their books could not be had.
    books_failure: Option<LedgerError>,
    outbox: Outbox,
    now: Moment,
}

pub(crate) fn key(host: &str, id: &str) -> String {
    [host, "/", id].concat()
}

impl Governor {
    /// Opens the conversation that `host` calls `id`, whose agent is now working in `cwd`.
    pub fn session(&self, host: &str, id: &str, cwd: &Path) -> Session<'_> {
        let Ok(session) = self.open(host, id, cwd, |key| Ok::<_, Infallible>(self.ledger.session(key)));
        session
    }

    /// As [`session`](Self::session), for a caller that must not go on unless the ledger itself keeps the count.
    pub fn try_session(&self, host: &str, id: &str, cwd: &Path) -> Result<Session<'_>, LedgerError> {
        self.open(host, id, cwd, |key| self.ledger.try_session(key))
    }

    /// Whether its ledger has this run, with its command under way.
    pub fn can_join(&self, run: &Enclosing) -> bool {
        self.ledger.try_session(&key(&run.host, &run.id)).is_ok_and(|stored| joining::is_open(&stored))
    }

    fn open<'g, E>(
        &'g self,
        host: &str,
        id: &str,
        cwd: &Path,
        lock: impl Fn(&str) -> Result<checkrein_ledger::Session<'g>, E>,
    ) -> Result<Session<'g>, E> {
        if let Some(enclosing) = self.enclosing.as_deref() {
            let shared = key(&enclosing.host, &enclosing.id);
            let stored = lock(&shared)?;
            let reporter = (enclosing.host != host || enclosing.id != id).then(|| host.to_owned());
            if reporter.is_none() || joining::is_open(&stored) {
                let prefix = key(host, if reporter.is_some() { id } else { enclosing.top() }) + " ";
                let member = Some(Member { enclosing, reporter, prefix });
                let mut session = Session { member, key: shared, ..self.govern(stored, host, id, cwd) };
                session.arrive();
                return Ok(session);
            }
        }
        Ok(self.govern(lock(&key(host, id))?, host, id, cwd))
    }

    /// Marks a conversation as in use, so that a ledger in memory keeps it however many others come.
    pub fn pin(&self, host: &str, id: &str) -> Pin {
        self.ledger.pin(&key(host, id))
    }

    pub(crate) fn govern<'g>(
        &'g self,
        stored: checkrein_ledger::Session<'g>,
        host: &str,
        id: &str,
        cwd: &Path,
    ) -> Session<'g> {
        let (key, id) = (key(host, id), id.to_owned());
        let Loaded { project, policy, broken, rule_files } = self.load(stored.run(), cwd);
        let (governor, ledger, host, cwd, now) = (self, &self.ledger, host.to_owned(), cwd.to_owned(), crate::now());
        let (notices, unreadable, has_prompt, is_call, is_local, member, standings, books_failure) = Default::default();
        Session {
            governor,
            ledger,
            stored,
            key,
            host,
            id,
            cwd,
            project,
            policy,
            broken,
            notices,
            unreadable,
            rule_files,
            has_prompt,
            patience: None,
            is_call,
            is_local,
            is_partial: false,
            started: Vec::new(),
            member,
            labels: None,
            standings,
            books_failure,
            outbox: Outbox::default(),
            now,
        }
    }
}

impl Session<'_> {
    /// The current run, if one has begun.
    pub fn run(&self) -> Option<&RunState> {
        self.stored.run()
    }

    /// The policy that it is held to, its own limits included.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// The time that this update's events get.
    pub fn now(&self) -> Moment {
        self.now
    }

    /// Begins a new run, with a fresh budget. Only a person's prompt should: any other would reset the limits.
    ///
    /// A run whose stop was lifted goes on instead.
    pub fn begin(&mut self, prompt: Prompt) {
        if self.has_joined() {
            return;
        }
        if self.run().is_some_and(RunState::is_lifted) {
            let _ = self.decide(MAIN, Happening::Resumed(self.runner()));
            return;
        }
        let status = self.run().map(RunState::status);
        if status == Some(Status::Open) {
            self.take_stock(None);
        }
        let left_a_breach = self.run().is_some_and(|run| run.conduct().has_a_standing_breach());
        let earlier =
            self.run().and_then(|run| run.conduct().bequeath(&self.policy.rules, status == Some(Status::Finished)));
        let limits = self.governor.limits_for(prompt.attended);
        self.find_files(limits);
        let read_before = self.run().map(|run| run.conduct().files_read().to_vec()).unwrap_or_default();
        let waived = self.run().map(|run| run.conduct().waived().to_vec()).unwrap_or_default();
        self.stored.begin(self.start_of(prompt));
        self.mark_as_latest();
        waived.into_iter().for_each(|rule| drop(self.decide(MAIN, Happening::Waived(rule))));
        let mut settings = self.project.settings.iter().filter_map(|path| path.to_str()).map(str::to_owned);
        let (settings, outer_settings) = (settings.next(), settings.collect());
        let (rule_files, is_timed_by_requests) = (self.rule_files.clone(), self.host == PROXY);
        let terms = Terms { settings, outer_settings, rule_files, limits, is_timed_by_requests };
        if terms != Terms::default() {
            let _ = self.decide(MAIN, Happening::Bound(terms));
        }
        // The model still knows what it read for the last prompt.
        let is_used = |rule: &rules::Rule| {
            rule.check.needs(Need::Reads) && rule.check.spec().is_none_or(|spec| spec.name != "reads")
        };
        let read_before = if self.policy.rules.iter().any(is_used) { read_before } else { Vec::new() };
        self.give(MAIN, Given { read_before, earlier, ..Given::default() });
        self.watch_run(left_a_breach);
        self.check_notifiers();
        self.count_run();
        self.begin_on_plan();
    }

    fn start_of(&self, prompt: Prompt) -> Start {
        let (ledger, labels) = (self.ledger, self.labels_with(prompt.labels));
        let is_lasting = ledger.is_on_disk() || ledger.blocks();
        let is_elsewhere = ledger.is_on_disk() && ledger.to_string() != Ledger::of_user().to_string();
        let folder = is_elsewhere.then(|| std::path::absolute(ledger.to_string()).ok()).flatten();
        Start {
            id: String::new(),
            at: self.now,
            host: self.host.clone(),
            project: self.project.root.to_string_lossy().into_owned(),
            task: prompt.text.into(),
            agent: prompt.agent.map(|name| self.recorded_name(name)),
            attended: prompt.attended,
            conversation: if is_lasting { redacted(&self.id) } else { String::new() },
            name: prompt.name.map(redacted),
            labels,
            ledger: folder.map(|folder| folder.to_string_lossy().into_owned()),
            resume: prompt.resume.map(redacted),
            process: self.runner(),
        }
    }

    /// Loads the files that apply to a new run. It stays in the last run's project if its agent has only gone on to
    /// another work tree of that, or to a place with no files of its own.
    fn find_files(&mut self, limits: Limits) {
        let read = |project, began_with| self.governor.read(project, began_with, limits);
        let loaded = if self.run().is_some() {
            let (last, here) = (&self.project, Project::find(&self.cwd));
            if last.is_kin(&here.root) {
                read(Project::at(&last.root, &self.cwd), None)
            } else {
                let (here, is_whole) = (read(here, None), last.settings.iter().all(|path| path.exists()));
                let is_left = here.project.is_governed(&here.rule_files) || !is_whole || !last.root.exists();
                if is_left { here } else { read(last.clone(), None) }
            }
        } else if limits != Limits::default() {
            let key = (&self.project, &self.rule_files, limits);
            self.governor.lately(key, || read(self.project.clone(), Some(&self.rule_files)))
        } else {
            return;
        };
        (self.project, self.policy) = (loaded.project, loaded.policy);
        (self.broken, self.rule_files) = (loaded.broken, loaded.rule_files);
    }

    /// The rules in brief, for the agent: at the start, and again when its context has been compacted.
    pub fn briefing(&self) -> Option<String> {
        rules::briefing(&self.policy.rules)
    }

    /// How the current run stands with each rule in force.
    pub fn scorecard(&self) -> Vec<Score> {
        self.run().map(|run| run.scorecard(&self.policy)).unwrap_or_default()
    }

    /// A subagent has started. Saying so again changes nothing.
    pub fn spawned(&mut self, agent: &str, name: &str, parent: &str) {
        let _ = self.decide(
            agent,
            Happening::Spawned { name: self.recorded_name(name), parent: self.agent(parent).to_owned() },
        );
    }

    /// The agent is about to ask its model. The verdict is to proceed or to stop.
    pub fn turn(&mut self, agent: &str) -> Verdict {
        self.decide(agent, Happening::Turn)
    }

    /// The agent's model answered.
    pub fn used(&mut self, agent: &str, response: Response) {
        if response.is_empty() || self.leaves_usage_to_proxy() {
            return;
        }
        let (usage, known) = response.priced(&self.policy, self.now);
        if !known {
            self.unpriced(&usage.model);
        }
        let _ = self.decide(agent, Happening::Used(usage));
    }

    /// What a response would count as.
    pub fn cost_of(&self, response: Response) -> Money {
        response.priced(&self.policy, self.now).0.cost
    }

    /// The agent said this beside its calls.
    pub fn words(&mut self, agent: &str, words: &str) {
        if !words.trim().is_empty() {
            let _ = self.decide(agent, Happening::Words(words.into()));
        }
    }

    /// The agent wants to make a call. The verdict is never a note.
    pub fn call(&mut self, agent: &str, request: Request) -> Verdict {
        self.begin_if_needed();
        let offer = self.take_offer(agent, request);
        let (call, reach) = request.describe_in(Repository::Real, &self.policy, &self.project.root, &self.cwd);
        let replaces = offer.and_then(|taken| taken.replaced);
        let call = Call { replaces, is_partial: self.is_partial && offer.is_none(), ..call };
        let watched = (reach.runs_a_program || !reach.files.is_empty()).then(|| call.clone());
        watched.iter().for_each(|call| self.watch_ahead(agent, call, &reach));
        if offer.is_some_and(|taken| taken.is_approved) {
            self.carry_approval(agent, &call);
        }
        let verdict = self.decide_call(agent, &request, call);
        if let Some(call) = watched.filter(|_| matches!(verdict, Verdict::Proceed | Verdict::Ask(_))) {
            self.watch_call(agent, &call, &reach);
        }
        verdict
    }

    /// This update's call has an argument that it does not show, and comes from no known conversation.
    pub fn call_is_partial(&mut self) {
        self.is_partial = true;
    }

    /// The agent wants to give its final answer, which its host takes as a call. No wrap-up refuses that.
    pub fn answer(&mut self, agent: &str, request: Request) -> Verdict {
        let call = request.describe(&self.policy, &self.project.root, &self.cwd);
        self.decide_call(agent, &request, Call { is_answer: true, ..call })
    }

    /// A call came back with a result or an error. The verdict is never a refusal. One that was never announced is
    /// counted now, and one that has come back before is not counted again.
    pub fn outcome(&mut self, agent: &str, request: Request, result: Result<&str, &str>) -> Verdict {
        self.ended(agent, request, &result.map_or_else(crate::Outcome::error, crate::Outcome::ok))
    }

    /// As [`outcome`](Self::outcome), with what the tool says that it changed.
    pub fn ended(&mut self, agent: &str, request: Request, outcome: &crate::Outcome) -> Verdict {
        self.end_call(agent, request, outcome, true)
    }

    /// As [`ended`](Self::ended), for a tool that only returned. That does not show that its command passed.
    pub fn returned(&mut self, agent: &str, request: Request, outcome: &crate::Outcome) -> Verdict {
        self.end_call(agent, request, outcome, false)
    }

    fn end_call(&mut self, agent: &str, request: Request, outcome: &crate::Outcome, is_stated: bool) -> Verdict {
        self.spend_approval(&request);
        let key = request.key();
        let is_known = |run: &RunState| run.awaits(key) || (request.id.is_some() && run.has_answered(key));
        let late =
            if self.run().is_some_and(is_known) { Verdict::Proceed } else { self.call_in_hindsight(agent, request) };
        let changed = outcome.changed.as_deref().filter(|change| !change.trim().is_empty()).map(Into::into);
        // A program's own shell tool seldom raises an error when its command fails.
        let told = (self.host == LIBRARY && self.awaits_command(key)).then(|| has_failed(&outcome.text));
        let failed = outcome.failed || told == Some(Some(true));
        let is_unconfirmed = !failed && !is_stated && told == Some(None);
        let outcome = Outcome { failed, is_unconfirmed, changed, ..Outcome::new(key, Ok(&outcome.text)) };
        self.end_offer(agent, key, |session| late.tighten(session.decide_outcome(agent, outcome)))
    }

    /// Counts a call that has run already, and so is past refusing or approving.
    fn call_in_hindsight(&mut self, agent: &str, request: Request) -> Verdict {
        let had_prompt = std::mem::replace(&mut self.has_prompt, true);
        let verdict = self.call(agent, request);
        self.has_prompt = had_prompt;
        match verdict {
            Verdict::Refuse(refusal) => Verdict::Note(refusal),
            Verdict::Ask(_) => self.decide(agent, Happening::Given(Given { was_unasked: true, ..Given::default() })),
            verdict => verdict,
        }
    }

    /// A call that is known only by its key came back. Nothing happens unless the run was waiting for it.
    pub fn outcome_of(&mut self, agent: &str, call: CallKey, result: Result<&str, &str>) -> Verdict {
        self.decide_outcome(agent, Outcome::new(call, result))
    }

    /// As [`outcome_of`](Self::outcome_of), for a result in a model request. It need not say whether it is a failure.
    pub fn result_of(&mut self, agent: &str, call: CallKey, result: &ToolResult) -> Verdict {
        let told = result.failed.or_else(|| self.awaits_command(call).then(|| has_failed(&result.text))?);
        let (failed, is_unconfirmed) = (told == Some(true), told.is_none());
        self.decide_outcome(agent, Outcome { failed, is_unconfirmed, ..Outcome::new(call, Ok(&result.text)) })
    }

    fn awaits_command(&self, call: CallKey) -> bool {
        self.run().is_some_and(|run| run.awaits_command(call))
    }

    fn decide_outcome(&mut self, agent: &str, outcome: Outcome) -> Verdict {
        self.review_call(agent, outcome.call, outcome.failed).tighten(self.decide(agent, Happening::Outcome(outcome)))
    }

    /// The agent took a turn with no call, got `reply`, and goes on.
    pub fn said(&mut self, agent: &str, words: &str, reply: &str) -> Verdict {
        if self.is_joined_library() && self.leaves_usage_to_proxy() {
            return self.turn(agent);
        }
        self.decide(agent, Happening::Said { words: words.into(), reply: reply.into() })
    }

    /// The host's own loop detection held one of the agent's calls back.
    pub fn withheld(&mut self, agent: &str) -> Verdict {
        self.decide(agent, Happening::Withheld)
    }

    /// The agent may have done more than its calls show, for this reason.
    pub fn unread(&mut self, agent: &str, why: &str) {
        let _ = self.decide(agent, Happening::Unread(why.to_owned()));
    }

    /// The agent means to end, with these words. A refusal sends it back to work, a bounded number of times.
    pub fn finished(&mut self, agent: &str, words: &str) -> Verdict {
        let what = Happening::Finished(words.into());
        let is_end = agent == MAIN && self.run().is_some_and(|run| run.status() == Status::Open);
        if is_end {
            self.take_stock(None);
        }
        self.supply(agent, &what);
        let verdict = self.decide(agent, what);
        if is_end && verdict.is_proceed() {
            self.settle_work();
        }
        if agent == MAIN && self.has_joined() {
            self.go_on();
        }
        verdict
    }

    /// Something weakens the guard or its figures. The hand-back and `checkrein show` will say so, once.
    pub fn caveat(&mut self, caveat: &str) {
        let _ = self.decide(MAIN, Happening::Caveat(caveat.to_owned()));
    }

    /// Saves the update and lets go of the lock. Returns the faults that the person must be told of.
    #[must_use]
    pub fn commit(mut self) -> Vec<Fault> {
        self.record_faults();
        let faults = self.stored.commit();
        // The next update would make the same stop again, and give notice of it again.
        if !faults.iter().any(|fault| matches!(fault, checkrein_ledger::Fault::NotRecorded { .. })) {
            self.notices.extend(self.outbox.send(self.governor, &self.project, self.now));
        }
        self.broken.into_iter().chain(self.notices).chain(faults.into_iter().map(Fault::Ledger)).collect()
    }

    /// As [`commit`](Self::commit), but an update that the ledger did not keep, or may not have, is an error.
    pub fn try_commit(mut self) -> Result<Vec<Fault>, LedgerError> {
        self.books_failure.take().map_or(Ok(()), Err)?;
        self.record_faults();
        let faults = self.stored.try_commit()?;
        self.notices.extend(self.outbox.send(self.governor, &self.project, self.now));
        Ok(self.broken.into_iter().chain(self.notices).chain(faults.into_iter().map(Fault::Ledger)).collect())
    }

    pub(crate) fn forget_faults(&mut self) {
        self.broken.clear();
    }

    fn record_faults(&mut self) {
        if self.run().is_some() {
            self.carry_faults();
            self.broken.extend(self.unreadable.take().into_iter().map(Fault::Memo));
            let faults: Vec<_> =
                self.broken.iter().cloned().chain(self.stored.faults().iter().cloned().map(Fault::Ledger)).collect();
            faults.iter().for_each(|fault| self.caveat(&fault.to_string()));
        }
    }

    fn carry_faults(&mut self) {
        let faults = self.stored.faults().iter().map(ToString::to_string).collect::<Vec<_>>().join("\n");
        if self.is_call {
            self.outbox.is_heard |= self.is_local;
            self.notices
                .extend(self.recall_shared::<Option<String>>(UNTOLD).filter(|_| faults.is_empty()).map(Fault::Earlier));
            self.stored.remember(UNTOLD, "");
        } else if !faults.is_empty() {
            self.stored.remember(UNTOLD, &serde_json::json!(faults).to_string());
        }
    }

    /// A model may choose an agent's name, so it is redacted as any text is, unless it has to match the settings.
    fn recorded_name(&self, name: &str) -> String {
        let has_share = self.policy.agents.keys().any(|known| known.eq_ignore_ascii_case(name));
        if has_share { name.to_owned() } else { redacted(name) }
    }

    /// An event before any prompt, as when the hooks are installed mid-session, begins an unattended run.
    fn begin_if_needed(&mut self) {
        if self.run().is_none() {
            self.begin(Prompt::default());
        }
    }

    pub(crate) fn decide(&mut self, agent: &str, what: Happening) -> Verdict {
        self.begin_if_needed();
        self.is_call = matches!(what, Happening::Call(_))
            || (self.is_call && matches!(what, Happening::Caveat(_) | Happening::Changed(_)));
        let agent = if what.is_of_terms() { MAIN } else { self.agent(agent) }.to_owned();
        self.consult_plan(&what);
        let was_stopped = self.run().is_some_and(|run| matches!(run.status(), Status::Stopped(_)));
        let verdict = self.decide_in_periods(Event { at: self.now, agent, what });
        match &verdict {
            Verdict::Stop(hand_back) if !was_stopped => self.take_stock(Some(hand_back.stop.reason)),
            _ => return verdict,
        }
        self.notify_of_stop();
        self.run().and_then(RunState::hand_back).map_or(verdict, |hand_back| Verdict::Stop(hand_back.into()))
    }
}
