//! The command's part in the ledger: a run of its own, or a share of the one that encloses it.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use checkrein_core::{Budget, COMMAND, Event, HandBack, Happening, MAIN, Moment, Policy, RunState, Start, Verdict};
use checkrein_ledger::{Error as LedgerError, Ledger};
use checkrein_session::{Enclosing, Governor, Prompt, Session};

use crate::delivery::is_one_screen;
use crate::family::Exit;
use crate::{Error, Job, random_name, tell};

const UNGUARDED: &str = "No model request came through checkrein, so no ceiling held its tokens or its cost. \
    If the command made any, it must take its base URL from OPENAI_BASE_URL, ANTHROPIC_BASE_URL or GOOGLE_GEMINI_BASE_URL. \
    For Azure, Ollama or Bedrock, export AZURE_OPENAI_ENDPOINT, OLLAMA_HOST or AWS_BEARER_TOKEN_BEDROCK.";
const NO_LEDGER: &str = "The ledger could not be reached, so these figures are from the start of the command.";

pub struct Account {
    pub governor: Governor,
    pub enclosing: Enclosing,
    pub folder: PathBuf,
    /// When the command's time is up, and its hand-back for then if the ledger cannot give one.
    deadline: Option<(Instant, Option<HandBack>)>,
}

impl Account {
    /// Joins the enclosing run, if this ledger has one that is under way.
    pub fn find(ledger: Ledger, folder: PathBuf, job: &Job) -> Result<Self, Error> {
        ledger.reach()?;
        let (governor, limits) =
            (Governor::with_ledger(ledger).with_labels(&job.labels).on_one_screen(is_one_screen()).warm(), job.limits);
        let (governor, enclosing) =
            match Enclosing::from_env().filter(|outer| job.resume.is_none() && governor.can_join(outer)) {
                Some(mut outer) => {
                    outer.nested.push((format!("{COMMAND}-{:.8}", random_name()?), limits));
                    (governor, outer)
                }
                None => {
                    let id = job.resume.as_ref().map_or_else(|| Ok(random_name()?), |run| resumable(&governor, run))?;
                    let own = Enclosing { host: COMMAND.to_owned(), id, nested: Vec::new() };
                    (governor.with_limits(limits), own)
                }
            };
        Ok(Self { governor: governor.inside(Some(enclosing.clone())), enclosing, folder, deadline: None })
    }

    pub fn is_nested(&self) -> bool {
        !self.enclosing.nested.is_empty()
    }

    /// The variables by which the command's processes find the run. `place` is the ledger, if one was named.
    pub fn variables(&self, place: Option<&OsStr>) -> io::Result<Vec<(&'static str, OsString)>> {
        let mut variables = Vec::from(self.enclosing.variables().map(|(name, value)| (name, value.into())));
        if let Some(place) = place {
            let is_folder = self.governor.ledger().home() == place;
            let place = if is_folder { std::path::absolute(place)?.into() } else { place.to_owned() };
            variables.push(("CHECKREIN_LEDGER", place));
        }
        Ok(variables)
    }

    /// Begins the command. `gaps` say which of its requests will not be governed.
    ///
    /// Returns the hand-back if it may not start, as when the day's budget is spent.
    pub fn begin(&mut self, prompt: Prompt, gaps: &[String]) -> Result<Option<HandBack>, LedgerError> {
        let (stop, left, at_deadline) = self.update(|session| {
            session.begin_command(prompt);
            gaps.iter().for_each(|gap| session.caveat(gap));
            let _ = session.turn(MAIN);
            let (stop, left) = (session.run().and_then(RunState::hand_back), session.room(MAIN).left.time);
            if stop.is_some() {
                session.end_command();
            }
            (stop, left, session.run().and_then(|run| out_of_time(session, run.start(), left)))
        })?;
        gaps.iter().for_each(tell);
        self.deadline = Instant::now().checked_add(left).map(|deadline| (deadline, at_deadline));
        Ok(stop)
    }

    /// The hand-back, if the command cannot go on.
    pub fn stop(&self) -> Option<HandBack> {
        let overdue = self.deadline.as_ref().filter(|(deadline, _)| Instant::now() >= *deadline);
        let Ok(mut session) = self.open() else { return overdue?.1.clone() };
        if overdue.is_some() {
            let _ = session.turn(MAIN);
        }
        // A hook or the library may be waiting for a person to lift the stop.
        let is_waiting = session.run().is_some_and(|run| run.waits(session.now()).any(|wait| wait.until.is_some()));
        let stop = session.command_hand_back().filter(|_| !is_waiting);
        // Its faults were told at the start, and are in the hand-back.
        let _ = session.commit();
        stop
    }

    /// Whether a stop is that of the enclosing run too, whose own command hands it back.
    pub fn is_stopped_as_a_whole(&self) -> bool {
        self.is_nested() && self.open().is_ok_and(|session| session.run().and_then(RunState::hand_back).is_some())
    }

    /// Records that the command never started.
    pub fn abandon(&self, why: &str) {
        let _ = self.update(|session| {
            session.command_failed(why);
            session.end_command();
        });
    }

    /// Records how the command ended, after this many model requests. Returns the hand-back, if it was stopped.
    pub fn end(&self, exit: Option<Exit>, stop: Option<HandBack>, requests: u64) -> Option<HandBack> {
        let ended = self.update(|session| {
            let is_unguarded = requests == 0 && !session.was_metered();
            if is_unguarded {
                session.caveat(UNGUARDED);
            }
            match (&stop, exit.and_then(Exit::complaint)) {
                (Some(hand_back), _) if session.run().and_then(RunState::hand_back).is_none() => {
                    session.caveat(&format!("{} Its work may be incomplete.", hand_back.stop.why));
                    let _ = session.turn(MAIN);
                }
                (Some(_), _) => {}
                (None, Some(complaint)) if !self.is_nested() => session.command_failed(&complaint),
                // Nobody is left to send back to work.
                (None, _) => {
                    session.end_command();
                    while let Verdict::Refuse(_) = session.finished(MAIN, "") {}
                }
            }
            session.end_command();
            let hand_back = if stop.is_some() { session.command_hand_back() } else { session.run()?.hand_back() };
            Some((hand_back, session.loose_ends(), is_unguarded))
        });
        let ended = ended.inspect_err(|error| tell(format!("the end of this run is not recorded: {error}")));
        let (hand_back, loose_ends, is_unguarded) = ended.ok().flatten().unwrap_or((None, Vec::new(), requests == 0));
        loose_ends.iter().for_each(tell);
        if is_unguarded {
            tell(format!("WARNING: {UNGUARDED}"));
        }
        hand_back.or(stop)
    }

    fn open(&self) -> Result<Session<'_>, LedgerError> {
        self.governor.try_session(&self.enclosing.host, &self.enclosing.id, &self.folder)
    }

    fn update<T>(&self, change: impl FnOnce(&mut Session) -> T) -> Result<T, LedgerError> {
        let mut session = self.open()?;
        let answer = change(&mut session);
        session.try_commit()?.iter().for_each(tell);
        Ok(answer)
    }
}

/// The session of the run that `text` names, if a command may go on with it.
fn resumable(governor: &Governor, text: &str) -> Result<String, Error> {
    let id = governor.find(text)?;
    let run = governor.refresh(&id)?;
    Err(Error::NotResumable(match run.start() {
        Start { host, .. } if host != COMMAND => format!("run {id} is of {host}, not of `checkrein run`"),
        Start { conversation, .. } if conversation.is_empty() => format!("run {id} is of an earlier release"),
        Start { conversation, .. } if run.is_lifted() => return Ok(conversation.clone()),
        _ if run.hand_back().is_some() => format!("run {id} is stopped; first `checkrein extend {id}`"),
        _ => format!("run {id} was not stopped; leave --resume out to begin a new one"),
    }))
}

/// What the engine would hand back if nothing at all were heard of the run in the time that is `left`.
fn out_of_time(session: &Session, start: &Start, left: Duration) -> Option<HandBack> {
    let budget = Budget { time: left, ..session.policy().budget };
    let at = Moment(start.at.0.saturating_add(left.as_millis().try_into().ok()?).saturating_add(1));
    let mut run = RunState::new(start.clone());
    for what in [Happening::Caveat(NO_LEDGER.to_owned()), Happening::Turn] {
        let _ = run.decide(&Policy { budget, ..Policy::default() }, &Event { at, agent: MAIN.to_owned(), what });
    }
    run.hand_back()
}
