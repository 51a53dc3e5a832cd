//! A project's own checks: shell lines, and functions in `rule_checker.py`. None runs until a person trusts it.
//!
//! Start at [`Checks`]. A check is given a [`trace`] of the run and the call, and its outcome goes to the engine.

mod code;
mod functions;
mod process;
mod trace;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use checkrein_core::rules::{Check, Finding, Rule};
use checkrein_ledger::{Error, Ledger};
use serde_json::{Value, json};

pub use self::code::Code;
pub(crate) use self::code::scripts;
pub use self::functions::Functions;
pub use self::trace::trace;

/// The ledger keeps the hashes of the trusted code, as if they were this file of the project.
const TRUSTED: &str = "checks.trusted";
/// How many of them it keeps, so that going back to another branch needs no new trust.
const MOST_TRUSTED: usize = 16;
/// How the finding of a check that gave no answer begins.
const COULD_NOT_RUN: &str = "its check could not run";
/// Calls one function of `rule_checker.py`.
const CALLER: &str = include_str!("call.py");

/// The own checks of one project's rules.
#[derive(Clone, Debug)]
pub struct Checks {
    root: PathBuf,
    /// All that they would run.
    pub code: Code,
    /// Whether they may run. Set it only on a person's word, such as `--trust`.
    pub trusted: bool,
    /// How long the checks of one [`run`](Self::run) may take together.
    pub timeout: Duration,
}

impl Checks {
    /// Leaves a hook time to answer before its host gives up on it, after 30 seconds.
    pub const TIMEOUT: Duration = Duration::from_secs(20);

    /// Those of `rules`, in the project at `root`. They are trusted if `ledger` has a person's trust in this very code.
    pub fn new(root: &Path, rules: &[Rule], ledger: &Ledger) -> Self {
        let code = Code::read(root, rules);
        let trusted = ledger.kept(&root.join(TRUSTED)).unwrap_or_default().lines().any(|known| known == code.digest());
        Self { root: root.to_owned(), code, trusted, timeout: Self::TIMEOUT }
    }

    /// Records a person's trust in this very code, in this project.
    pub fn trust(&self, ledger: &Ledger) -> Result<(), Error> {
        let (place, digest) = (self.root.join(TRUSTED), self.code.digest());
        let earlier = ledger.kept(&place).unwrap_or_default();
        let all = [digest.as_str()].into_iter().chain(earlier.lines().filter(|known| *known != digest));
        ledger.keep(&place, &all.take(MOST_TRUSTED).collect::<Vec<_>>().join("\n"))
    }

    /// Takes back all trust in this project's code.
    pub fn distrust(&self, ledger: &Ledger) -> Result<(), Error> {
        ledger.keep(&self.root.join(TRUSTED), "")
    }

    /// Runs the own checks among `rules`, in order. Returns each one's outcome under its rule's id.
    pub fn run<'r>(&self, rules: impl IntoIterator<Item = &'r Rule>, trace: &Value) -> Vec<(String, Finding)> {
        let began = Instant::now();
        let outcome = |rule: &Rule| {
            let (mut command, input) = self.command(&rule.check, trace)?;
            let left = self.timeout.saturating_sub(began.elapsed());
            let ended = if self.trusted {
                process::run(command.current_dir(&self.root), &input.to_string(), left)
            } else {
                Err("its code is not trusted. A person must read it, and then run `checkrein trust`".to_owned())
            };
            let finding = match ended {
                Ok((0, _)) => Finding::Passed,
                // A shell's statuses for a program that cannot be started.
                Ok((126 | 127, why)) | Err(why) => Finding::NotJudged(format!("{COULD_NOT_RUN}: {why}")),
                Ok((_, output)) if output.is_empty() => Finding::Failed(format!("its check, {}, fails", rule.check)),
                Ok((_, output)) => Finding::Failed(format!("its check fails: {output}")),
            };
            Some((rule.id.clone(), finding))
        };
        rules.into_iter().filter_map(outcome).collect()
    }

    /// What runs a check, and its standard input.
    fn command(&self, check: &Check, trace: &Value) -> Option<(Command, Value)> {
        let program = |[program, option, code]: [&str; 3]| {
            let mut command = Command::new(program);
            command.args([option, code]);
            command
        };
        match check {
            Check::BuiltIn(_) => None,
            Check::Command(line) => Some((program(["sh", "-c", line]), trace.clone())),
            // Python is handed the text that was trusted, not its file.
            Check::Function(name) => {
                let input = json!({"checker": self.code.checker, "function": name, "trace": trace});
                Some((program(["python3", "-Bc", CALLER]), input))
            }
        }
    }
}
