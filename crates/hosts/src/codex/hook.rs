//! Codex's events into the run, and its verdicts back.

use std::mem;
use std::path::Path;

use checkrein_core::{HandBack, MAIN, Verdict};
use checkrein_session::{Governor, Session};

use super::process::Exec;
use super::tools::{self, Calls};
use super::transcript::Thread;
use crate::Reply;
use crate::protocol::{Answer, Conversation, Event, Payload};

const TOLD: &str = "told";
const INTERRUPTED: &str = "interrupted";
/// Hooks that run side by side send one signal between them.
const MILLIS_BETWEEN_SIGNALS: u64 = 2000;

pub(super) fn answer(governor: &Governor, host: &str, payload: &Payload) -> Reply {
    let event = payload.event();
    if event == Event::Other {
        return Reply::default();
    }
    let calls = Calls { model: payload.model.clone(), ..Calls::default() };
    let mut conversation = Conversation::open(governor, host, payload, calls);
    let mut answer = Answer::to(event);
    answer.brief(conversation.briefing());
    if event == Event::SessionStart {
        return answer.reply();
    }
    let verdict = decide(&mut conversation, payload);
    let verdict = conversation.settle(verdict);
    if event == Event::SessionEnd {
        let faults = conversation.close().join("\n");
        let words = if let Verdict::Stop(hand_back) = verdict { hand_back.to_string() } else { faults };
        if let Some(exec) = Exec::find().filter(|_| !words.is_empty()) {
            exec.leave_last_words(&words);
        }
        return Reply { stderr: words, ..Reply::default() };
    }
    let mut to_interrupt = None;
    match &verdict {
        Verdict::Proceed => {}
        Verdict::Note(note) => answer.note(&note.to_string()),
        Verdict::Ask(reason) | Verdict::Refuse(reason) => answer.refuse(&reason.to_string()),
        Verdict::Stop(hand_back) => to_interrupt = stop(&mut conversation.session, payload, hand_back, &mut answer),
    }
    answer.show(conversation.close());
    if let Some(exec) = to_interrupt {
        exec.interrupt();
    }
    answer.reply()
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
    conversation.join(|| is_attended(transcript.as_deref()));
    if conversation.is_stranger() {
        let parent = thread().and_then(|thread| thread.parent_thread_id);
        conversation
            .introduce(parent.as_deref().filter(|id| Some(*id) != payload.session_id.as_deref()).unwrap_or(MAIN));
    }
    conversation.catch_up(transcript);
    let on_earlier_calls = mem::take(&mut conversation.meter.reader.verdict);
    let session = &mut conversation.session;
    on_earlier_calls.tighten(match event {
        Event::UserPromptSubmit => session.turn(agent),
        Event::PreToolUse => tools::call(session, agent, &payload.call()),
        Event::PostToolUse => tools::outcome(session, agent, &payload.call()),
        Event::Stop | Event::SubagentStop => conversation.finish(),
        _ => Verdict::Proceed,
    })
}

/// A conversation that began in the UI may have been resumed by `codex exec`.
fn is_attended(transcript: Option<&Path>) -> bool {
    transcript.and_then(Thread::of).is_some_and(|thread| thread.is_interactive()) && Exec::find().is_none()
}

/// No answer ends a run in Codex, so this refuses what it can. Returns the process to interrupt, if there is one.
fn stop(session: &mut Session, payload: &Payload, hand_back: &HandBack, answer: &mut Answer) -> Option<Exec> {
    let (event, call) = (payload.event(), payload.call().tool_use_id);
    let (told_run, told_call): (String, Option<String>) = session.recall(TOLD);
    // The same call may come again through another hook.
    let was_told = told_run == hand_back.run && (call.is_none() || call != told_call);
    let is_call = matches!(event, Event::PreToolUse | Event::PostToolUse);
    if is_call {
        let said = if was_told { hand_back.headline() } else { hand_back.to_string() };
        answer.refuse(&format!("{said}\nNo call will run until the person sends a new prompt. End your turn now."));
        if told_run != hand_back.run {
            session.remember(TOLD, &(&hand_back.run, call));
        }
    } else if event != Event::SubagentStart {
        answer.end(&hand_back.headline());
    }
    if is_call {
        answer.show(["checkrein refuses every call of this run. If Codex goes on, press Esc.".to_owned()]);
    } else if event == Event::Stop {
        answer.show([hand_back.to_string()]);
    }
    // Where the hand-back cannot be left on its stderr, Codex must first log the refusal that holds it.
    let exec = Exec::find().filter(|exec| was_told || !is_call || exec.can_take_last_words())?;
    let now = session.now().0;
    if now.abs_diff(session.recall(INTERRUPTED)) < MILLIS_BETWEEN_SIGNALS {
        return None;
    }
    session.remember(INTERRUPTED, &now);
    Some(exec)
}
