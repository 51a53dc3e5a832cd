//! A message that follows the model's final answer: a person's turn, unless the facts show a harness.
//!
//! What a person asks for is no repeat, even in the same words. A harness that keeps prodding an agent makes no news.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::RunState;
use crate::stuck::SideEffects;
use crate::units::for_json;
use crate::{Moment, steady_hash};

/// Nobody reads an answer and types a reply in less.
const TO_TYPE: Duration = Duration::from_secs(2);
/// How many messages in a row may come sooner than that, and how many may be repeats at any pace.
const MOST_HASTY: u32 = 16;
const MOST_REPEATS: u32 = 64;
/// How often in a row a person may paste one stock message.
const MOST_PASTED: u32 = 4;
/// Nobody types more characters than this again, letter for letter.
const LONGEST_RETYPED: usize = 60;
/// These tell an agent to go on with what it was asked before.
const PRODS: [&str; 7] = ["continue", "proceed", "resume", "go on", "carry on", "keep going", "keep working"];

/// What the engine needs of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    hash: u64,
    /// Whether it asks for nothing new when it comes again.
    is_stock: bool,
    /// Whether the model is offered tools with it.
    has_tools: bool,
}

impl Message {
    /// The message with these `words`.
    pub fn new(words: &str, has_tools: bool) -> Self {
        let is_prod = || {
            let lower = words.to_lowercase();
            let parts: Vec<_> = lower.split(|it: char| !it.is_alphanumeric()).collect();
            let spaced = format!(" {} ", parts.join(" "));
            PRODS.iter().any(|prod| spaced.contains(&format!(" {prod} ")))
        };
        let is_stock = words.chars().nth(LONGEST_RETYPED).is_some() || is_prod();
        Self { hash: for_json(steady_hash(words, false)), is_stock, has_tools }
    }
}

/// What a conversation's messages have shown of their sender.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Messages {
    /// The hashes of the last that differ, the latest first.
    last: [u64; 4],
    /// How many in a row were among those, and how many came too soon to have been typed.
    repeats: u32,
    hasty: u32,
    /// When the model last answered in words.
    pub answered_at: Moment,
}

impl RunState {
    pub(super) fn on_message(&mut self, agent: &str, message: Message) {
        let agent = self.tree.get_mut(agent);
        let Messages { last, repeats, hasty, answered_at } = agent.conversation.messages.get_or_insert_default();
        *hasty = if self.now.since(*answered_at) < TO_TYPE { hasty.saturating_add(1) } else { 0 };
        *repeats = if last.contains(&message.hash) { repeats.saturating_add(1) } else { 0 };
        if *repeats == 0 {
            let [first, second, third, _] = *last;
            *last = [message.hash, first, second, third];
        }
        // A plain chat can only spend, so it is left to its budget whoever writes.
        let can_act = message.has_tools || agent.conversation.has_acted;
        let is_fed_stock = message.is_stock && *repeats > if *hasty > 0 { 0 } else { MOST_PASTED };
        let is_fed = is_fed_stock || *repeats.min(hasty) > MOST_HASTY || *repeats > MOST_REPEATS;
        if !(can_act && is_fed) {
            agent.watch.begin_anew(can_act && *hasty > MOST_HASTY);
            self.side_effects = SideEffects::default();
        }
    }
}
