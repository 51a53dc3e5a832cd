//! Scores a recorded run, a trace file or a git diff against the rules.
//!
//! Start at [`Check::score`]. `run`, `trace` and `diff` each put their evidence to the engine, and judge nothing.

mod authors;
mod base;
mod blobs;
mod diff;
mod error;
mod file;
mod git;
mod overrides;
mod own;
mod report;
mod run;
mod trace;

use std::path::Path;

use checkrein_core::rules::{Account, Facts, Finding, Rule, Scope};
use checkrein_core::{Call, Effect, Excerpt, one_line};
use checkrein_ledger::{Error as LedgerError, Ledger};
use checkrein_policy::rules::{CHECKER_FILES, Parsed, functions_in};
use checkrein_session::Project;

pub use authors::Author;
pub use error::Error;
pub use file::{expected_report, retract, save_json};
pub use report::{Breach, Report, Row, Status};

/// What is scored.
#[derive(Clone, Copy, Debug)]
pub enum Subject<'a> {
    /// The project's latest run; or, if it has none, the uncommitted changes.
    Latest,
    /// The run whose id starts so.
    Run(&'a str),
    /// A trace file, or one member of a file that holds several.
    Trace(&'a Path, Option<&'a str>),
    /// The changes since a base: up to a commit, or else to the work tree.
    Diff(&'a str, Option<&'a str>),
}

/// Where and by what the scoring is done.
#[derive(Clone, Copy, Debug)]
pub struct Check<'a> {
    /// The working folder.
    pub cwd: &'a Path,
    /// Where the runs are.
    pub ledger: &'a Ledger,
    /// A rule file, in place of the project's.
    pub rules: Option<&'a Path>,
    /// A scope contract, in place of the project's.
    pub scope: Option<&'a Path>,
    /// Whether the project's own checks may run, with no trust on record.
    pub trust: bool,
    /// Who made all of a diff, if that is not to be told from its commits.
    pub author: Option<Author>,
    /// The files that the results will go to, which are no part of a diff.
    pub outputs: &'a [&'a Path],
}

impl Check<'_> {
    /// How `subject` stands with the rules.
    pub fn score(&self, subject: Subject) -> Result<Report, Error> {
        let trace = if let Subject::Trace(path, _) = subject { Some(path) } else { None };
        for input in [trace, self.rules, self.scope].into_iter().flatten() {
            let real = input.canonicalize().ok();
            if real.is_some() && self.outputs.iter().any(|output| output.canonicalize().ok() == real) {
                return Err(Error::at(input)("the report would overwrite it; choose another place with --report"));
            }
        }
        match subject {
            Subject::Latest => self.latest_run().map_or_else(|| self.diff("HEAD", None), |id| self.run(&id)),
            Subject::Run(id) => self.run(id).map_err(|error| match error {
                Error::Ledger(LedgerError::NoSuchRun(_)) => self.as_commit(id).unwrap_or(error),
                error => error,
            }),
            Subject::Trace(path, member) => self.trace(path, member).map_err(|error| {
                path.to_str().filter(|_| !path.exists()).and_then(|name| self.as_commit(name)).unwrap_or(error)
            }),
            Subject::Diff(base, head) => self.diff(base, head),
        }
    }

    /// What to say of a `name` that is no run or trace, if it is a commit.
    fn as_commit(&self, name: &str) -> Option<Error> {
        checkrein_session::git::commit(self.cwd, name).map(|_| Error::IsCommit(inert(name)))
    }

    /// The rules that apply in `project`; or those of the file that the person named, which start at its package.
    fn rules_of(&self, project: &Project) -> Result<Vec<Rule>, Error> {
        let Some(path) = self.rules else { return strict(project.rules(), &project.root.display().to_string()) };
        let name = within(&project.root, path).unwrap_or_else(|| path.display().to_string());
        read_named(&project.root, project.package(), path, &name)
    }

    fn scope_at(&self, root: &Path) -> Result<Option<Scope>, Error> {
        self.scope.map_or_else(|| Ok(checkrein_session::scope_contract(root)), |path| read_scope(path).map(Some))
    }
}

/// The rules in the file at `path`, which is shown as `name`, for this `package` of the project at `root`.
fn read_named(root: &Path, package: &str, path: &Path, name: &str) -> Result<Vec<Rule>, Error> {
    let checker = CHECKER_FILES.iter().map(|file| root.join(package).join(file)).find(|path| path.exists());
    let python = checker.map(checkrein_policy::read).transpose()?.unwrap_or_default();
    let mut parsed = Parsed::default();
    parsed.add(name, &checkrein_policy::read(path)?, &functions_in(&python));
    parsed.rules.iter_mut().for_each(|rule| rule.move_into(package));
    strict(parsed, name)
}

/// The rules that were found at this `place`, which must be some, and have no mistake.
fn strict(parsed: Parsed, place: &str) -> Result<Vec<Rule>, Error> {
    Some(parsed.strict()?).filter(|rules| !rules.is_empty()).ok_or_else(|| Error::NoRules(place.to_owned()))
}

fn read_scope(path: &Path) -> Result<Scope, Error> {
    let text = checkrein_policy::read(path)?;
    let scope = serde_json::from_str(text.trim_start_matches('\u{feff}'));
    scope.map_err(|error| format!("is not a scope contract: {error}")).map_err(Error::at(path))
}

/// The path in the project at `root` of a file that need not exist; none if it lies outside.
fn within(root: &Path, path: &Path) -> Option<String> {
    let path = checkrein_session::plain_path(&std::path::absolute(path).ok()?);
    let real = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    let path = if path.starts_with(root) { path.clone() } else { real()? };
    Some(path.strip_prefix(root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
}

/// A change that was made, as the call that would make it.
fn change(facts: Facts) -> Call {
    Call { effect: Effect::Write, facts: Some(Box::new(facts)), ..Call::default() }
}

fn file_of(change: &Call) -> Option<&str> {
    Some(&change.facts.as_ref()?.writes.first()?.path)
}

/// Puts `account` to `rule`. `breach` says where each fault lies, and what came of it.
fn row(account: &Account, rule: &Rule, breach: impl Fn(Option<&Call>, &str) -> Breach) -> Row {
    let (mut breaches, mut unjudged) = (Vec::new(), None);
    for (call, finding) in account.findings(rule) {
        match (finding, call.and_then(file_of)) {
            (Finding::Passed, _) => {}
            (Finding::Failed(what), _) => breaches.push(breach(call, &what)),
            (Finding::NotJudged(why), Some(file)) => drop(unjudged.get_or_insert_with(|| format!("{why}, for {file}"))),
            (Finding::NotJudged(why), None) => drop(unjudged.get_or_insert(why)),
        }
    }
    let failure = breaches.iter().find(|breach| breach.fails()).map(|breach| Finding::Failed(breach.what.clone()));
    Row::new(rule, failure.or(unjudged.map(Finding::NotJudged)).unwrap_or(Finding::Passed), breaches, 0)
}

/// Outside text on one line, with no secret in it and nothing that a terminal would obey.
fn inert(text: &str) -> String {
    one_line(&Excerpt::from(text), 600)
}
