//! Sets a run up, and refuses to start one whose settings or rules have a mistake.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use checkrein_core::rules::{Check, Finding};
use checkrein_core::{Limits, MAIN, Money};
use serde_json::Value;

use crate::run::{Agent, Approver, Listener, Run, Shared, fresh_id};
use checkrein_ledger::{Error as LedgerError, Ledger};
use checkrein_policy::{Error as PolicyError, amount};
use checkrein_session::checks::Functions;
use checkrein_session::{Enclosing, Governor, LIBRARY, Project, Prompt};

const LABELS_LOST: &str = "Under `checkrein run`, a library run's own labels are not charged, and their budgets do not \
    hold. Give them to `checkrein run --label`, or to each model request in the header `x-checkrein-labels`.";

/// A reason that a run cannot start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// `checkrein.toml` or a rule file has a mistake.
    #[error(transparent)]
    Policy(#[from] PolicyError),
    /// The ledger cannot be used.
    #[error(transparent)]
    Ledger(#[from] LedgerError),
    /// A limit cannot be used.
    #[error("the limit `{name}`: {why}")]
    Limit {
        /// Which.
        name: String,
        /// What is wrong with it, and the cure.
        why: String,
    },
    /// A check was given that no rule has, so it would never run.
    #[error("no rule has the check `{name}`; write `- check: {name}` under a rule in {}", file.display())]
    UnusedCheck {
        /// Its name.
        name: String,
        /// Where the project's rules go.
        file: PathBuf,
    },
    /// The working folder cannot be used.
    #[error("{}: {source}; give a folder that exists", path.display())]
    Folder {
        /// The folder.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
}

/// A run that has not started. A limit given here takes the place of the project's.
#[must_use]
pub struct RunBuilder {
    task: String,
    agent: Option<String>,
    folder: PathBuf,
    key: Option<String>,
    labels: Vec<String>,
    ledger: Option<Ledger>,
    limits: Limits,
    functions: Functions,
    approver: Option<Approver>,
    may_wait: bool,
    on_fault: Listener,
    mistake: Option<Error>,
}

impl Run {
    /// Sets up a run on `task`.
    pub fn builder(task: impl Into<String>) -> RunBuilder {
        RunBuilder {
            task: task.into(),
            agent: None,
            folder: ".".into(),
            key: None,
            labels: Vec::new(),
            ledger: None,
            limits: Limits::default(),
            functions: Functions::default(),
            approver: None,
            may_wait: false,
            on_fault: Box::new(|fault| drop(writeln!(io::stderr(), "checkrein: {fault}"))),
            mistake: None,
        }
    }

    /// Starts a run on `task`, under the settings and rules of the project in the working folder.
    pub fn start(task: impl Into<String>) -> Result<Self, Error> {
        Self::builder(task).start()
    }
}

impl RunBuilder {
    /// Limits the tool calls, and the turns that call no tool.
    pub fn steps(self, steps: u64) -> Self {
        self.limit("steps", &steps.to_string())
    }

    /// Limits the time.
    pub fn time(self, time: Duration) -> Self {
        self.limit("time", &format!("{}ms", time.as_nanos().div_ceil(1_000_000)))
    }

    /// Limits the tokens, cached ones included.
    pub fn tokens(self, tokens: u64) -> Self {
        self.limit("tokens", &tokens.to_string())
    }

    /// Limits the cost, in US dollars.
    pub fn cost(mut self, usd: f64) -> Self {
        if usd.is_finite() && Money::from_usd(usd).0 > 0 {
            self.limits.cost = Some(Money::from_usd(usd));
            return self;
        }
        self.limit("cost", &usd.to_string())
    }

    /// Limits the levels of subagents.
    pub fn depth(self, depth: u32) -> Self {
        self.limit("depth", &depth.to_string())
    }

    /// Limits how many subagents are started.
    pub fn subagents(self, subagents: u32) -> Self {
        self.limit("subagents", &subagents.to_string())
    }

    /// Sets a limit as `checkrein.toml` has it: `limit("time", "30m")`, `limit("tokens", "2M")`, `limit("cost", "$5")`.
    pub fn limit(mut self, name: &str, amount: &str) -> Self {
        let limits = &mut self.limits;
        let read = match name {
            "steps" => Some(amount::count(amount).map(|steps| limits.steps = Some(steps))),
            "time" => Some(amount::duration(amount).map(|time| limits.time = Some(time))),
            "tokens" => Some(amount::count(amount).map(|tokens| limits.tokens = Some(tokens))),
            "cost" => Some(amount::money(amount).map(|cost| limits.cost = Some(cost))),
            "depth" => Some(amount::depth(amount).map(|depth| limits.depth = Some(depth))),
            "subagents" => Some(amount::subagents(amount).map(|most| limits.subagents = Some(most))),
            _ => None,
        };
        let why = match read {
            Some(Ok(())) => return self,
            Some(Err(invalid)) => invalid.to_string(),
            None => "there is no such limit; use steps, time, tokens, cost, depth or subagents".to_owned(),
        };
        self.mistake.get_or_insert(Error::Limit { name: name.to_owned(), why });
        self
    }

    /// Names the top agent, which selects its share in `checkrein.toml`.
    pub fn agent(self, name: impl Into<String>) -> Self {
        Self { agent: Some(name.into()), ..self }
    }

    /// Sets the folder that the agent works in, from which its project is found. By default it is the current one.
    pub fn folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), ..self }
    }

    /// Records the run in this ledger, not in the user's own.
    pub fn ledger(self, ledger: Ledger) -> Self {
        Self { ledger: Some(ledger), ..self }
    }

    /// Goes on with the run that has this key, if the ledger has one, as after a restart.
    ///
    /// The key is also its name for `checkrein stop`. A stopped run stays stopped until `checkrein extend` lifts that.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// Adds a label, such as `customer=acme`, which `checkrein spend` sums by and which may have a budget.
    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.labels.push(label.into());
        self
    }

    /// Supplies the check that a rule calls `name`. It returns whether the rule holds, or a [`Finding`].
    ///
    /// It is given the call's `tool` and `args`, and the run's `changed_files` and `read_files`. No lock is held while
    /// it runs.
    pub fn check<F: Into<Finding>>(mut self, name: &str, check: impl Fn(&Value) -> F + Send + Sync + 'static) -> Self {
        self.functions.add(name, move |trace| check(trace).into());
        self
    }

    /// Has [`Run::guard`] put each question of approval to `approver`, which says whether the call may run.
    pub fn approver(self, approver: impl Fn(&str) -> bool + Send + Sync + 'static) -> Self {
        Self { approver: Some(Box::new(approver)), ..self }
    }

    /// Lets the run block its thread for as long as `wait` in `checkrein.toml` says, until a person extends a stopped
    /// run or approves a call that [`Run::guard`] has no approver for.
    pub fn may_wait(self) -> Self {
        Self { may_wait: true, ..self }
    }

    /// Tells `listener`, in place of stderr, of what weakens the guard. It hears of each fault once, with no lock held.
    pub fn on_fault(self, listener: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { on_fault: Box::new(listener), ..self }
    }

    /// Starts the run.
    ///
    /// Under `checkrein run`, unless a ledger or a key was given, it joins the command's run. The limits given here
    /// can then only tighten that run's.
    pub fn start(self) -> Result<Run, Error> {
        let Self { task, agent, folder, key, labels, ledger, limits, functions, approver, may_wait, on_fault, mistake } =
            self;
        mistake.map_or(Ok(()), Err)?;
        let cwd = folder.read_dir().and_then(|_| std::path::absolute(&folder));
        let cwd = checkrein_session::plain_path(&cwd.map_err(|source| Error::Folder { path: folder, source })?);
        validate(&cwd, &functions)?;

        let enclosing = Enclosing::from_env().filter(|_| key.is_none() && ledger.is_none());
        let (host, name, key) = (LIBRARY.to_owned(), key.clone(), key.unwrap_or_else(fresh_id));
        let mut governor = Governor::with_ledger(ledger.unwrap_or_else(Ledger::of_user))
            .with_limits(limits)
            .with_labels(&labels)
            .inside(enclosing)
            .with_checks(functions);

        let _pin = governor.pin(&host, &key);
        let mut session = governor.session(&host, &key, &cwd);
        let (spent, is_enclosed) = (session.run().map(|run| *run.spent()), session.has_joined());
        if spent.is_none() {
            session.begin(Prompt { text: &task, agent: agent.as_deref(), name: name.as_deref(), ..Prompt::default() });
        } else {
            session.take_over();
        }
        session.guards(&[], false);
        let is_charged = |label: &String| session.run().is_some_and(|run| run.own_labels().contains(label));
        let are_labels_lost = is_enclosed && !labels.iter().all(is_charged);
        if are_labels_lost {
            session.caveat(LABELS_LOST);
        }
        let faults = session.commit();
        if let Some(spent) = spent {
            governor = governor.with_ceiling(if is_enclosed { limits.after(&spent) } else { limits });
        }
        let (faults_told, caveats_told) = Default::default();
        let shared = Shared {
            governor: governor.warm(),
            host,
            key,
            _pin,
            cwd,
            approver,
            may_wait,
            on_fault,
            faults_told,
            caveats_told,
        };
        shared.tell(&faults);
        shared.tell(are_labels_lost.then_some(LABELS_LOST).as_slice());
        let agent = Arc::new(Agent { id: MAIN.to_owned(), ..Agent::default() });
        Ok(Run { shared: Arc::new(shared), agent, conversation: None, has_context: false })
    }
}

/// A hook goes on under the last good settings. A program that has not started yet can be told at once.
fn validate(cwd: &Path, functions: &Functions) -> Result<(), Error> {
    let project = Project::find(cwd);
    project.policy()?;
    let rules = project.rules_here(functions)?;
    let is_used = |name: &String| rules.iter().any(|rule| matches!(&rule.check, Check::Function(used) if used == name));
    match functions.names().find(|name| !is_used(name)) {
        Some(name) => Err(Error::UnusedCheck {
            name: name.clone(),
            file: project.package_root().join(checkrein_policy::rules::FILE),
        }),
        None => Ok(()),
    }
}

impl fmt::Debug for RunBuilder {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("RunBuilder").field("task", &self.task).field("limits", &self.limits).finish_non_exhaustive()
    }
}
