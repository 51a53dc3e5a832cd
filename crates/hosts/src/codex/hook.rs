//! Codex's events into the run, and its verdicts back.

use std::mem;
use std::path::Path;

use checkrein_core::{HandBack, MAIN};

use super::goal::{self, Order};
use super::process;
use super::tools::{self, Calls};
use super::transcript::Thread;
use crate::driver::{Decision, Decoded, Driver, HookEvent, Reply, Verdict, words_for};
use crate::item::Item;
use crate::launch::Launch;
use crate::protocol::{Conversation, Event, Output, Payload, is_between_runs, report_prompt};
use crate::turns;

/// Remembers the run whose hand-back the model has had, and the call that it came with.
const HANDED_BACK: &str = "told";
const INTERRUPTED: &str = "interrupted";
/// Hooks that run side by side send one signal between them.
const MILLIS_BETWEEN_SIGNALS: u64 = 2000;

struct CodexEvent<'a> {
    payload: Payload<'a>,
    /// Whether the model has had the hand-back of the stopped run.
    was_handed_back: bool,
    to_interrupt: Option<Launch>,
    /// Whether a goal may be what keeps the run going.
    may_have_goal: bool,
}

pub(super) fn decode(text: &str) -> Decoded<'_> {
    let event = CodexEvent {
        payload: serde_json::from_str(text)?,
        was_handed_back: false,
        to_interrupt: None,
        may_have_goal: false,
    };
    Ok((event.payload.event() != Event::Other).then(|| Box::new(event) as _))
}

impl HookEvent for CodexEvent<'_> {
    fn conversation(&self) -> (&str, Option<&Path>) {
        self.payload.conversation()
    }

    fn report(&mut self, driver: &mut dyn Driver) -> Decision {
        if is_between_runs(driver, &self.payload) {
            return Decision::default();
        }
        if self.payload.event() == Event::SessionStart {
            return Decision { briefing: driver.briefing(), ..Decision::default() };
        }
        if self.payload.event() == Event::PermissionRequest {
            return report_prompt(driver, &self.payload);
        }
        self.may_have_goal = match self.payload.event() {
            Event::Stop => turns::has_ended_before(driver, self.payload.ending_turn()),
            event => event == Event::PreCompact,
        };
        let calls = Calls { model: self.payload.model.clone(), ..Calls::default() };
        let mut conversation = Conversation::new(driver, &self.payload, calls);
        let verdict = decide(&mut conversation, &self.payload);
        let decision = conversation.settle(verdict);
        [HANDED_BACK, INTERRUPTED].into_iter().for_each(|key| driver.forget_if_lifted(key));
        if let Verdict::Stop(hand_back) = &decision.verdict
            && self.payload.event() != Event::SessionEnd
        {
            self.plan_stop(driver, hand_back);
        }
        decision
    }

    fn encode(&self, Decision { verdict, briefing, messages, is_handed_back, .. }: Decision) -> Reply {
        if self.payload.event() == Event::SessionEnd {
            let words = match verdict {
                Verdict::Stop(_) if is_handed_back => String::new(),
                Verdict::Stop(hand_back) => hand_back.to_string(),
                _ => messages.join("\n"),
            };
            if let Some(exec) = process::exec().filter(|_| !words.is_empty()) {
                exec.leave_last_words(&words);
            }
            return Reply { stderr: words, ..Reply::default() };
        }
        let mut output = Output::to(self.payload.event(), briefing);
        match &verdict {
            Verdict::Proceed => {}
            Verdict::Note(note) => output.note(note),
            Verdict::Ask(reason) | Verdict::Refuse(reason) => output.refuse(reason),
            Verdict::Stop(hand_back) => self.stop(hand_back, words_for(hand_back, is_handed_back), &mut output),
        }
        output.show(messages);
        output.reply()
    }
}

fn decide(conversation: &mut Conversation<Calls>, payload: &Payload) -> Verdict {
    let (event, agent) = (payload.event(), payload.agent());
    if event == Event::SessionEnd {
        return Verdict::Proceed;
    }
    let transcript = if event == Event::SubagentStop { payload.agent_transcript() } else { payload.transcript() };
    let thread = || transcript.as_deref().and_then(Thread::of);
    if conversation.is_new_request() && thread().is_none_or(|thread| thread.parent_thread_id.is_none()) {
        conversation.begin(is_attended(transcript.as_deref()), transcript);
        return Verdict::Proceed;
    }
    if conversation.driver.run().is_none()
        && let Some(order) = transcript.as_deref().filter(|_| agent == MAIN).and_then(Order::behind)
    {
        tools::begin_goal(conversation.driver, order, is_attended(transcript.as_deref()));
    }
    conversation.join(|| is_attended(transcript.as_deref()));
    if conversation.is_stranger() {
        let parent = thread().and_then(|thread| thread.parent_thread_id);
        conversation
            .introduce(parent.as_deref().filter(|id| Some(*id) != payload.session_id.as_deref()).unwrap_or(MAIN));
    }
    conversation.catch_up(transcript);
    let on_earlier_calls = mem::take(&mut conversation.meter.follower.verdict);
    let driver = &mut *conversation.driver;
    on_earlier_calls.tighten(match event {
        Event::UserPromptSubmit => conversation.go_on(),
        Event::PreCompact => driver.decide(agent, Item::Compacting),
        Event::PreToolUse => tools::call(driver, agent, &payload.call()),
        Event::PostToolUse => tools::outcome(driver, agent, &payload.call()),
        Event::Stop | Event::SubagentStop => conversation.finish(),
        _ => Verdict::Proceed,
    })
}

/// A conversation that began in the UI may have been resumed by `codex exec`.
fn is_attended(transcript: Option<&Path>) -> bool {
    transcript.and_then(Thread::of).is_some_and(|thread| thread.is_interactive()) && process::exec().is_none()
}

impl CodexEvent<'_> {
    /// Works out what the model has had of the stop, and whether there is a process to interrupt.
    fn plan_stop(&mut self, driver: &mut dyn Driver, hand_back: &HandBack) {
        let is_call = matches!(self.payload.event(), Event::PreToolUse | Event::PostToolUse);
        let call = self.payload.call().tool_use_id;
        let (run, first_call): (String, Option<String>) = driver.recall(HANDED_BACK);
        // The same call may come again through another hook.
        self.was_handed_back = run == hand_back.run && (call.is_none() || call != first_call);
        if is_call && run != hand_back.run {
            driver.remember(HANDED_BACK, &(&hand_back.run, call));
        }
        // Where the hand-back cannot be left on its stderr, Codex must first log the refusal that holds it.
        let exec = process::exec().filter(|exec| self.was_handed_back || !is_call || exec.can_take_last_words());
        let now = driver.now().0;
        if exec.is_some() && now.abs_diff(driver.recall(INTERRUPTED)) >= MILLIS_BETWEEN_SIGNALS {
            driver.remember(INTERRUPTED, &now);
            self.to_interrupt = exec;
        }
    }

    /// No reply ends a run in Codex, so this refuses what it can, and interrupts what it can.
    fn stop(&self, hand_back: &HandBack, words: String, output: &mut Output) {
        match self.payload.event() {
            Event::PreToolUse | Event::PostToolUse => {
                let said = if self.was_handed_back { hand_back.headline() } else { words };
                output.refuse(&format!(
                    "{said}\nNo call will run until the person sends a new prompt. End your turn now."
                ));
                output.show(["checkrein refuses every call of this run. If Codex goes on, press Esc.".to_owned()]);
            }
            Event::SubagentStart => {}
            event => {
                output.end(&hand_back.headline());
                output.show(matches!(event, Event::Stop | Event::PreCompact).then_some(words));
                output.show(self.pause_goal());
            }
        }
        self.to_interrupt.iter().for_each(Launch::interrupt);
    }

    /// Keeps a goal from starting another turn. Returns what the person is to be told of that.
    fn pause_goal(&self) -> Option<String> {
        let thread = self.payload.session_id.as_deref().filter(|_| self.may_have_goal && process::exec().is_none())?;
        let paused = process::own_program().ok_or("Codex's program was not found".to_owned());
        match paused.and_then(|codex| goal::pause(&codex, thread).map_err(|error| error.to_string())) {
            Ok(was_active) => {
                was_active.then(|| "checkrein paused the goal. `/goal resume` begins a new run.".to_owned())
            }
            Err(why) => {
                Some(format!("checkrein could not pause a goal ({why}). If Codex goes on, type `/goal pause`."))
            }
        }
    }
}
