//! Claude Code's events into the run, and its verdicts back.

use std::env;
use std::path::PathBuf;

use checkrein_core::{MAIN, Verdict};
use checkrein_session::Governor;

use super::tools;
use super::transcript::{self, Lines};
use crate::protocol::{Answer, Conversation, Event, Payload};
use crate::{Reply, prompts};

/// In these modes the person has said that they will answer no prompt.
const PROMPTLESS_MODES: [&str; 2] = ["bypassPermissions", "dontAsk"];

pub(super) fn answer(governor: &Governor, host: &str, payload: &Payload) -> Reply {
    let event = payload.event();
    if event == Event::Other {
        return Reply::default();
    }
    let mut conversation = Conversation::open(governor, host, payload, Lines::new(payload.model.as_deref()));
    let may_ask = !payload.permission_mode.as_deref().is_some_and(|mode| PROMPTLESS_MODES.contains(&mode));
    if may_ask && is_attended() {
        conversation.session.has_prompt();
    }
    let verdict = decide(&mut conversation, payload);
    let verdict = conversation.settle(verdict);
    let was_attended = conversation.session.run().is_some_and(|run| run.start().attended);
    let briefing = conversation.briefing();
    let faults = conversation.close();
    if event == Event::SessionEnd {
        return if was_attended { Reply::default() } else { parting_words(&verdict, faults) };
    }
    let mut answer = Answer::to(event);
    answer.brief(briefing);
    match &verdict {
        Verdict::Proceed => {}
        Verdict::Note(note) => answer.note(&note.to_string()),
        // With nobody there, Claude Code refuses the call, and the model gets the question.
        Verdict::Ask(question) if may_ask => answer.ask(&question.to_string()),
        Verdict::Ask(reason) | Verdict::Refuse(reason) => answer.refuse(&reason.to_string()),
        // A person who comes back to a stopped conversation must be able to send the next prompt.
        Verdict::Stop(_) if event == Event::SessionStart => {}
        // This ends one agent. Every other one meets the same stop at its own next event.
        Verdict::Stop(hand_back) => {
            answer.end(&hand_back.to_string());
            if event == Event::PreToolUse {
                answer.refuse(&hand_back.headline());
            }
        }
    }
    answer.show(faults);
    answer.reply()
}

fn decide(conversation: &mut Conversation<Lines>, payload: &Payload) -> Verdict {
    let (event, agent) = (payload.event(), payload.agent());
    // The agents that write summaries and suggestions have no name, and are heard of only when they end.
    let is_chore = event == Event::SubagentStop && payload.agent_name().is_none() && conversation.is_stranger();
    if is_chore || matches!(event, Event::SessionStart | Event::SessionEnd) {
        return Verdict::Proceed;
    }
    if conversation.is_new_request() {
        let main = payload.transcript();
        conversation.begin(is_attended(), main.as_deref().map(transcript::of_side_calls).into_iter().chain(main));
        return Verdict::Proceed;
    }
    conversation.join(is_attended);
    let transcript = own_transcript(payload);
    if conversation.is_stranger() {
        match transcript.as_deref().and_then(transcript::parent) {
            Some(parent) => conversation.introduce(&parent),
            // The file that names its parent may be written a moment later.
            None if event == Event::SubagentStart && payload.transcript().is_some_and(|main| main.exists()) => {}
            None => conversation.introduce(MAIN),
        }
    }
    conversation.catch_up(transcript);
    let session = &mut conversation.session;
    match event {
        Event::UserPromptSubmit => session.turn(agent),
        Event::PreToolUse => tools::call(session, agent, &payload.call()),
        Event::PostToolUse => tools::outcome(session, agent, &payload.call(), false),
        Event::PostToolUseFailure => tools::outcome(session, agent, &payload.call(), true),
        Event::PostToolBatch => tools::rest_of_batch(session, agent, payload.tool_calls.as_deref().unwrap_or_default()),
        Event::Stop | Event::SubagentStop => {
            if let Some(crons) = &payload.session_crons {
                prompts::reschedule(session, crons.iter().filter_map(|cron| cron.prompt.as_deref()));
            }
            conversation.finish()
        }
        _ => Verdict::Proceed,
    }
}

fn own_transcript(payload: &Payload) -> Option<PathBuf> {
    match payload.agent() {
        MAIN => payload.transcript(),
        agent => payload.agent_transcript().or_else(|| Some(transcript::of_subagent(&payload.transcript()?, agent))),
    }
}

fn is_attended() -> bool {
    match env::var_os("CLAUDE_CODE_SESSION_ATTENDED") {
        Some(attended) => attended == "1",
        None => env::var_os("CLAUDE_CODE_ENTRYPOINT").is_some_and(|entry| entry == "cli"),
    }
}

/// Of all that hooks say, `claude -p` prints only the stderr of one that fails at the session's end.
fn parting_words(verdict: &Verdict, faults: Vec<String>) -> Reply {
    let words = match verdict {
        // Its caveats hold the faults.
        Verdict::Stop(hand_back) => hand_back.to_string(),
        _ if faults.is_empty() => return Reply::default(),
        _ => faults.join("\n"),
    };
    Reply { stderr: format!("\n{words}"), fails: true, ..Reply::default() }
}
