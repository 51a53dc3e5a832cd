//! A run of the caller's own agent loop.

use std::collections::HashSet;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use checkrein_core::units::for_json;
use checkrein_core::{HandBack, MAIN, one_line, steady_hash};
use checkrein_ledger::Pin;
use checkrein_session::{Governor, Patience, Session};
use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64;

/// How much of a fault tells it from another.
const FAULT_WIDTH: usize = 200;

/// The error of a run that checkrein has stopped: its hand-back.
pub type Stopped = Box<HandBack>;

/// The answer to a call or an outcome, with the words for the model or the person.
pub type Verdict = checkrein_core::Verdict<String>;

pub(crate) type Approver = Box<dyn Fn(&str) -> bool + Send + Sync>;
pub(crate) type Listener = Box<dyn Fn(&str) + Send + Sync>;

/// One agent's handle on a governed run. Its clones are cheap, stand for the same agent, and may go to any thread.
///
/// | When the agent | call |
/// |---|---|
/// | is about to ask its model | [`turn`](Self::turn) |
/// | has the response | [`meter`](Self::meter), or [`stream`](Self::stream) |
/// | calls a tool | [`guard`](Self::guard), or [`call`](Self::call) and [`outcome`](Self::outcome) |
/// | starts another agent | [`subagent`](Self::subagent) |
/// | gives its final answer | [`finish`](Self::finish) |
/// | has ended, either way | [`result`](Self::result) |
#[derive(Clone)]
pub struct Run {
    pub(crate) shared: Arc<Shared>,
    pub(crate) agent: Arc<Agent>,
    pub(crate) conversation: Option<u64>,
    pub(crate) has_context: bool,
}

/// What all of a run's handles have in common.
pub(crate) struct Shared {
    pub governor: Governor,
    /// Where the ledger keeps the run.
    pub host: String,
    pub key: String,
    pub _pin: Pin,
    pub cwd: PathBuf,
    pub approver: Option<Approver>,
    pub may_wait: bool,
    pub on_fault: Listener,
    pub faults_told: Mutex<HashSet<String>>,
    pub caveats_told: AtomicUsize,
}

#[derive(Default)]
pub(crate) struct Agent {
    pub id: String,
    pub turns: AtomicU64,
    /// The words of its last response and their conversation, if that called no tool and no step has come of it yet.
    pub uncounted: Mutex<Option<(String, Option<u64>)>>,
    pub answer: Mutex<Option<String>>,
}

impl Run {
    /// What [`RunBuilder::key`](crate::RunBuilder::key) takes to go on with this run, in this process or another.
    pub fn key(&self) -> &str {
        &self.shared.key
    }

    /// The project's rules in brief, for the agent's instructions.
    pub fn briefing(&self) -> Option<String> {
        self.update(|session| session.briefing())
    }

    /// The handle for a new subagent of this one. What it spends counts here too, and `name` selects its share.
    #[must_use]
    pub fn subagent(&self, name: &str) -> Self {
        self.subagent_with_id(name, &fresh_id())
    }

    /// As [`subagent`](Self::subagent), but the same `id` gives the same subagent again.
    #[must_use]
    pub fn subagent_with_id(&self, name: &str, id: &str) -> Self {
        let agent = Agent { id: format!("sub-{id}"), ..Agent::default() };
        self.update(|session| session.spawned(&agent.id, name, &self.agent.id));
        Self { shared: Arc::clone(&self.shared), agent: Arc::new(agent), conversation: None, has_context: false }
    }

    /// The same agent, in the conversation with its model that has this `opening`, such as one item of a batch.
    ///
    /// Stuck detection sees each conversation by itself, and the default limit on steps binds each.
    #[must_use]
    pub fn conversation(&self, opening: &str) -> Self {
        Self { conversation: Some(conversation_id(steady_hash(opening, false))), ..self.clone() }
    }

    /// The same agent, for calls that are given a context besides their arguments, such as the customer at hand.
    ///
    /// Two equal sends are then known to be one only within a conversation.
    #[must_use]
    pub fn with_context(&self) -> Self {
        Self { has_context: true, ..self.clone() }
    }

    /// Under `checkrein run`, names tools whose calls this run will be asked about. `"*"` is every tool.
    ///
    /// If they `are_all`, the proxy judges any other before it runs. Otherwise it learns which those are as they run.
    pub fn guards(&self, tools: &[String], are_all: bool) {
        if self.shared.governor.is_enclosed() {
            self.update(|session| session.guards(tools, are_all));
        }
    }

    /// How long a call or a model request that starts now may take.
    ///
    /// If a call takes longer, give it up and say so with [`timed_out`](Self::timed_out). If a model request does,
    /// give it up and call [`out_of_time`](Self::out_of_time).
    pub fn time_left(&self) -> Duration {
        let left = |session: &Session| Some(session.run()?.time_left(session.policy(), session.now()));
        self.update(|session| left(session)).unwrap_or_default()
    }

    /// Stops the run if its time is up, unless a finishing call is still owed. Any thread may call it.
    pub fn out_of_time(&self) -> Result<(), Stopped> {
        self.await_deadline();
        told(self.update(|session| session.turn(&self.agent.id).worded())).map(drop)
    }

    /// Gives the agent's final answer. `Some` sends it back to work: give the model those words, and go on.
    pub fn finish(&self, answer: &str) -> Result<Option<String>, Stopped> {
        self.agent.uncounted.lock().take();
        let objection = told(self.ask(|session| session.finished(&self.agent.id, answer)));
        if !matches!(objection, Ok(Some(_))) {
            *self.agent.answer.lock() = Some(answer.to_owned());
        }
        objection
    }

    /// Records something that weakens the guard or its figures. The person is told, and the result lists it.
    pub fn caveat(&self, caveat: &str) {
        self.update(|session| session.caveat(caveat));
    }

    /// Timers may fire a little early.
    pub(crate) fn await_deadline(&self) {
        const EARLY: Duration = Duration::from_millis(20);
        std::thread::sleep(Some(self.time_left()).filter(|left| *left <= EARLY).unwrap_or_default());
    }

    /// Puts a question, and puts it again if it meets a stop that a person lifts in time.
    pub(crate) fn ask(&self, question: impl Fn(&mut Session) -> checkrein_core::Verdict) -> Verdict {
        self.decide(&question, &question)
    }

    /// Reports what has happened. If that meets a stop which a person lifts in time, the agent goes on.
    pub(crate) fn tell(&self, news: impl FnOnce(&mut Session) -> checkrein_core::Verdict) -> Verdict {
        self.decide(news, |session| session.turn(&self.agent.id))
    }

    fn decide(
        &self,
        first: impl FnOnce(&mut Session) -> checkrein_core::Verdict,
        again: impl FnMut(&mut Session) -> checkrein_core::Verdict,
    ) -> Verdict {
        self.update(|session| {
            if self.shared.may_wait {
                session.may_wait(Patience::ENDLESS);
            }
            self.converse(session, self.conversation);
            if self.has_context && self.conversation.is_none() {
                session.call_is_partial();
            }
            let verdict = first(session);
            self.mind_missing_usage(session);
            session.outwait(verdict, again).worded()
        })
    }

    pub(crate) fn converse(&self, session: &mut Session, conversation: Option<u64>) {
        // The runs that join one command are apart from each other, unless the proxy knows better.
        let is_apart = self.agent.id == MAIN && session.has_joined() && !session.leaves_usage_to_proxy();
        let conversation = conversation.or_else(|| is_apart.then(|| conversation_id(xxh3_64(self.key().as_bytes()))));
        conversation.into_iter().for_each(|conversation| session.converse(&self.agent.id, conversation));
    }

    pub(crate) fn update<T>(&self, change: impl FnOnce(&mut Session) -> T) -> T {
        let Shared { governor, host, key, cwd, caveats_told, .. } = &*self.shared;
        let mut session = governor.session(host, key, cwd);
        let answer = change(&mut session);
        let caveats = session.run().map_or(&[][..], |run| run.caveats());
        let caveats = caveats.get(caveats_told.swap(caveats.len(), Ordering::Relaxed)..).unwrap_or_default().to_vec();
        self.shared.tell(&session.commit());
        self.shared.tell(&caveats);
        answer
    }
}

impl Shared {
    /// Passes on the faults that the person has not heard of.
    pub(crate) fn tell(&self, faults: &[impl ToString]) {
        let is_new = |fault: &String| self.faults_told.lock().insert(one_line(fault, FAULT_WIDTH));
        faults.iter().map(ToString::to_string).filter(is_new).for_each(|fault| (self.on_fault)(&fault));
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        if self.governor.is_enclosed() {
            let mut session = self.governor.session(&self.host, &self.key, &self.cwd);
            session.leave();
            let _ = session.commit();
        }
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Run").field("key", &self.shared.key).field("agent", &self.agent.id).finish_non_exhaustive()
    }
}

/// What a verdict has to tell the model, unless it is a stop.
pub(crate) fn told(verdict: Verdict) -> Result<Option<String>, Stopped> {
    match verdict {
        Verdict::Proceed => Ok(None),
        Verdict::Note(words) | Verdict::Ask(words) | Verdict::Refuse(words) => Ok(Some(words)),
        Verdict::Stop(hand_back) => Err(hand_back),
    }
}

/// Zero is no conversation.
fn conversation_id(hash: u64) -> u64 {
    for_json(hash).max(1)
}

/// A name that no other run or agent has.
pub(crate) fn fresh_id() -> String {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    format!("{now:x}-{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed))
}
