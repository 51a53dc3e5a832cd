//! Droid's events into the run, and its verdicts back.

use std::path::Path;

use checkrein_core::{Args, CallKey, MAIN, Tokens};

use super::log::{self, DIALECT, Messages};
use super::{NAME, has_two_hooks};
use crate::driver::{Decision, Decoded, Driver, HookEvent, Reply, Verdict};
use crate::item::{Item, ModelUsage};
use crate::launch::Launch;
use crate::log::Timeline;
use crate::meter::Follower;
use crate::prompts;
use crate::protocol::{Conversation, Event, Hearing, Output, Payload, Setting, for_person, is_first_to_show};
use crate::shared_log::SharedLog;

const COUNTED: &str = "counted";
const CALLS: &str = "calls";

struct DroidEvent<'a> {
    payload: Payload<'a>,
    /// Set if the event also comes through another hook.
    hearing: Option<Hearing>,
    launch: Option<Launch>,
    shows_stop: bool,
}

pub(super) fn decode(text: &str) -> Decoded<'_> {
    let payload: Payload = serde_json::from_str(text)?;
    let launch = Launch::find(|parent| parent.is_one_of(&[NAME]), &["exec"]);
    let hearing = has_two_hooks().then(|| Hearing::of(text));
    let event = DroidEvent { payload, hearing, launch, shows_stop: false };
    Ok((event.payload.event() != Event::Other).then(|| Box::new(event) as _))
}

/// Follows a transcript for the calls that failed, which fire no hook. Only there does a call have an id.
struct Failures;

impl Follower for Failures {
    fn is_prompt(line: &str) -> bool {
        <Messages as Follower>::is_prompt(line)
    }

    fn read(&mut self, line: &str, _: &str, driver: &mut dyn Driver) -> Vec<Item> {
        let mut words = Vec::new();
        for (_, event) in Messages::events(line, &mut Timeline::default()).into_iter().flatten() {
            match event.item {
                Item::Call(call) => {
                    let request = CallKey::of_request(&call.tool, &Args::from(&call.args));
                    driver.remember_also(CALLS, (CallKey::of_id(&call.id.unwrap_or_default()), request));
                }
                Item::Outcome(id, result) if result.failed => {
                    let call = driver.recall::<Vec<(CallKey, CallKey)>>(CALLS).into_iter().find(|call| call.0 == id);
                    call.into_iter()
                        .zip([result])
                        .for_each(|(call, result)| driver.record(MAIN, Item::Outcome(call.1, result)));
                }
                item @ Item::Words(_) => words.push(item),
                _ => {}
            }
        }
        words
    }
}

/// Droid keeps only a conversation's total. What that had before there was a run belongs to none.
fn count_usage(driver: &mut dyn Driver, transcript: &Path, is_start: bool) {
    let Some(total) = log::total(transcript) else { return };
    let counted: Option<Tokens> = driver.recall(COUNTED);
    let tokens = total.tokens.beyond(&counted.unwrap_or(if is_start { total.tokens } else { Tokens::default() }));
    if counted.is_none() || tokens.total() > 0 {
        driver.remember(COUNTED, &total.tokens);
    }
    if tokens.total() > 0 {
        let id = total.id.map(|id| format!("{id} {}", total.tokens.total()));
        driver.record(MAIN, Item::Used(ModelUsage { id, tokens, ..total }));
    }
}

impl HookEvent for DroidEvent<'_> {
    fn conversation(&self) -> (&str, Option<&Path>) {
        self.payload.conversation()
    }

    fn report(&mut self, driver: &mut dyn Driver) -> Decision {
        if let Some((hearing, decision)) = self.hearing.and_then(|it| Some((it, it.earlier(driver)?))) {
            hearing.forget(driver);
            return decision;
        }
        let (payload, event, transcript) = (&self.payload, self.payload.event(), self.payload.transcript());
        let exec = self.launch.as_ref().filter(|launch| launch.is_headless);
        if driver.run().is_some() {
            transcript.iter().for_each(|transcript| count_usage(driver, transcript, false));
        }
        let mut conversation = Conversation::new(driver, payload, Failures);
        // `droid exec` fires no hook for its prompt, which is its last argument.
        let starting = exec.filter(|_| event == Event::SessionStart && payload.source.as_deref() != Some("compact"));
        if let Some(exec) = starting {
            let prompt = exec.parent.words.iter().rfind(|word| !word.is_empty()).map_or("", String::as_str);
            prompts::begin(conversation.driver, None, prompt, None, false);
            conversation.meter.restart(conversation.driver, transcript.clone());
        }
        let is_new_request = conversation.is_new_request();
        let is_attended = self.launch.as_ref().is_some_and(Launch::is_attended);
        let setting = Setting { is_new_request, is_attended, parent: MAIN, transcript: transcript.clone() };
        let verdict = DIALECT.report(&mut conversation, setting);
        if let Some(transcript) = transcript.filter(|_| conversation.driver.run().is_some()) {
            count_usage(conversation.driver, &transcript, is_new_request || starting.is_some());
        }
        let decision = conversation.settle(verdict);
        self.hearing.into_iter().for_each(|hearing| hearing.remember(driver, event, &decision));
        let can_show = if exec.is_some() { event == Event::SessionEnd } else { event != Event::SessionStart };
        self.shows_stop = is_first_to_show(driver, &decision, can_show);
        Decision { shows_faults: decision.shows_faults && can_show, ..decision }
    }

    fn encode(&self, decision: Decision) -> Reply {
        let (event, shown) = (self.payload.event(), for_person(&decision, self.shows_stop));
        let mut output = Output::to(event, decision.briefing);
        match decision.verdict {
            Verdict::Note(note) => output.note(&note),
            Verdict::Ask(reason) | Verdict::Refuse(reason) => output.refuse(&reason),
            Verdict::Stop(stop) if event != Event::SessionStart => {
                output.end(&stop.headline());
                (event == Event::PreToolUse).then(|| output.refuse(&stop.headline()));
            }
            _ => {}
        }
        // `droid exec` prints nothing that a hook says.
        self.launch.iter().filter(|launch| launch.is_headless).for_each(|exec| exec.leave_last_words(&shown));
        output.show((!shown.is_empty()).then_some(shown));
        output.reply()
    }
}
