//! Claude Code's events into the run, and its verdicts back.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use checkrein_core::MAIN;
use serde::de::IgnoredAny;

use super::log::Live;
use super::{tools, transcript};
use crate::driver::{Decision, Decoded, Driver, HookEvent, Reply, Verdict, words_for};
use crate::item::Item;
use crate::protocol::{Conversation, Event, Output, Payload, is_between_runs, report_prompt};
use crate::{HOSTS, prompts};

/// In these modes the person has said that they will answer no prompt.
const PROMPTLESS_MODES: [&str; 2] = ["bypassPermissions", "dontAsk"];

struct ClaudeEvent<'a> {
    payload: Payload<'a>,
    may_ask: bool,
    was_attended: bool,
}

pub(super) fn decode(text: &str) -> Decoded<'_> {
    let fields: BTreeMap<String, IgnoredAny> = serde_json::from_str(text)?;
    if let Some(borrower) = HOSTS.iter().find(|host| (host.is_borrowing)(&|name| fields.contains_key(name))) {
        return (borrower.decode)(text);
    }
    let payload: Payload = serde_json::from_str(text)?;
    let may_ask = !payload.permission_mode.as_deref().is_some_and(|mode| PROMPTLESS_MODES.contains(&mode));
    Ok((payload.event() != Event::Other).then(|| Box::new(ClaudeEvent { payload, may_ask, was_attended: false }) as _))
}

impl HookEvent for ClaudeEvent<'_> {
    fn conversation(&self) -> (&str, Option<&Path>) {
        self.payload.conversation()
    }

    fn report(&mut self, driver: &mut dyn Driver) -> Decision {
        if is_between_runs(driver, &self.payload) {
            return Decision::default();
        }
        if self.payload.event() == Event::PermissionRequest {
            return report_prompt(driver, &self.payload);
        }
        if self.may_ask && is_attended() {
            driver.can_ask();
        }
        let mut conversation = Conversation::new(driver, &self.payload, Live(self.payload.model.as_deref()));
        let verdict = decide(&mut conversation, &self.payload);
        self.was_attended = conversation.driver.run().is_some_and(|run| run.start().attended);
        conversation.settle(verdict)
    }

    fn encode(&self, Decision { verdict, briefing, messages, is_handed_back, .. }: Decision) -> Reply {
        let event = self.payload.event();
        if event == Event::SessionEnd {
            let is_said = self.was_attended || (is_handed_back && matches!(verdict, Verdict::Stop(_)));
            return if is_said { Reply::default() } else { parting_words(&verdict, messages) };
        }
        let mut output = Output::to(event, briefing);
        match &verdict {
            Verdict::Proceed => {}
            Verdict::Note(note) => output.note(note),
            // With nobody there, Claude Code refuses the call, and the model gets the question.
            Verdict::Ask(question) if self.may_ask => output.ask(question),
            Verdict::Ask(reason) | Verdict::Refuse(reason) => output.refuse(reason),
            // A person who comes back to a stopped conversation must be able to send the next prompt.
            Verdict::Stop(_) if event == Event::SessionStart => {}
            // This ends one agent. Every other one meets the same stop at its own next event.
            Verdict::Stop(hand_back) => {
                output.end(&words_for(hand_back, is_handed_back));
                if matches!(event, Event::PreToolUse | Event::PreCompact) {
                    output.refuse(&hand_back.headline());
                }
            }
        }
        output.show(messages);
        output.reply()
    }
}

fn decide(conversation: &mut Conversation<Live>, payload: &Payload) -> Verdict {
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
    let driver = &mut *conversation.driver;
    match event {
        Event::UserPromptSubmit => conversation.go_on(),
        Event::PreCompact => driver.decide(agent, Item::Compacting),
        Event::PreToolUse => tools::call(driver, agent, &payload.call()),
        Event::PostToolUse => tools::outcome(driver, agent, &payload.call(), false),
        Event::PostToolUseFailure => tools::outcome(driver, agent, &payload.call(), true),
        Event::PostToolBatch => tools::rest_of_batch(driver, agent, payload),
        Event::Stop | Event::SubagentStop => {
            if let Some(crons) = &payload.session_crons {
                prompts::reschedule(driver, crons.iter().filter_map(|cron| cron.prompt.as_deref()));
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
