//! What Gemini CLI's payloads leave out, worked out from their order: they name no agent, call or response.

use checkrein_core::{CallKey, Excerpt, MAIN, Tokens};
use serde::{Deserialize, Serialize};

use super::payload::Chunk;
use crate::driver::Driver;
use crate::item::{Item, ModelUsage};

const MOST_DELIVERIES: usize = 16;
const MOST_CHILDREN: usize = 64;
/// How many bytes of a response's words are gathered, at least.
const MOST_WORDS: usize = 500;

/// What one hook process leaves for the next.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Memory {
    /// The headless process that has had its one prompt.
    pub prompted: Option<CallKey>,
    /// Whether a response has ended with neither a call nor the end of the run after it.
    pub unanswered: bool,
    /// The late events, each of which may still come again through a second hook.
    deliveries: Vec<Delivery>,
    top: Agent,
    /// The subagents whose `invoke_agent` has not come back. They cannot nest.
    children: Vec<Agent>,
    /// The subagent whose model answered last, to which the next calls belong.
    speaker: Option<String>,
    spawned: u64,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Delivery {
    subject: CallKey,
    event: CallKey,
    at: CallKey,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Agent {
    /// None for the top agent.
    id: Option<String>,
    /// The task that it was given.
    task: Option<CallKey>,
    /// How its history starts, once it has asked its model.
    opening: Option<CallKey>,
    /// Its latest response.
    pub stream: Stream,
}

impl Agent {
    pub fn id(&self) -> &str {
        self.id.as_deref().unwrap_or(MAIN)
    }

    /// Takes in a chunk of its response. Only the last is counted, since an earlier one does not say what was cached.
    pub fn hear(&mut self, driver: &mut dyn Driver, model: &str, chunk: &Chunk, at: &str) {
        let stream = &mut self.stream;
        model.clone_into(&mut stream.model);
        stream.uncounted = chunk.tokens().or(stream.uncounted);
        stream.add_words(chunk.text.as_deref().unwrap_or_default());
        if chunk.is_last() {
            self.stream.id = Some(format!("{}/{at}", self.id()));
            self.count(driver);
            driver.record(self.id(), Item::Words(self.stream.words.clone()));
        }
    }

    /// Counts what is left of its response, which may have been cut short.
    pub fn count(&mut self, driver: &mut dyn Driver) {
        if let Some(tokens) = self.stream.uncounted.take() {
            self.stream.output = tokens.output;
            let Stream { id, model, .. } = &self.stream;
            driver.record(self.id(), Item::Used(ModelUsage::new(id.as_deref(), Some(model), tokens)));
        }
    }
}

/// A response, as far as it has come.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Stream {
    id: Option<String>,
    model: String,
    uncounted: Option<Tokens>,
    pub output: u64,
    /// Free of secrets, since the ledger keeps them.
    pub words: String,
    /// Whether the last chunk ended in a secret, which the next may go on with.
    in_secret: bool,
}

impl Stream {
    fn add_words(&mut self, text: &str) {
        let text = if self.in_secret { text.trim_start_matches(|c: char| !c.is_whitespace()) } else { text };
        if self.words.len() < MOST_WORDS && !text.is_empty() {
            let words = Excerpt::from(format!("{}{text}", self.words).as_str());
            self.in_secret = words.ends_with(']') && !text.ends_with(']');
            self.words = words.chars().take(2 * MOST_WORDS).collect();
        }
    }
}

impl Memory {
    /// Whether this event has just come through another hook. Two equal calls differ in their timestamps.
    pub fn is_copy(&mut self, event: &str, subject: CallKey, timestamp: &str) -> bool {
        let delivery = Delivery { subject, event: CallKey::of_id(event), at: CallKey::of_id(timestamp) };
        if let Some(first) = self.deliveries.iter().position(|first| *first == delivery) {
            self.deliveries.remove(first);
            return true;
        }
        self.deliveries.retain(|old| old.subject != subject || old.event == delivery.event);
        self.deliveries.insert(0, delivery);
        self.deliveries.truncate(MOST_DELIVERIES);
        false
    }

    /// Whether several subagents are at work, so that a call may be put down to the wrong one.
    pub fn is_crowded(&self) -> bool {
        self.children.len() > 1
    }

    /// The agent whose history starts with `opening`.
    pub fn asker(&mut self, opening: &str) -> &mut Agent {
        let opening = Some(CallKey::of_id(opening));
        // The top agent waits for its subagents, so any that are left were cancelled.
        if self.top.opening == opening {
            self.children.clear();
        }
        let fit = |child: &Agent| (child.opening == opening, child.opening.is_none(), child.task == opening);
        let agent = self.children.iter_mut().rev().max_by_key(|child| fit(child)).unwrap_or(&mut self.top);
        agent.opening = opening;
        self.speaker.clone_from(&agent.id);
        agent
    }

    /// The agent that is making calls.
    pub fn caller(&self) -> &Agent {
        self.children.iter().find(|child| child.id == self.speaker).unwrap_or(&self.top)
    }

    /// Adds a subagent, and returns its id.
    pub fn spawn(&mut self, task: &str) -> String {
        self.spawned += 1;
        let id = format!("subagent-{}", self.spawned);
        if self.children.len() >= MOST_CHILDREN {
            self.children.remove(0);
        }
        self.children.push(Agent { id: Some(id.clone()), task: Some(CallKey::of_id(task)), ..Agent::default() });
        id
    }

    /// Takes out the subagent that was given this task.
    pub fn dismiss(&mut self, task: &str) -> Option<Agent> {
        let at = self.children.iter().position(|child| child.task == Some(CallKey::of_id(task)))?;
        Some(self.children.remove(at))
    }

    /// Ends the work on a prompt, and returns the top agent's last words.
    pub fn close(&mut self, driver: &mut dyn Driver) -> String {
        self.children.drain(..).for_each(|mut child| child.count(driver));
        self.top.count(driver);
        self.unanswered = false;
        std::mem::take(&mut self.top.stream).words
    }
}
