//! Gemini CLI's events into the run, and its verdicts back.

use std::path::Path;

use checkrein_core::{CallKey, MAIN, Status};
use serde_json::{Map, Value, json};

use super::briefing;
use super::launch::Launch;
use super::memory::Memory;
use super::payload::{COMPLETE, Payload};
use crate::driver::{Decision, Decoded, Driver, HookEvent, Reply, Verdict};
use crate::item::Item;
use crate::{prompts, turns};

const MEMORY: &str = "memory";
/// The summaries that have replaced an agent's history.
const SUMMARIES: &str = "summaries";
/// Whether the person has been shown the hand-back of the present stop.
const HANDED_BACK: &str = "handed back";
/// The tool that runs a subagent to its end.
const INVOKE: &str = "invoke_agent";

struct GeminiEvent {
    sent: Payload,
    decide: fn(&mut dyn Driver, &mut Memory, &Payload) -> Verdict,
    may_ask: bool,
}

pub(super) fn decode(text: &str) -> Decoded<'_> {
    let sent: Payload = serde_json::from_str(text)?;
    let decide = match sent.hook_event_name.as_str() {
        "BeforeAgent" => before_agent,
        "BeforeModel" => before_model,
        "AfterModel" => after_model,
        "BeforeTool" => before_tool,
        "AfterTool" => after_tool,
        "AfterAgent" => after_agent,
        "Notification" if sent.notification_type.as_deref() == Some("ToolPermission") => on_prompt,
        _ => return Ok(None),
    };
    Ok(Some(Box::new(GeminiEvent { sent, decide, may_ask: false })))
}

pub(super) fn warn(warning: &str) -> Reply {
    reply("", Verdict::Proceed, false, vec![warning.to_owned()])
}

impl HookEvent for GeminiEvent {
    fn conversation(&self) -> (&str, Option<&Path>) {
        (&self.sent.session_id, self.sent.cwd.as_deref())
    }

    fn report(&mut self, driver: &mut dyn Driver) -> Decision {
        let (sent, event) = (&self.sent, self.sent.hook_event_name.as_str());
        let mut memory: Memory = driver.recall(MEMORY);
        // Its UI asks even in yolo mode. Without the UI, a question ends the process on the spot.
        self.may_ask = driver.run().is_some_and(|run| run.start().attended);
        if self.may_ask {
            driver.can_ask();
        }
        // A copy needs no verdict, since Gemini CLI follows the strictest of its hooks.
        let is_copy = sent.timestamp.as_ref().is_some_and(|at| memory.is_copy(event, subject(sent), at));
        if sent.tool_name.is_some() {
            // The copy may come while this one waits for a person.
            driver.remember(MEMORY, &memory);
        }
        let verdict = if is_copy { Verdict::Proceed } else { (self.decide)(driver, &mut memory, sent) };
        driver.remember(MEMORY, &memory);
        let is_end = event == "AfterAgent" && !is_copy && driver.status() == Some(Status::Finished);
        driver.forget_if_lifted(HANDED_BACK);
        let is_handed_back = driver.recall(HANDED_BACK);
        if matches!(verdict, Verdict::Stop(_)) {
            driver.remember(HANDED_BACK, &true);
        }
        let shows_faults = matches!(event, "BeforeAgent" | "BeforeTool");
        Decision { verdict, is_end, shows_faults, is_handed_back, ..Decision::default() }
    }

    fn encode(&self, Decision { verdict, mut messages, is_handed_back, .. }: Decision) -> Reply {
        // Gemini CLI prints the reason for a stop twice, and again for each agent and call, but a message once.
        if let (Verdict::Stop(hand_back), false) = (&verdict, is_handed_back) {
            messages.push(hand_back.to_string());
        }
        reply(&self.sent.hook_event_name, verdict, self.may_ask, messages)
    }
}

/// What an event is about, which tells it from another of the same millisecond.
fn subject(sent: &Payload) -> CallKey {
    match &sent.llm_response {
        _ if sent.tool_name.is_some() => sent.call_key(),
        Some(chunk) if !chunk.is_last() => CallKey::of_id(chunk.text.as_deref().unwrap_or_default()),
        _ => CallKey::of_id(sent.opening()),
    }
}

fn before_agent(driver: &mut dyn Driver, memory: &mut Memory, sent: &Payload) -> Verdict {
    let text = sent.prompt.as_deref().unwrap_or_default();
    let launch = Launch::of_host();
    let headless = if let Launch::Headless { process } = launch { Some(process) } else { None };
    // The event also follows any hook's send-back, and Gemini CLI's own nudge after an empty response.
    let is_prompted = headless.is_some() && std::mem::replace(&mut memory.prompted, headless) == headless;
    memory.close(driver);
    if !is_prompted && !prompts::is_machine_made(text) {
        turns::begin(driver, Item::prompt(None, text, None, launch == Launch::Interactive));
        return driver.briefing().map_or(Verdict::Proceed, Verdict::Note);
    }
    prompts::pass_on(driver, text);
    Verdict::Proceed
}

fn before_model(driver: &mut dyn Driver, memory: &mut Memory, sent: &Payload) -> Verdict {
    let was_unanswered = std::mem::take(&mut memory.unanswered) && !memory.is_crowded();
    let agent = memory.asker(sent.opening());
    agent.count(driver);
    if let Some(summary) = sent.summary().filter(|it| !driver.recall::<Vec<CallKey>>(SUMMARIES).contains(it)) {
        driver.remember_also(SUMMARIES, summary);
        driver.record(agent.id(), Item::Compacting);
        briefing::owe(driver, agent.id());
    }
    let last = std::mem::take(&mut agent.stream);
    let unseen = match was_unanswered {
        false => Verdict::Proceed,
        true if sent.follows_dropped_repeat() => driver.decide(agent.id(), Item::Withheld),
        // A malformed call fires no tool hook. Its length is all that tells it from another.
        true => driver.decide(agent.id(), Item::Said(last.words, format!("no call ran ({} tokens)", last.output))),
    };
    // No reply to this event reaches the model.
    let unseen = if let Verdict::Note(_) = unseen { Verdict::Proceed } else { unseen };
    unseen.tighten(driver.decide(agent.id(), Item::Turn))
}

fn after_model(driver: &mut dyn Driver, memory: &mut Memory, sent: &Payload) -> Verdict {
    if let Some(chunk) = &sent.llm_response {
        let model = sent.llm_request.as_ref().and_then(|request| request.model.as_deref()).unwrap_or("unknown");
        let at = sent.timestamp.clone().unwrap_or_else(|| driver.now().0.to_string());
        memory.asker(sent.opening()).hear(driver, model, chunk, &at);
        memory.unanswered |= chunk.is_last();
    }
    Verdict::Proceed
}

fn before_tool(driver: &mut dyn Driver, memory: &mut Memory, sent: &Payload) -> Verdict {
    memory.unanswered = false;
    let (call, agent) = (Item::Call(sent.call()), memory.caller());
    match sent.tool() {
        COMPLETE if agent.id() != MAIN => {
            let words = sent.argument("result").unwrap_or(agent.stream.words.as_str().into());
            driver.decide(agent.id(), Item::Finished(words.into_owned()))
        }
        INVOKE => {
            let verdict = driver.decide(MAIN, call);
            if verdict.is_proceed() {
                let child = memory.spawn(&sent.argument("prompt").unwrap_or_default());
                driver.record(&child, Item::spawned(sent.argument("agent_name").as_deref(), MAIN));
                briefing::owe(driver, &child);
            }
            verdict
        }
        _ => driver.decide(agent.id(), call),
    }
}

fn on_prompt(driver: &mut dyn Driver, memory: &mut Memory, sent: &Payload) -> Verdict {
    let title = sent.details.get("title").and_then(Value::as_str).unwrap_or("a call");
    driver.record(memory.caller().id(), Item::asked(title, &sent.details));
    Verdict::Proceed
}

fn after_tool(driver: &mut dyn Driver, memory: &mut Memory, sent: &Payload) -> Verdict {
    memory.unanswered = false;
    if sent.tool() == COMPLETE && !driver.run().is_some_and(|run| run.awaits(sent.call_key())) {
        return Verdict::Proceed;
    }
    let task = (sent.tool() == INVOKE).then(|| sent.argument("prompt").unwrap_or_default());
    if let Some(mut child) = task.and_then(|task| memory.dismiss(&task)) {
        child.count(driver);
        // It is over even if it never said so, and can no longer be sent back. The engine insists only so often.
        while let Verdict::Refuse(_) = driver.decide(child.id(), Item::Finished(String::new())) {}
    }
    let result = sent.tool_response.as_ref().map(|response| response.read(sent.tool())).unwrap_or_default();
    let agent = memory.caller().id();
    driver.decide(agent, Item::Returned(sent.call(), result)).tighten(briefing::pay(driver, agent))
}

fn after_agent(driver: &mut dyn Driver, memory: &mut Memory, sent: &Payload) -> Verdict {
    let heard = memory.close(driver);
    if matches!(driver.status(), Some(Status::Stopped(_))) {
        // The person has just been shown the hand-back.
        return Verdict::Proceed;
    }
    // The payload has all that was said since the prompt.
    let words = if heard.is_empty() { sent.prompt_response.as_deref().unwrap_or_default() } else { &heard };
    turns::end(driver, MAIN, None, words)
}

fn reply(event: &str, verdict: Verdict, may_ask: bool, mut shown: Vec<String>) -> Reply {
    let mut fields = Map::new();
    let mut set = |field: &str, value: Value| drop(fields.insert(field.to_owned(), value));
    match verdict {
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
            set("stopReason", hand_back.in_brief().into());
        }
    }
    if !shown.is_empty() {
        set("systemMessage", shown.join("\n").into());
    }
    Reply::of(fields.into())
}
