//! How a hook's event and the driver meet: the event reports items, and encodes what was decided.

use std::path::Path;
use std::time::Duration;

use checkrein_core::{HandBack, Moment, Money, RunState, Status};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::item::{Item, ModelUsage};

/// A verdict in words, ready to be encoded.
pub type Verdict = checkrein_core::Verdict<String>;

/// The event in a payload, unless it is of no interest.
pub(crate) type Decoded<'a> = serde_json::Result<Option<Box<dyn HookEvent + 'a>>>;

/// One event of a host's. The driver opens its conversation, has it report, commits, and has it encode the decision.
pub trait HookEvent {
    /// The host's id for the conversation, and the folder that its agent works in.
    fn conversation(&self) -> (&str, Option<&Path>);

    /// The name of the host that sent it, if that is not the one whose hook was run.
    fn sender(&self) -> Option<&'static str> {
        None
    }

    /// The host's command line, if the event tells it better than the host's process does.
    fn started(&self) -> &[String] {
        &[]
    }

    /// Reports the items that it stands for.
    fn report(&mut self, driver: &mut dyn Driver) -> Decision;

    /// The reply in the host's protocol.
    fn encode(&self, decision: Decision) -> Reply;
}

/// What came of an event.
#[derive(Debug, Default)]
pub struct Decision {
    /// The strictest verdict on its items.
    pub verdict: Verdict,
    /// The rules in brief, if an agent's context starts with it.
    pub briefing: Option<String>,
    /// Whether the host shows the person a message at this event, so that faults are to be shown now.
    pub shows_faults: bool,
    /// Whether the work ends with it, so that loose ends are to be shown now.
    pub is_end: bool,
    /// For the person. The host's own faults go in, and the driver leaves all that is to be shown.
    pub messages: Vec<String>,
    /// Whether the person gets a stop's hand-back some other way, so that the host is not to show it again.
    pub is_handed_back: bool,
    /// The timeout that the run's hooks need, if it is to wait for a person.
    pub timeout: Option<Duration>,
}

/// What a host shows of a stop: the hand-back, unless the person gets that some other way.
pub(crate) fn words_for(hand_back: &HandBack, is_handed_back: bool) -> String {
    if is_handed_back { hand_back.in_brief() } else { hand_back.to_string() }
}

/// What a hook process prints. It exits with 0, the one status that means the same to every host, unless it `fails`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// The host's protocol.
    pub stdout: String,
    /// For the person, in hosts that show it.
    pub stderr: String,
    /// Whether to exit with 1, for a host that shows stderr only then.
    pub fails: bool,
}

impl Reply {
    /// One that prints these fields, or nothing if there are none.
    pub(crate) fn of(fields: serde_json::Value) -> Self {
        let has_fields = fields.as_object().is_some_and(|fields| !fields.is_empty());
        Self { stdout: if has_fields { fields.to_string() } else { String::new() }, ..Self::default() }
    }
}

/// All that a host may do with its conversation.
pub trait Driver {
    /// Puts what happened to `agent` to the engine.
    fn decide(&mut self, agent: &str, item: Item) -> Verdict;
    /// The current run, if one has begun.
    fn run(&self) -> Option<&RunState>;
    /// The time of the event.
    fn now(&self) -> Moment;
    /// The rules in brief, if there are any.
    fn briefing(&self) -> Option<String>;
    /// What a response would count as.
    fn cost_of(&self, usage: &ModelUsage) -> Money;
    /// The host can put a question to a person at this event.
    fn can_ask(&mut self);
    /// The JSON that an earlier event left under `key`.
    fn recall_json(&self, key: &str) -> Option<&str>;
    /// Leaves some JSON for later events. An empty text forgets the key.
    fn remember_json(&mut self, key: &str, text: &str);
    /// What was left under `key` is not what the host leaves there.
    fn cannot_read(&self, key: &str);
}

impl dyn Driver + '_ {
    /// Reports an item whose verdict no reply could carry.
    pub(crate) fn record(&mut self, agent: &str, item: Item) {
        let _ = self.decide(agent, item);
    }

    /// Forgets what is under `key`, which is about a stop, unless the run is still stopped.
    pub(crate) fn forget_if_lifted(&mut self, key: &str) {
        if self.recall_json(key).is_some() && !matches!(self.status(), Some(Status::Stopped(_))) {
            self.forget(key);
        }
    }

    pub(crate) fn status(&self) -> Option<Status> {
        self.run().map(RunState::status)
    }

    /// The run's stop if it has one, and else `verdict`.
    pub(crate) fn stop_or(&self, verdict: Verdict) -> Verdict {
        self.run().and_then(RunState::hand_back).map_or(verdict, |hand_back| Verdict::Stop(Box::new(hand_back)))
    }

    /// The value under `key`, or else the default.
    pub(crate) fn recall<T: DeserializeOwned + Default>(&self, key: &str) -> T {
        let read = self.recall_json(key).map(serde_json::from_str);
        read.and_then(|read| read.map_err(|_| self.cannot_read(key)).ok()).unwrap_or_default()
    }

    pub(crate) fn remember(&mut self, key: &str, value: &impl Serialize) {
        self.remember_json(key, &serde_json::to_string(value).unwrap_or_default());
    }

    pub(crate) fn forget(&mut self, key: &str) {
        self.remember_json(key, "");
    }

    /// Adds `value` to the list under `key`, which keeps its last few.
    pub(crate) fn remember_also<T: Serialize + DeserializeOwned>(&mut self, key: &str, value: T) {
        const MOST: usize = 16;
        let mut list: Vec<T> = self.recall(key);
        list.push(value);
        self.remember(key, &list.split_off(list.len().saturating_sub(MOST)));
    }
}
