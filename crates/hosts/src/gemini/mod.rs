//! Gemini CLI.

mod briefing;
mod install;
mod launch;
mod log;
mod memory;
mod payload;

use checkrein_core::{CallKey, MAIN, Status, Verdict};
use checkrein_session::{Governor, Prompt, Session};
use serde_json::{Map, Value, json};

use self::launch::Launch;
use self::memory::Memory;
use self::payload::Payload;
use crate::hook::folder;
use crate::install::Setup;
use crate::log::Log;
use crate::{Host, Reply, prompts};

const MEMORY: &str = "memory";
/// The tool that runs a subagent to its end.
const INVOKE: &str = "invoke_agent";
/// The tool that a subagent ends with.
const COMPLETE: &str = "complete_task";

pub struct Gemini;

impl Host for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn setup(&self) -> &'static Setup {
        &install::SETUP
    }

    fn log(&self) -> Option<&'static Log> {
        Some(&log::LOG)
    }

    fn answer(&self, governor: &Governor, payload: &str) -> Result<Reply, serde_json::Error> {
        let sent: Payload = serde_json::from_str(payload)?;
        let event = sent.hook_event_name.as_str();
        let decide: fn(&mut Session, &mut Memory, &Payload) -> Verdict = match event {
            "BeforeAgent" => before_agent,
            "BeforeModel" => before_model,
            "AfterModel" => after_model,
            "BeforeTool" => before_tool,
            "AfterTool" => after_tool,
            "AfterAgent" => after_agent,
            _ => return Ok(Reply::default()),
        };
        let cwd = folder(sent.cwd.as_deref());
        let mut session = governor.session(self.name(), &sent.session_id, &cwd);
        let mut memory: Memory = session.recall(MEMORY);
        // Its UI asks even in yolo mode. Without the UI, a question ends the process on the spot.
        let may_ask = session.run().is_some_and(|run| run.start().attended);
        if may_ask {
            session.has_prompt();
        }
        // A copy needs no verdict, since Gemini CLI follows the strictest of its hooks.
        let is_copy = sent.timestamp.as_ref().is_some_and(|at| memory.is_copy(event, subject(&sent), at));
        let verdict = if is_copy { Verdict::Proceed } else { decide(&mut session, &mut memory, &sent) };
        session.remember(MEMORY, &memory);
        let is_end = event == "AfterAgent" && session.run().is_some_and(|run| run.status() == Status::Finished);
        let loose_ends = if is_end && !is_copy {
            session.loose_ends().iter().map(checkrein_session::Fault::signed).collect::<Vec<_>>()
        } else {
            Vec::new()
        };
        let faults = session.commit().iter().map(checkrein_session::Fault::signed).collect::<Vec<_>>();
        let shown = if matches!(event, "BeforeAgent" | "BeforeTool") { faults } else { loose_ends };
        Ok(reply(event, verdict, may_ask, shown))
    }

    fn warn(&self, warning: &str) -> Reply {
        reply("", Verdict::Proceed, false, vec![warning.to_owned()])
    }
}

/// What an event is about, which tells it from another of the same millisecond.
fn subject(sent: &Payload) -> CallKey {
    match &sent.llm_response {
        _ if sent.tool_name.is_some() => sent.request().key(),
        Some(chunk) if !chunk.is_last() => CallKey::of_id(chunk.text.as_deref().unwrap_or_default()),
        _ => CallKey::of_id(sent.opening()),
    }
}

fn before_agent(session: &mut Session, memory: &mut Memory, sent: &Payload) -> Verdict {
    let text = sent.prompt.as_deref().unwrap_or_default();
    let launch = Launch::of_host();
    let headless = if let Launch::Headless { process } = launch { Some(process) } else { None };
    // The event also follows any hook's send-back, and Gemini CLI's own nudge after an empty response.
    let is_prompted = headless.is_some() && std::mem::replace(&mut memory.prompted, headless) == headless;
    memory.close(session);
    if !is_prompted && !prompts::is_machine_made(text) {
        session.begin(Prompt { text, agent: None, attended: launch == Launch::Interactive });
        return session.briefing().map(checkrein_core::Cause::Briefing).map_or(Verdict::Proceed, Verdict::Note);
    }
    Verdict::Proceed
}

fn before_model(session: &mut Session, memory: &mut Memory, sent: &Payload) -> Verdict {
    let was_unanswered = std::mem::take(&mut memory.unanswered) && !memory.is_crowded();
    let agent = memory.asker(sent.opening());
    agent.count(session);
    sent.summary().into_iter().for_each(|summary| briefing::owe_after(session, agent.id(), summary));
    let last = std::mem::take(&mut agent.stream);
    let unseen = match was_unanswered {
        false => Verdict::Proceed,
        true if sent.follows_dropped_repeat() => session.withheld(agent.id()),
        // A malformed call fires no tool hook. Its length is all that tells it from another.
        true => session.said(agent.id(), &last.words, &format!("no call ran ({} tokens)", last.output)),
    };
    // No reply to this event reaches the model.
    let unseen = if let Verdict::Note(_) = unseen { Verdict::Proceed } else { unseen };
    unseen.tighten(session.turn(agent.id()))
}

fn after_model(session: &mut Session, memory: &mut Memory, sent: &Payload) -> Verdict {
    if let Some(chunk) = &sent.llm_response {
        let model = sent.llm_request.as_ref().and_then(|request| request.model.as_deref()).unwrap_or("unknown");
        let at = sent.timestamp.clone().unwrap_or_else(|| session.now().0.to_string());
        memory.asker(sent.opening()).hear(session, model, chunk, &at);
        memory.unanswered |= chunk.is_last();
    }
    Verdict::Proceed
}

fn before_tool(session: &mut Session, memory: &mut Memory, sent: &Payload) -> Verdict {
    memory.unanswered = false;
    let (request, agent) = (sent.request(), memory.caller());
    match request.tool {
        COMPLETE if agent.id() != MAIN => {
            session.finished(agent.id(), &sent.argument("result").unwrap_or(agent.stream.words.as_str().into()))
        }
        INVOKE => {
            let verdict = session.call(MAIN, request);
            if verdict.is_proceed() {
                let child = memory.spawn(&sent.argument("prompt").unwrap_or_default());
                session.spawned(&child, &sent.argument("agent_name").unwrap_or("subagent".into()), MAIN);
                briefing::owe(session, &child);
            }
            verdict
        }
        _ => session.call(agent.id(), request),
    }
}

fn after_tool(session: &mut Session, memory: &mut Memory, sent: &Payload) -> Verdict {
    memory.unanswered = false;
    let request = sent.request();
    if request.tool == COMPLETE && !session.run().is_some_and(|run| run.awaits(request.key())) {
        return Verdict::Proceed;
    }
    let task = (request.tool == INVOKE).then(|| sent.argument("prompt").unwrap_or_default());
    if let Some(mut child) = task.and_then(|task| memory.dismiss(&task)) {
        child.count(session);
        // It is over even if it never said so, and can no longer be sent back. The engine insists only so often.
        while let Verdict::Refuse(_) = session.finished(child.id(), "") {}
    }
    let (text, failed) = sent.tool_response.as_ref().map(|response| response.read(request.tool)).unwrap_or_default();
    let agent = memory.caller().id();
    session.outcome(agent, request, if failed { Err(&text) } else { Ok(&text) }).tighten(briefing::pay(session, agent))
}

fn after_agent(session: &mut Session, memory: &mut Memory, sent: &Payload) -> Verdict {
    let heard = memory.close(session);
    if session.run().is_some_and(|run| matches!(run.status(), Status::Stopped(_))) {
        // The person has just been shown the hand-back.
        return Verdict::Proceed;
    }
    // The payload has all that was said since the prompt.
    let words = if heard.is_empty() { sent.prompt_response.as_deref().unwrap_or_default() } else { &heard };
    prompts::finish(session, words, sent.stop_hook_active == Some(true))
}

fn reply(event: &str, verdict: Verdict, may_ask: bool, mut shown: Vec<String>) -> Reply {
    let mut fields = Map::new();
    let mut set = |field: &str, value: Value| drop(fields.insert(field.to_owned(), value));
    match verdict.worded() {
        Verdict::Proceed => {}
        Verdict::Note(note) => set("hookSpecificOutput", json!({"hookEventName": event, "additionalContext": note})),
        Verdict::Ask(question) if may_ask => {
            set("decision", "ask".into());
            shown.push(question);
        }
        Verdict::Ask(refusal) | Verdict::Refuse(refusal) => {
            set("decision", if event == "AfterAgent" { "block" } else { "deny" }.into());
            set("reason", refusal.into());
        }
        Verdict::Stop(hand_back) => {
            set("continue", false.into());
            set("stopReason", hand_back.to_string().into());
        }
    }
    if !shown.is_empty() {
        set("systemMessage", shown.join("\n").into());
    }
    let stdout = if fields.is_empty() { String::new() } else { Value::from(fields).to_string() };
    Reply { stdout, ..Reply::default() }
}
