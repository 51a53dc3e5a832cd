//! opencode, 1.x and 2.x. It has no command hooks: `plugin.js` forwards its events and carries out the answers.

mod event;
mod install;
mod log;
mod v1;
mod v2;

use checkrein_core::{MAIN, Verdict};
use checkrein_session::{Governor, Prompt, Session};
use serde::Serialize;
use serde::de::Error as _;

use self::event::{Envelope, Event};
use crate::hook::folder;
use crate::install::Setup;
use crate::log::Log;
use crate::{Host, Reply};

pub struct Opencode;

impl Host for Opencode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn setup(&self) -> &'static Setup {
        &install::SETUP
    }

    fn log(&self) -> Option<&'static Log> {
        Some(&log::LOG)
    }

    fn answer(&self, governor: &Governor, payload: &str) -> Result<Reply, serde_json::Error> {
        let sent: Envelope = serde_json::from_str(payload)?;
        // Both versions have the tool hooks, in different shapes.
        let is_v2 = sent.payload.get("sessionID").or(sent.payload.get("data")).is_some();
        let mut events = if is_v2 { v2::event(&sent).into_iter().collect() } else { v1::events(&sent) };
        events.retain(|event| !sent.turn.aside || matches!(event, Event::Used(_) | Event::Prompt { .. }));
        let Some(last) = events.last() else { return Ok(Reply::default()) };
        let root = sent.root().ok_or_else(|| serde_json::Error::missing_field("sessionID"))?;
        let cwd = folder(sent.cwd.as_deref());

        let mut session = governor.session(self.name(), root, &cwd);
        let agent = introduce(&mut session, &sent);
        let verdicts = events.iter().map(|event| decide(&mut session, &sent, agent, event));
        let mut answer = Answer::to(last, verdicts.fold(Verdict::Proceed, Verdict::tighten));
        answer.brief = matches!(last, Event::Prompt { .. } | Event::Turn).then(|| session.briefing()).flatten();
        let is_end = matches!(last, Event::Finished { .. }) && agent == MAIN && answer.resume.is_none();
        let loose_ends = if is_end {
            session.loose_ends().iter().map(checkrein_session::Fault::signed).collect::<Vec<_>>()
        } else {
            Vec::new()
        };
        let faults = session.commit().iter().map(checkrein_session::Fault::signed).collect::<Vec<_>>();
        let shown = if matches!(last, Event::Prompt { .. } | Event::Call(_)) { faults } else { loose_ends };
        answer.warn = (!shown.is_empty()).then(|| shown.join("\n"));
        Ok(answer.into())
    }

    fn warn(&self, warning: &str) -> Reply {
        Answer { warn: Some(warning.to_owned()), ..Answer::default() }.into()
    }
}

/// Announces each subagent on the way down to the event's session, and returns that session's agent.
fn introduce<'a>(session: &mut Session, sent: &'a Envelope) -> &'a str {
    sent.lineage.iter().skip(1).fold(MAIN, |parent, member| {
        session.spawned(&member.id, member.agent.as_deref().unwrap_or("subagent"), parent);
        &member.id
    })
}

fn decide(session: &mut Session, sent: &Envelope, agent: &str, event: &Event) -> Verdict {
    // A plugin that is loaded twice sends everything twice.
    let is_again = |session: &Session, key, id: Option<&str>| {
        id.is_some() && session.recall::<Option<String>>(key).as_deref() == id
    };
    match *event {
        Event::Prompt { id, text, agent: name } if agent == MAIN && !is_again(session, "prompt", id) => {
            session.begin(Prompt { text, agent: name, attended: sent.attended });
            session.remember("prompt", &id);
        }
        Event::Finished { id } if !is_again(session, "finished", id) => {
            session.remember("finished", &id);
            return session.finished(agent, &sent.turn.words);
        }
        Event::Prompt { .. } | Event::Finished { .. } => {}
        Event::Words(words) => session.words(agent, words),
        Event::Used(response) => session.used(agent, response),
        Event::Turn => return session.turn(agent),
        Event::Call(request) => return session.call(agent, request),
        Event::Outcome { request, ref text, failed } => {
            return session.outcome(agent, request, if failed { Err(text) } else { Ok(text) });
        }
    }
    Verdict::Proceed
}

/// What the plugin is to do. `plugin.js` describes the fields.
#[derive(Default, Serialize)]
struct Answer {
    #[serde(skip_serializing_if = "Option::is_none")]
    refuse: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resume: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stop: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    warn: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    brief: Option<String>,
}

impl Answer {
    /// A stopped run ends as an error at each agent's next turn: by then its last response has been counted, and the
    /// error is what opencode shows and exits with. So an agent that meant to end is made to take one more turn.
    fn to(event: &Event, verdict: Verdict) -> Self {
        let mut answer = Self::default();
        let objection = match verdict.worded() {
            Verdict::Proceed => None,
            Verdict::Note(note) => return Self { note: Some(note), ..answer },
            Verdict::Ask(refusal) | Verdict::Refuse(refusal) => Some(refusal),
            Verdict::Stop(hand_back) => {
                answer.stop = Some(hand_back.to_string());
                Some(hand_back.headline())
            }
        };
        match event {
            Event::Call(_) => answer.refuse = objection,
            Event::Finished { .. } => answer.resume = objection,
            _ => {}
        }
        answer
    }
}

impl From<Answer> for Reply {
    fn from(answer: Answer) -> Self {
        Self { stdout: serde_json::json!(answer).to_string(), ..Self::default() }
    }
}
