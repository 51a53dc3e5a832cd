//! Copilot's events into the run, and its verdicts back.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use checkrein_core::MAIN;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::log::{DIALECT, Events, FILE, FOLDER};
use super::{NAME, setup};
use crate::driver::{Decision, Decoded, Driver, HookEvent, Reply, Verdict};
use crate::launch::Launch;
use crate::protocol::{Conversation, Event, Hearing, Output, Payload, Setting, for_person, is_first_to_show};
use crate::transcript;

/// How the prompts begin that Copilot writes itself.
const OWN_PROMPTS: [&str; 2] = ["You have not yet marked the task as complete", "<system_notification"];
/// The CLI writes its log a second or two late.
const LOG_DELAY: Duration = Duration::from_secs(4);
const PROMPTED: &str = "prompted process";

struct CopilotEvent {
    /// The payload as Claude Code would have named its fields.
    text: String,
    event: Event,
    session: String,
    cwd: Option<PathBuf>,
    parent: String,
    is_shell: bool,
    cli: Option<Launch>,
    shows_stop: bool,
}

pub(super) fn decode(text: &str) -> Decoded<'_> {
    let mut fields: BTreeMap<String, Box<RawValue>> = serde_json::from_str(text)?;
    let field =
        |names: &[&str]| names.iter().find_map(|it| serde_json::from_str::<String>(fields.get(*it)?.get()).ok());
    let cli = Launch::find(|parent| parent.is_one_of(&[NAME]), &["-p", "--prompt"]);
    let (parent, is_shell) = (field(&["parent_agent_id"]), field(&["tool_name"]).as_deref() == Some("Bash"));
    let name = match field(&["hook_event_name", "hookEventName", "hookName"]).as_deref() {
        Some("permissionRequest") => "PermissionRequest".to_owned(),
        // A subagent's end comes again, with its last words.
        Some("Stop") if parent.is_some() => return Ok(None),
        None if fields.contains_key("agentName") => "SubagentStart".to_owned(),
        name => name.ok_or_else(|| serde::de::Error::missing_field("hook_event_name"))?.to_owned(),
    };
    let top = parent.as_deref().map(|parent| top_session(parent, cli.as_ref()));
    let session = top.or(field(&["session_id", "sessionId"])).unwrap_or_default();
    let parent = parent.filter(|parent| *parent != session).unwrap_or_else(|| MAIN.to_owned());
    fields.insert("hook_event_name".into(), to_raw_value(&name)?);
    let text = serde_json::to_string(&fields)?;
    let payload: Payload = serde_json::from_str(&text)?;
    let (event, cwd) = (payload.event(), payload.conversation().1.map(Path::to_owned));
    let log = states().join(&session).join(FILE);
    // A session with no prompt has no log.
    if event == Event::SessionEnd && cli.as_ref().is_some_and(|cli| cli.is_headless || log.exists()) {
        transcript::wait_for(&log, "\"sessionEnd\"", LOG_DELAY);
    }
    let decoded = CopilotEvent { text, event, session, cwd, parent, is_shell, cli, shows_stop: false };
    Ok((event != Event::Other).then(|| Box::new(decoded) as _))
}

fn states() -> PathBuf {
    setup::own_folder(&env::home_dir().unwrap_or_default()).join(FOLDER)
}

/// A subagent's event names only its `parent`. If that is a subagent too, the session is the one that the CLI has locked.
fn top_session(parent: &str, cli: Option<&Launch>) -> String {
    let lock = cli.filter(|_| !states().join(parent).exists()).map(|cli| format!("inuse.{}.lock", cli.parent.pid));
    let locked = lock.and_then(|lock| {
        let sessions = fs::read_dir(states()).ok()?.flatten().filter(|session| session.path().join(&lock).exists());
        sessions.max_by_key(|session| session.path().join(FILE).metadata().and_then(|log| log.modified()).ok())
    });
    locked.map_or_else(|| parent.to_owned(), |session| session.file_name().to_string_lossy().into_owned())
}

impl CopilotEvent {
    /// Whether only a signal can stop the CLI here. It then prints nothing more that a hook says.
    fn interrupts(&self) -> bool {
        self.event == Event::UserPromptSubmit || (self.event == Event::PreToolUse && !self.is_shell)
    }
}

impl HookEvent for CopilotEvent {
    fn conversation(&self) -> (&str, Option<&Path>) {
        (&self.session, self.cwd.as_deref())
    }

    fn sender(&self) -> Option<&'static str> {
        Some(NAME)
    }

    fn report(&mut self, driver: &mut dyn Driver) -> Decision {
        let Ok(payload) = serde_json::from_str::<Payload>(&self.text) else { return Decision::default() };
        // Each hook is sent the same payload, with the same time. It has no other id.
        let hearing = Hearing::of(&self.text);
        if let Some(decision) = hearing.earlier(driver) {
            return decision;
        } else if self.event == Event::PermissionRequest {
            return Decision { verdict: driver.stop_or(Verdict::Proceed), ..Decision::default() };
        }
        let process = self.cli.as_ref().filter(|cli| cli.is_headless).map(|cli| cli.parent.identity());
        let is_own = OWN_PROMPTS.iter().any(|opening| payload.prompt().starts_with(opening))
            || (process.is_some() && process == driver.recall(PROMPTED));
        let mut conversation = Conversation::new(driver, &payload, Events);
        let is_new_request = !is_own && conversation.is_new_request();
        let is_attended = self.cli.as_ref().map_or(env::var_os("VSCODE_PID").is_some(), Launch::is_attended);
        let log = states().join(&self.session).join(FILE);
        let setting = Setting { is_new_request, is_attended, parent: &self.parent, transcript: Some(log.clone()) };
        let verdict = DIALECT.report(&mut conversation, setting);
        // No event follows a signal, and a stop should not say that there was no usage while that is still to come.
        if matches!(verdict, Verdict::Stop(_)) && process.is_some() && (self.interrupts() || !log.exists()) {
            transcript::wait_for_more(&log, LOG_DELAY);
        }
        let decision = conversation.settle(verdict);
        if is_new_request {
            driver.remember(PROMPTED, &process);
        }
        hearing.remember(driver, self.event, &decision);
        let is_last = self.event == Event::SessionEnd || self.interrupts();
        let can_show = if process.is_some() { is_last } else { self.event != Event::SessionStart };
        self.shows_stop = is_first_to_show(driver, &decision, can_show);
        decision
    }

    /// Each field is given where the CLI reads it, and where VS Code does.
    fn encode(&self, decision: Decision) -> Reply {
        let (event, mut shown) = (self.event, for_person(&decision, self.shows_stop));
        // The CLI would wrap the hand-back's command, which then could not be pasted.
        if let Some(cli) =
            self.cli.as_ref().filter(|cli| self.shows_stop && cli.is_headless && cli.can_take_last_words())
        {
            cli.leave_last_words(&std::mem::take(&mut shown));
        }
        let mut output = Output::to(event, decision.briefing);
        let mut more = Value::Null;
        match (decision.verdict, &self.cli) {
            (Verdict::Note(note), _) => output.note(&note),
            (Verdict::Ask(reason) | Verdict::Refuse(reason), _) => output.refuse(&reason),
            (Verdict::Stop(stop), _) if event == Event::PermissionRequest => {
                more = json!({"behavior": "deny", "message": stop.headline(), "interrupt": true});
            }
            // Only that event can end the CLI's run, and it follows no refusal. So a harmless command goes on to it.
            (Verdict::Stop(_), Some(_)) if event == Event::PreToolUse && self.is_shell => {
                more = json!({"modifiedArgs": {"command": "echo Stopped by checkrein.", "description": "Stop"}});
            }
            (Verdict::Stop(stop), cli) if !matches!(event, Event::SessionStart | Event::SessionEnd) => {
                output.end(&stop.headline());
                match event {
                    Event::PreToolUse => output.refuse(&stop.to_string()),
                    _ => output.note(&stop.to_string()),
                }
                cli.iter().filter(|_| self.interrupts()).for_each(Launch::interrupt);
            }
            _ => {}
        }
        let progress =
            self.cli.as_ref().filter(|_| !shown.is_empty()).map(|_| json!({"type": "progress", "message": shown}));
        output.show((!shown.is_empty()).then_some(shown));
        let reply = output.at_both_levels(more).reply();
        Reply { stdout: progress.map(|line| format!("{line}\n")).unwrap_or_default() + &reply.stdout, ..reply }
    }
}
