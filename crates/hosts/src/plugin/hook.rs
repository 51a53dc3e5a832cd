//! A plugin's items into the run, and the verdict back, in the fields that `link.js` describes.

use std::path::Path;

use checkrein_core::MAIN;
use serde::de::Error as _;
use serde_json::{Map, Value, json};

use super::Envelope;
use crate::driver::{Decision, Decoded, Driver, HookEvent, Reply, Verdict, words_for};
use crate::item::Item;
use crate::turns;

struct Forwarded {
    sent: Envelope,
    items: Vec<Item>,
    /// The field of the reply that holds the agent up at this event, if one can.
    objection: Option<&'static str>,
}

/// The event that stands for these items, if there are any.
pub(crate) fn event<'a>(sent: Envelope, items: Vec<Item>) -> Decoded<'a> {
    let objection = match items.last() {
        None => return Ok(None),
        Some(Item::Call(_)) => Some("refuse"),
        Some(Item::Finished(_)) => Some("resume"),
        Some(_) => None,
    };
    sent.lineage.first().ok_or_else(|| serde_json::Error::missing_field("lineage"))?;
    Ok(Some(Box::new(Forwarded { sent, items, objection })))
}

pub(crate) fn warn(warning: &str) -> Reply {
    Reply::of(json!({"warn": warning}))
}

impl HookEvent for Forwarded {
    fn conversation(&self) -> (&str, Option<&Path>) {
        (self.sent.lineage.first().map_or("", |root| &root.id), self.sent.cwd.as_deref())
    }

    fn started(&self) -> &[String] {
        &self.sent.started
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

    /// A plugin ends a stopped run at each agent's next turn, by when its last response has been counted. So an
    /// agent that meant to end is made to take one more turn.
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
        Item::Finished(words) if !is_again("finished", sent.turn.id.as_deref()) => {
            driver.remember("finished", &sent.turn.id);
            turns::end(driver, agent, None, words)
        }
        Item::Continued(_) if agent != MAIN => Verdict::Proceed,
        Item::Prompt { .. } | Item::Finished(_) => Verdict::Proceed,
        _ => driver.decide(agent, item),
    }
}
