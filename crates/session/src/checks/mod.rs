//! A project's own checks: shell lines, and functions in `rule_checker.py`. None runs until a person trusts it.
//!
//! Start at [`Checks`]. A check is given a [`trace`] of the run and the call, and its outcome goes to the engine.

mod code;
mod functions;
mod process;
mod trace;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use checkrein_core::rules::{Check, Finding, Rule};
use checkrein_ledger::{Error, Ledger};
use checkrein_policy::rules::{Sources, package_of};
use serde_json::{Value, json};

pub use self::code::Code;
pub(crate) use self::code::scripts;
pub use self::functions::Functions;
pub use self::trace::trace;
use crate::Checkout;
use crate::trust::Trust;

/// The ledger keeps the hashes of the trusted code, as if they were this file of the project.
const TRUSTED: &str = "checks.trusted";
/// On Windows, `python3` only opens the store.
const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
/// How the finding of a check that gave no answer begins.
const COULD_NOT_RUN: &str = "its check could not run";
/// Calls one function of `rule_checker.py`.
const CALLER: &str = include_str!("call.py");

/// The own checks of one owner's rules: the project's, a package's or the user's. Each is trusted by itself.
#[derive(Clone, Debug)]
pub struct Checks {
    /// The folder that they run in.
    root: PathBuf,
    /// Where the ledger keeps the trust in them. The work trees of a repository share it.
    trust: PathBuf,
    /// The package that they are of, or nothing.
    pub package: String,
    /// Whether their rules are written outside the project.
    is_foreign: bool,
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

    /// Those of `rules`, in the project at `root`, for each owner that has any. They are trusted if `ledger` has a
    /// person's trust in this very code.
    pub fn all(root: &Path, rules: &[Rule], ledger: &Ledger) -> Vec<Self> {
        let own = || rules.iter().filter(|rule| rule.check.spec().is_none());
        let of = |(package, is_foreign): (&str, bool)| {
            let rules: Vec<_> = own().filter(|rule| owner(rule) == (package, is_foreign)).cloned().collect();
            let (root, trust) = (root.join(package).components().collect::<PathBuf>(), trust_of(root, package));
            let code = Code::read(&root, &rules);
            let trusted = Trust { ledger, place: &trust }.has(&code.digest());
            Self { root, trust, package: package.to_owned(), is_foreign, code, trusted, timeout: Self::TIMEOUT }
        };
        own().map(owner).collect::<BTreeSet<_>>().into_iter().map(of).collect()
    }

    /// Whether this rule is its owner's.
    pub fn owns(&self, rule: &Rule) -> bool {
        owner(rule) == (self.package.as_str(), self.is_foreign)
    }

    /// Its files and shell lines, for a person to read through.
    pub fn parts(&self) -> Vec<String> {
        let place = if self.package.is_empty() { String::new() } else { format!(" in {}", self.package) };
        self.code.parts().into_iter().map(|part| part + &place).collect()
    }

    /// Records a person's trust in this very code, in this project.
    pub fn trust(&self, ledger: &Ledger) -> Result<(), Error> {
        Trust { ledger, place: &self.trust }.add(&self.code.digest())
    }

    /// Takes back all trust in the code of the project at `root`, whose rule files these are.
    pub fn distrust(root: &Path, sources: &Sources, ledger: &Ledger) -> Result<(), Error> {
        let mut packages = sources.files.iter().map(|(file, _)| package_of(file)).chain([""]);
        packages.try_for_each(|package| Trust { ledger, place: &trust_of(root, package) }.revoke())
    }

    /// Runs those of its checks that are among `rules`, in order. Returns each one's outcome under its rule's id.
    pub fn run<'r>(&self, rules: impl IntoIterator<Item = &'r Rule>, trace: &Value) -> Vec<(String, Finding)> {
        let (began, trace) = (Instant::now(), &trace::seen_from(&self.package, trace));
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
        rules.into_iter().filter(|rule| self.owns(rule)).filter_map(outcome).collect()
    }

    /// What runs a check, and its standard input.
    fn command(&self, check: &Check, trace: &Value) -> Option<(Command, Value)> {
        let program = |program: PathBuf, option, code| {
            let mut command = Command::new(program);
            command.args([option, code]);
            command
        };
        match check {
            Check::BuiltIn(_) => None,
            Check::Command(line) => Some((program(checkrein_process::shell(), "-c", line.as_str()), trace.clone())),
            // Python is handed the text that was trusted, not its file.
            Check::Function(name) => {
                let input = json!({"checker": self.code.checker, "function": name, "trace": trace});
                Some((program(PYTHON.into(), "-Bc", CALLER), input))
            }
        }
    }
}

/// A rule's package, and whether it is written outside the project.
fn owner(rule: &Rule) -> (&str, bool) {
    (&rule.package, Path::new(&rule.place.file).is_absolute())
}

fn trust_of(root: &Path, package: &str) -> PathBuf {
    Checkout::at(root).as_ref().and_then(Checkout::main_tree).unwrap_or(root).join(package).join(TRUSTED)
}
