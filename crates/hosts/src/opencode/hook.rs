//! opencode's events into the run, and its verdicts back, in the fields that `plugin.js` describes.

use std::path::Path;

use checkrein_core::MAIN;
use serde::de::Error as _;
use serde_json::{Map, Value, json};

use super::event::Envelope;
use super::{v1, v2};
use crate::driver::{Decision, Decoded, Driver, HookEvent, Reply, Verdict, words_for};
use crate::item::Item;
use crate::turns;

struct OpencodeEvent {
    sent: Envelope,
    items: Vec<Item>,
    /// The field of the reply that holds the agent up at this event, if one can.
    objection: Option<&'static str>,
}

pub(super) fn decode(text: &str) -> Decoded<'_> {
    let sent: Envelope = serde_json::from_str(text)?;
    // Both versions have the tool hooks, in different shapes.
    let is_v2 = sent.payload.get("sessionID").or(sent.payload.get("data")).is_some();
    let mut items = match sent.event.as_str() {
        "permission.asked" => vec![sent.question()],
        "permission.replied" => vec![Item::Answered],
        _ if is_v2 => v2::item(&sent).into_iter().collect(),
        _ => v1::items(&sent),
    };
    items.retain(|item| !sent.turn.aside || matches!(item, Item::Used(_) | Item::Prompt { .. } | Item::Compacting));
    let objection = match items.last() {
        None => return Ok(None),
        Some(Item::Call(_)) => Some("refuse"),
        Some(Item::Finished(_)) => Some("resume"),
        Some(_) => None,
    };
    sent.root().ok_or_else(|| serde_json::Error::missing_field("sessionID"))?;
    Ok(Some(Box::new(OpencodeEvent { sent, items, objection })))
}

pub(super) fn warn(warning: &str) -> Reply {
    Reply::of(json!({"warn": warning}))
}

impl HookEvent for OpencodeEvent {
    fn conversation(&self) -> (&str, Option<&Path>) {
        (self.sent.root().unwrap_or_default(), self.sent.cwd.as_deref())
    }

    fn report(&mut self, driver: &mut dyn Driver) -> Decision {
        // Each subagent on the way down to the event's own is announced.
        let agent = self.sent.lineage.iter().skip(1).fold(MAIN, |parent, member| {
            driver.record(&member.id, Item::spawned(member.agent.as_deref(), parent));
            &member.id
        });
        let last = self.items.last();
        let needs_briefing = matches!(last, Some(Item::Prompt { .. } | Item::Turn));
        let shows_faults = matches!(last, Some(Item::Prompt { .. } | Item::Call(_)));
        let is_last = agent == MAIN && matches!(last, Some(Item::Finished(_)));
        let verdicts = self.items.drain(..).map(|item| decide(driver, &self.sent, agent, item));
        let verdict = verdicts.fold(Verdict::Proceed, Verdict::tighten);
        let is_end = is_last && matches!(verdict, Verdict::Proceed | Verdict::Note(_));
        let briefing = needs_briefing.then(|| driver.briefing()).flatten();
        Decision { verdict, briefing, shows_faults, is_end, ..Decision::default() }
    }

    /// A stopped run ends as an error at each agent's next turn: by then its last response has been counted, and the
    /// error is what opencode shows and exits with. So an agent that meant to end is made to take one more turn.
    fn encode(&self, Decision { verdict, briefing, messages, is_handed_back, timeout, .. }: Decision) -> Reply {
        let mut fields = match verdict {
            Verdict::Proceed => Vec::new(),
            Verdict::Note(note) => vec![(Some("note"), note)],
            Verdict::Ask(refusal) | Verdict::Refuse(refusal) => vec![(self.objection, refusal)],
            Verdict::Stop(hand_back) => {
                vec![(self.objection, hand_back.in_brief()), (Some("stop"), words_for(&hand_back, is_handed_back))]
            }
        };
        fields.extend(briefing.map(|briefing| (Some("brief"), briefing)));
        fields.extend((!messages.is_empty()).then(|| (Some("warn"), messages.join("\n"))));
        let mut fields: Map<_, _> =
            fields.into_iter().filter_map(|(name, text)| Some((name?.into(), text.into()))).collect();
        fields.extend(timeout.map(|timeout| ("timeout".to_owned(), timeout.as_secs().into())));
        Reply { stdout: Value::from(fields).to_string(), ..Reply::default() }
    }
}

fn decide(driver: &mut dyn Driver, sent: &Envelope, agent: &str, item: Item) -> Verdict {
    // A plugin that is loaded twice sends everything twice.
    let is_again = |key, id: Option<&str>| id.is_some() && driver.recall::<Option<String>>(key).as_deref() == id;
    match &item {
        Item::Prompt { id, .. } if agent == MAIN && !is_again("prompt", id.as_deref()) => {
            let id = id.clone().unwrap_or_default();
            turns::begin(driver, item);
            driver.remember("prompt", &id);
            Verdict::Proceed
        }
        Item::Finished(words) if !is_again("finished", sent.step()) => {
            driver.remember("finished", &sent.step());
            turns::end(driver, agent, None, words)
        }
        Item::Continued(_) if agent != MAIN => Verdict::Proceed,
        Item::Prompt { .. } | Item::Finished(_) => Verdict::Proceed,
        _ => driver.decide(agent, item),
    }
}
