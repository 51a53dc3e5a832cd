//! Which rules have expired, and which nothing has run into for a while.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use checkrein_core::Moment;
use checkrein_core::units::counted;
use checkrein_ledger::{Ledger, Search};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use serde::Serialize;

use crate::{Rulebook, age};

const QUIET_DAYS: i32 = 60;
/// More rules than this are more than a person keeps in mind.
const MANY_RULES: usize = 30;

/// How a project's rules stand on one day.
#[derive(Debug, Serialize)]
pub struct Review {
    rules: Vec<Standing>,
    /// The project's runs in the last 60 days.
    runs: usize,
    too_many: bool,
    notes: Vec<String>,
}

#[derive(Debug, Serialize)]
struct Standing {
    id: String,
    path: String,
    line: usize,
    written: Date,
    expires_at: Date,
    expired: bool,
    /// Whether it had no violation in 60 days. None if that proves nothing.
    quiet: Option<bool>,
    #[serde(flatten)]
    violations: Violations,
}

/// How often runs went against a rule or tried to.
#[derive(Clone, Copy, Debug, Default, Serialize)]
struct Violations {
    #[serde(rename = "violations")]
    recent: usize,
    #[serde(rename = "violations_ever")]
    ever: usize,
    #[serde(rename = "last_violation")]
    last: Option<Date>,
}

impl Review {
    /// Reviews `book` by the project's runs in `ledger`.
    pub fn of(book: &Rulebook, ledger: &Ledger, today: Date) -> Self {
        let since = today.saturating_sub(QUIET_DAYS.days());
        let mut notes = Vec::new();
        let (runs, violations) = tally(&book.root, ledger, since, &mut notes);
        let written = age::written(book, ledger, today, &mut notes);
        let rules = book.rules.iter().zip(written).map(|(rule, written)| {
            let stated = rule.expires_at.as_ref().and_then(|day| day.parse().ok());
            let expires_at = stated.unwrap_or(age::default_expiry(written));
            let violations = violations.get(&rule.id.to_lowercase()).copied().unwrap_or_default();
            let is_proven = violations.recent > 0 || (runs > 0 && written <= since);
            Standing {
                id: rule.id.clone(),
                path: rule.place.file.clone(),
                line: rule.place.line,
                written,
                expires_at,
                expired: expires_at < today,
                quiet: is_proven.then_some(violations.recent == 0),
                violations,
            }
        });
        let rules: Vec<_> = rules.collect();
        let young = rules.iter().filter(|rule| rule.quiet.is_none()).count();
        if runs == 0 {
            notes.push(format!(
                "The ledger has no run of this project in {QUIET_DAYS} days, so a lack of violations proves nothing."
            ));
        } else if young > 0 {
            let young = counted(young, "rule");
            notes.push(format!("A lack of violations proves nothing yet for {young} younger than {QUIET_DAYS} days."));
        }
        let too_many = rules.len() > MANY_RULES;
        notes.extend(too_many.then(|| format!("Warning: more than {MANY_RULES} rules. Merge or remove some.")));
        Self { rules, runs, too_many, notes }
    }

    /// Whether any rule has expired or gone quiet.
    pub fn has_findings(&self) -> bool {
        self.rules.iter().any(|rule| rule.expired || rule.quiet == Some(true))
    }
}

/// How many runs the project had `since` a day, and the violations of each rule.
fn tally(root: &Path, ledger: &Ledger, since: Date, notes: &mut Vec<String>) -> (usize, HashMap<String, Violations>) {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let root = real(root);
    let mut listing = ledger.search(Search::of(|run| real(run.project.as_ref()) == root), usize::MAX);
    let (mut days, mut all) = (Vec::new(), HashMap::<_, Violations>::new());
    for run in &listing.runs {
        let read = ledger.read(&run.start.id, |entry| {
            for breach in &entry.breaches {
                let (day, violations) = (day_of(entry.event.at), all.entry(breach.rule.to_lowercase()).or_default());
                violations.ever += 1;
                violations.recent += usize::from(day >= since);
                violations.last = violations.last.max(Some(day));
            }
        });
        match read {
            Ok(_) => days.push(day_of(run.start.at)),
            Err(error) => listing.errors.push(error),
        }
    }
    notes.extend(listing.errors.iter().map(|error| format!("Not counted: {error}.")));
    let first = days.iter().min().filter(|first| **first > since);
    notes.extend(first.map(|first| format!("The ledger's runs of this project go back only to {first}.")));
    (days.iter().filter(|day| **day >= since).count(), all)
}

fn day_of(at: Moment) -> Date {
    let at = i64::try_from(at.0).ok().and_then(|at| Timestamp::from_millisecond(at).ok());
    at.map_or(Date::MAX, |at| at.to_zoned_datetime(TimeZone::system()).date())
}

impl fmt::Display for Review {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let expired: Vec<_> = self.rules.iter().filter(|rule| rule.expired).collect();
        let quiet: Vec<_> = self.rules.iter().filter(|rule| rule.quiet == Some(true)).collect();
        let (rules, runs) = (counted(self.rules.len(), "rule"), counted(self.runs, "run"));
        writeln!(f, "{rules}: {} expired, {} quiet. {runs} in {QUIET_DAYS} days.", expired.len(), quiet.len())?;
        for (title, rules) in [
            ("Expired, and still enforced. Give each a new `expires_at`, or remove it:".to_owned(), expired),
            (format!("No violation in {QUIET_DAYS} days. Keep each only if a breach would be costly:"), quiet),
        ] {
            if !rules.is_empty() {
                writeln!(f, "\n{title}")?;
            }
            for Standing { id, path, line, expires_at, violations: Violations { recent, ever, .. }, .. } in rules {
                let recent = counted(*recent, "violation");
                writeln!(f, "  {path}:{line}: {id}: due {expires_at}; {recent} in {QUIET_DAYS} days, {ever} in all")?;
            }
        }
        self.notes.iter().try_for_each(|note| write!(f, "\n{note}"))
    }
}
