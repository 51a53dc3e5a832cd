//! Qwen Code's events into the run, and its verdicts back.

use std::path::Path;
use std::time::Duration;

use checkrein_core::MAIN;

use super::NAME;
use super::log::{Chat, DIALECT};
use crate::driver::{Decision, Decoded, Driver, HookEvent, Reply, Verdict};
use crate::launch::Launch;
use crate::parent::Parent;
use crate::protocol::{Conversation, Event, Output, Payload, Setting, for_person, is_first_to_show};
use crate::transcript;

const PROMPT_ID: &str = "prompt id";

struct QwenEvent<'a> {
    payload: Payload<'a>,
    launch: Option<Launch>,
    shows_stop: bool,
}

pub(super) fn decode(text: &str) -> Decoded<'_> {
    let payload: Payload = serde_json::from_str(text)?;
    if let Some(chat) = payload.transcript().filter(|_| payload.event() == Event::Stop) {
        // The last response is logged a moment late, and no event follows this one.
        transcript::wait_for(&chat, "\"type\":\"assistant\"", Duration::from_millis(500));
    }
    let launch = Launch::find(is_qwen, &["-p", "--prompt"]);
    Ok((payload.event() != Event::Other).then(|| Box::new(QwenEvent { payload, launch, shows_stop: false }) as _))
}

fn is_qwen(parent: &Parent) -> bool {
    let is_packaged = |word: &String| Path::new(word).parent().is_some_and(|folder| folder.ends_with("qwen-code"));
    parent.is_one_of(&[NAME]) || (parent.is_one_of(&["cli", "cli-entry"]) && parent.words.iter().any(is_packaged))
}

impl QwenEvent<'_> {
    /// A prompt comes before each request of the top agent's, and only there can it be ended. A subagent has none.
    fn is_ending(&self) -> bool {
        matches!(self.payload.event(), Event::UserPromptSubmit | Event::Stop) || self.payload.agent() != MAIN
    }
}

impl HookEvent for QwenEvent<'_> {
    fn conversation(&self) -> (&str, Option<&Path>) {
        self.payload.conversation()
    }

    fn report(&mut self, driver: &mut dyn Driver) -> Decision {
        let (payload, last) = (&self.payload, driver.recall::<Option<String>>(PROMPT_ID));
        let is_same_turn = payload.prompt().is_empty() || (last.is_some() && last.as_deref() == payload.prompt_id());
        let mut conversation = Conversation::new(driver, payload, Chat);
        let is_new_request = !is_same_turn && conversation.is_new_request();
        let is_attended = self.launch.as_ref().is_some_and(Launch::is_attended);
        let setting = Setting { is_new_request, is_attended, parent: MAIN, transcript: payload.transcript() };
        let verdict = DIALECT.report(&mut conversation, setting);
        let decision = conversation.settle(verdict);
        if is_new_request {
            driver.remember(PROMPT_ID, &payload.prompt_id());
        }
        let is_headless = self.launch.as_ref().is_some_and(|launch| launch.is_headless);
        self.shows_stop =
            is_first_to_show(driver, &decision, self.is_ending() && (is_headless || payload.agent() == MAIN));
        // It shows a hook's message only as a turn ends.
        Decision { shows_faults: payload.event() == Event::Stop, ..decision }
    }

    fn encode(&self, decision: Decision) -> Reply {
        let (event, shown) = (self.payload.event(), for_person(&decision, self.shows_stop));
        let mut output = Output::to(event, decision.briefing);
        match decision.verdict {
            Verdict::Note(note) => output.note(&note),
            Verdict::Ask(reason) | Verdict::Refuse(reason) => output.refuse(&reason),
            Verdict::Stop(stop) if matches!(event, Event::PreToolUse | Event::UserPromptSubmit) => {
                output.end(&stop.headline());
                output.refuse(&if self.shows_stop { shown.clone() } else { stop.headline() });
                self.launch.iter().for_each(|launch| self.end(launch, &shown));
                return output.reply();
            }
            Verdict::Stop(_) if event != Event::Stop => self.launch.iter().for_each(|launch| self.end(launch, &shown)),
            _ => {}
        }
        output.show((!shown.is_empty()).then_some(shown));
        output.reply()
    }
}

impl QwenEvent<'_> {
    /// With no UI, it says nothing of a run that a hook ends.
    fn end(&self, launch: &Launch, words: &str) {
        if !launch.is_attended() {
            launch.leave_last_words(words);
        }
        if self.shows_stop && self.payload.agent() != MAIN {
            launch.interrupt();
        }
    }
}
