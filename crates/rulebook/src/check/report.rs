//! How some work stands with each rule, and how that reads.

use std::fmt;

use checkrein_core::rules::{Category, Fate, Finding, Place, Rule, Severity};
use checkrein_core::{one_line, printable, redacted};
use serde::Serialize;

use super::inert;

/// How many breaches of one rule a report lists, and how many of those its text does.
const MOST_LISTED: usize = 100;
const MOST_PRINTED: usize = 10;

const CANNOT_BLOCK: &str = "No `block` rule was judged, so this check could not have failed. Give `severity: block` to each rule that must hold.";

/// How some work stands with the rules.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// What was scored, in words.
    pub scored: String,
    /// Whether a `block` rule failed.
    pub blocked: bool,
    /// What the reader should know of how it was scored.
    pub notes: Vec<String>,
    /// One row for each rule, in their order.
    pub rules: Vec<Row>,
    /// The project's folder in its repository, with a last `/`; empty at the top.
    #[serde(skip)]
    pub prefix: String,
}

/// How some work stands with one rule. `rule_report.json` is an array of these.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    /// The rule's heading.
    pub slug: String,
    /// Its category.
    pub category: Category,
    /// Whether it was judged, and was kept or overridden.
    pub passed: bool,
    /// The same in more detail.
    pub status: Status,
    /// Its severity.
    pub severity: Severity,
    /// Whether it is a `block` rule that failed.
    pub blocks: bool,
    /// What it says.
    pub says: String,
    /// Where it is written.
    pub place: Place,
    /// Why it was not judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    /// The first of its breaches, with those that fail it ahead.
    pub breaches: Vec<Breach>,
    /// How many there are in all.
    pub count: u64,
}

/// How a rule came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It was kept.
    Passed,
    /// It was broken.
    Failed,
    /// It was broken only where a person had set it aside.
    Overridden,
    /// It cannot be told.
    NotJudged,
}

/// One time that the work went against a rule, or tried to.
#[derive(Clone, Debug, Serialize)]
pub struct Breach {
    /// What was wrong.
    pub what: String,
    /// What came of it.
    pub fate: Fate,
    /// The file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The line in it, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The step of the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<u64>,
}

impl Report {
    pub(super) fn new(scored: &str, notes: &[String], rules: Vec<Row>) -> Self {
        let blocked = rules.iter().any(|row| row.blocks);
        let can_block = rules.iter().any(|row| row.severity == Severity::Block && row.status != Status::NotJudged);
        let notes = notes.iter().map(|note| inert(note)).chain((!can_block).then(|| CANNOT_BLOCK.to_owned())).collect();
        Self { scored: inert(scored), blocked, notes, rules, prefix: String::new() }
    }
}

impl Row {
    /// The row of a rule of which the engine's `finding` is the last word.
    pub(super) fn new(rule: &Rule, finding: Finding, mut breaches: Vec<Breach>, count: u64) -> Self {
        let (status, why) = match finding {
            Finding::Failed(what) => {
                if !breaches.iter().any(Breach::fails) {
                    breaches.push(Breach::new(&what, Fate::Happened));
                }
                (Status::Failed, None)
            }
            Finding::NotJudged(why) => (Status::NotJudged, Some(inert(&why))),
            Finding::Passed if breaches.iter().any(|breach| breach.fate == Fate::Waived) => (Status::Overridden, None),
            Finding::Passed => (Status::Passed, None),
        };
        let count = count.max(breaches.len() as u64);
        breaches.sort_by_key(|breach| !breach.fails());
        breaches.truncate(MOST_LISTED);
        Self {
            slug: rule.id.clone(),
            category: rule.category,
            passed: matches!(status, Status::Passed | Status::Overridden),
            status,
            severity: rule.severity,
            blocks: status == Status::Failed && rule.severity == Severity::Block,
            says: inert(&rule.wording(600)),
            place: rule.place.clone(),
            why,
            breaches,
            count,
        }
    }

    fn label(&self) -> &'static str {
        match (self.status, self.severity) {
            (Status::Passed, _) => "passed",
            (Status::Overridden, _) => "overridden",
            (Status::NotJudged, _) => "not judged",
            (Status::Failed, Severity::Block) => "FAILED",
            (Status::Failed, mild) => mild.name(),
        }
    }
}

impl Breach {
    /// A breach with no place. The engine speaks to an agent about its call, and a report does not.
    pub(super) fn new(what: &str, fate: Fate) -> Self {
        Self { what: inert(what.strip_prefix("this call ").unwrap_or(what)), fate, path: None, line: None, step: None }
    }

    pub(super) fn at(self, path: Option<&str>, line: Option<usize>) -> Self {
        Self { path: path.map(redacted), line, ..self }
    }

    /// Whether it fails its rule.
    pub fn fails(&self) -> bool {
        self.fate == Fate::Happened
    }
}

impl fmt::Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.step, self.path.as_deref().map(|path| inert(&printable(path))), self.line) {
            (Some(step), ..) => write!(f, "step {step}: ")?,
            (_, Some(path), Some(line)) => write!(f, "{path}:{line}: ")?,
            (_, Some(path), _) if !self.what.contains(&path) => write!(f, "{path}: ")?,
            _ => {}
        }
        let fate = match self.fate {
            Fate::Refused => " (refused)",
            Fate::Asked => " (a person was asked)",
            Fate::Approved => " (approved)",
            Fate::Waived => " (set aside)",
            Fate::PutRight => " (put right)",
            Fate::Happened => "",
        };
        write!(f, "{}{fate}", self.what)
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:<11} {}", self.label(), one_line(&self.slug, 200))?;
        match (&self.why, self.status) {
            (Some(why), _) => writeln!(f, ": {why}")?,
            (_, Status::Failed) => writeln!(f, ": \"{}\"", self.says)?,
            _ => writeln!(f)?,
        }
        self.breaches.iter().take(MOST_PRINTED).try_for_each(|breach| writeln!(f, "{:11} - {breach}", ""))?;
        match self.count - self.breaches.len().min(MOST_PRINTED) as u64 {
            0 => Ok(()),
            more => writeln!(f, "{:11} - and {more} more", ""),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "Scored {}.\n", self.scored)?;
        self.rules.iter().try_for_each(|row| write!(f, "{row}"))?;
        writeln!(f)?;
        self.notes.iter().try_for_each(|note| writeln!(f, "Note: {note}"))?;
        let tally = |label: &str| {
            let count = self.rules.iter().filter(|row| row.label() == label).count();
            (count > 0).then(|| format!("{count} {}", label.to_lowercase()))
        };
        let tallies = ["FAILED", "warn", "info", "not judged", "overridden", "passed"].into_iter().filter_map(tally);
        let verdict = if self.blocked { "Blocked" } else { "No block rule failed" };
        writeln!(f, "{verdict}: {}.", tallies.collect::<Vec<_>>().join(", "))
    }
}
