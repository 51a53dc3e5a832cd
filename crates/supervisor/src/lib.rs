//! Runs a command and all its children as one governed run: `timeout(1)` for agents.
//!
//! Start at [`Job::run`].
#![cfg(unix)]

mod account;
mod codex;
mod cure;
mod delivery;
mod dotenv;
mod family;
mod processes;
mod routes;
mod services;
mod signals;

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use checkrein_core::{HandBack, Limits, Reason, one_line, redacted, shell_word};
use checkrein_ledger::Ledger;
use checkrein_proxy::{Naming, Proxy, Settings};
use checkrein_session::{Project, Prompt, ReinError, notify};
use rustix::process::Signal;

use crate::account::Account;
pub use crate::delivery::Delivery;
use crate::family::{Family, Reach};
use crate::routes::Routes;

/// The exit status when checkrein stopped the command.
const STOPPED: u8 = 124;
/// The exit status when checkrein itself failed.
pub const FAILED: u8 = 125;
const LONGEST_LINE: usize = 500;
const LOOK_EVERY: Duration = Duration::from_millis(200);
/// How long the requests that the command left in flight have to bring their real usage.
const TO_DRAIN: Duration = Duration::from_secs(3);
/// However short the grace, a process has this long between TERM and KILL.
const LEAST_TO_CLEAN_UP: Duration = Duration::from_secs(1);

/// A reason that a command was not run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The settings or the rules have a mistake.
    #[error(transparent)]
    Policy(#[from] checkrein_policy::Error),
    /// The ledger cannot be used.
    #[error(transparent)]
    Ledger(#[from] checkrein_ledger::Error),
    /// The proxy cannot start.
    #[error(transparent)]
    Proxy(#[from] checkrein_proxy::Error),
    /// The run to go on with cannot be found.
    #[error("--resume: {0}")]
    Unknown(#[from] ReinError),
    /// It cannot go on, as this says.
    #[error("--resume: {0}")]
    NotResumable(String),
    /// The hand-back could not be written there.
    #[error("--hand-back {}: give a file that you can write, in a folder that exists", .0.display())]
    HandBackFile(PathBuf),
    /// The notifier would fail.
    #[error("--notify: {0}")]
    Notifier(String),
    /// The command cannot be started.
    #[error("cannot run `{}`: {}", program.display(), cure::why_not(program, source))]
    Start {
        /// Its program.
        program: OsString,
        /// What the system said.
        source: io::Error,
    },
    /// The system refused something else.
    #[error(transparent)]
    System(#[from] io::Error),
}

impl Error {
    /// The exit status, as `timeout(1)` has it.
    pub fn status(&self) -> u8 {
        match self {
            Self::Start { source, .. } if source.kind() == io::ErrorKind::NotFound => 127,
            Self::Start { .. } => 126,
            _ => FAILED,
        }
    }
}

/// A command, and what it is held to.
#[derive(Debug)]
pub struct Job {
    /// The program to run.
    pub program: OsString,
    /// Its arguments.
    pub args: Vec<OsString>,
    /// Limits in place of the project's; or, inside another run, its share of that.
    pub limits: Limits,
    /// What to call its run.
    pub name: Option<String>,
    /// The labels of its run.
    pub labels: Vec<String>,
    /// The run to go on with, in place of a new one.
    pub resume: Option<String>,
    /// How long it has to end by itself after a stop, and again after TERM.
    pub grace: Duration,
    /// The ledger, if not the user's own.
    pub ledger: Option<OsString>,
    /// Where a hand-back goes, besides stderr.
    pub delivery: Delivery,
}

impl Job {
    /// Runs the command to its end or its stop. Returns the exit status.
    pub fn run(self) -> Result<u8, Error> {
        let folder = std::env::current_dir()?;
        let project = Project::find(&folder);
        project.policy()?;
        project.rules_here(&Default::default())?;
        self.delivery.check()?;
        let ledger = self.ledger.as_ref().map_or_else(Ledger::of_user, Ledger::named);
        let mut account = Account::find(ledger, folder, &self)?;

        let mut routes = Routes::from_env(account.is_nested())?;
        // A coding agent's project has a `.env` for the program that it works on.
        let host = Path::new(&self.program).file_name().and_then(OsStr::to_str).and_then(checkrein_hosts::named);
        if host.is_none() {
            routes.heed_dotenv(&account.folder)?;
        }
        let codex = codex::Redirects::of(&self.program, &self.args, &mut routes.upstreams)?;
        let (host, id) = (account.enclosing.host.clone(), account.enclosing.id.clone());
        let settings = Settings {
            governor: account.governor.clone(),
            folder: account.folder.clone(),
            upstreams: routes.upstreams.clone(),
            naming: Naming::One { host, id, secret: random_name()? },
            daily_cost: None,
        };
        let gaps = std::mem::take(&mut routes.gaps);
        let proxy = Proxy::start("127.0.0.1:0", settings)?;
        let mut command = Command::new(&self.program);
        command.args(codex.added_to(&self.args, &proxy)).envs(routes.variables(&proxy));
        command.envs(account.variables(self.ledger.as_deref())?);

        let mut family = Family::prepare()?;
        let (text, resume) = (self.line(str::to_owned), self.line(shell_word));
        // A line that cannot be shown whole is left for the person to fill in.
        let resume = if one_line(&redacted(&resume), LONGEST_LINE) == resume { &resume } else { "COMMAND" };
        let prompt = Prompt { text: &text, name: self.name.as_deref(), resume: Some(resume), ..Prompt::default() };
        if let Some(hand_back) = account.begin(prompt, &gaps)? {
            self.delivery.deliver(&hand_back, account.is_stopped_as_a_whole());
            return Ok(STOPPED);
        }
        if let Err(source) = family.start(&mut command) {
            let error = Error::Start { program: self.program, source };
            account.abandon(&error.to_string());
            return Err(error);
        }
        let stop = self.watch(&mut family, &account);
        let requests = proxy.requests();
        proxy.shut_down(TO_DRAIN);
        let hand_back = account.end(family.exit(), stop, requests);
        match &hand_back {
            Some(hand_back) => self.delivery.deliver(hand_back, account.is_stopped_as_a_whole()),
            None => self.delivery.withdraw(),
        }
        family.see_notices_off();
        notify::take_failures(account.governor.ledger()).iter().for_each(tell);
        Ok(if hand_back.is_some() { STOPPED } else { family.exit_status() })
    }

    /// Waits until the command has ended, by itself or after a stop, and ends what it leaves.
    fn watch(&self, family: &mut Family, account: &Account) -> Option<HandBack> {
        let mut stop = None;
        while stop.is_none() && family.wait(LOOK_EVERY).is_none() {
            stop = account.stop();
        }
        let stop = stop.or_else(|| account.stop());
        if stop.as_ref().is_none_or(|hand_back| hand_back.stop.reason != Reason::Person) {
            family.wait(self.grace);
        }
        // A command that ends well may mean to leave a server behind. Its proxy is gone, so that cannot spend.
        let reach = if stop.is_some() { Reach::All } else { Reach::Group };
        if !family.end(reach, Signal::TERM, self.grace.max(LEAST_TO_CLEAN_UP)) {
            let since = Instant::now();
            while !family.end(reach, Signal::KILL, LOOK_EVERY) && since.elapsed() < TO_DRAIN {}
        }
        stop
    }

    fn line(&self, written: fn(&str) -> String) -> String {
        let words = std::iter::once(&self.program).chain(&self.args);
        words.map(|word| written(&word.to_string_lossy())).collect::<Vec<_>>().join(" ")
    }
}

/// A name that nobody can guess.
fn random_name() -> io::Result<String> {
    let random = || getrandom::u64().map_err(|error| io::Error::other(error.to_string()));
    Ok(format!("{:016x}{:016x}", random()?, random()?))
}

/// Tells the person. A closed stderr must not keep a command from being ended.
fn tell(words: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "checkrein: {words}");
}
