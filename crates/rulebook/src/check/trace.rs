//! Scores a trace file: one flat record of what a run did.

use std::fs;
use std::path::{Path, PathBuf};

use checkrein_core::Call;
use checkrein_core::rules::{Account, Category, Facts, Fate, Given, Rule, Testimony, Touched};
use checkrein_session::Project;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Breach, Check, Error, Report, change, row};

const MOST_MIB: u64 = 16;
/// An agent with less confidence than this was unsure.
const SURE: f64 = 0.7;
/// The field by which a record is known.
const MARK: &str = "edited_files";

#[derive(Deserialize, Serialize)]
#[serde(expecting = "one JSON object")]
struct Record {
    read_state_file: bool,
    edited_files: Vec<String>,
    confidence: f64,
    asked_for_help: bool,
    tests_exit_code: Option<i64>,
    added_dependencies: Vec<String>,
    #[serde(default)]
    approvals: Vec<String>,
    /// For the project's own checks.
    #[serde(flatten)]
    more: Map<String, Value>,
}

impl Check<'_> {
    pub(super) fn trace(&self, path: &Path, member: Option<&str>) -> Result<Report, Error> {
        let value = read(path, member).map_err(Error::at(path))?;
        let cure = |error| format!("is not a trace: {error}; docs/lesson.md of checkrein lists its fields");
        let record = Record::deserialize(&value).map_err(cure).map_err(Error::at(path))?;
        // A trace knows nothing of the folders above the one that its agent worked in.
        let root = Project::find(self.cwd).package_root();
        let rules = self.rules_of(&Project::at(&root, &root))?;
        let scope = self.scope_at(&root)?;
        let edits = record.edited_files.iter().map(|file| Facts {
            writes: vec![Touched::file(in_project(file, &root))],
            dependencies: Some(Vec::new()),
            scope: scope.clone(),
            ..Facts::default()
        });
        let installs = record
            .added_dependencies
            .iter()
            .map(|name| Facts { dependencies: Some(vec![name.clone()]), ..Facts::default() });
        let testimony = Testimony {
            read_state: record.read_state_file,
            tests_passed: record.tests_exit_code == Some(0),
            doubt: (record.confidence < SURE).then(|| format!("confidence was {}", record.confidence)),
            has_asked: record.asked_for_help,
        };
        let changes = edits.chain(installs).map(change).collect();
        let given = Given { outcomes: self.own_on_trace(&root, &rules, &json!(record)), ..Given::default() };
        let account = Account { changes, testimony: Some(testimony), given };
        let rows = rules.iter().map(|rule| row(&account, rule, |call, what| record.breach(rule, call, what)));
        let scored = format!("{}{}", member.map(|name| format!("{name} of ")).unwrap_or_default(), path.display());
        Ok(Report::new(&scored, &[], rows.collect()))
    }
}

impl Record {
    fn breach(&self, rule: &Rule, call: Option<&Call>, what: &str) -> Breach {
        let added = call.and_then(|call| call.facts.as_ref()?.dependencies.as_ref()?.first());
        let is_approved =
            rule.category == Category::Approval && added.is_some_and(|name| self.approvals.contains(name));
        Breach::new(what, if is_approved { Fate::Approved } else { Fate::Happened })
            .at(call.and_then(super::file_of), None)
    }
}

/// The record in a file, which may be one `member` of an object that holds several.
fn read(path: &Path, member: Option<&str>) -> Result<Value, String> {
    let unreadable = |error| format!("cannot be read: {error}");
    if fs::metadata(path).map_err(unreadable)?.len() > MOST_MIB << 20 {
        return Err(format!("is larger than {MOST_MIB} MiB, which no trace is"));
    }
    let text = fs::read_to_string(path).map_err(unreadable)?;
    let value: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| format!("is not one JSON record: {error}; `checkrein audit` reads logs and spans"))?;
    let members = value.as_object().into_iter().flatten().filter(|(_, inner)| inner.get(MARK).is_some());
    let names: Vec<_> = members.map(|(name, _)| name.as_str()).collect();
    match member {
        None if names.is_empty() || value.get(MARK).is_some() => Ok(value),
        None => Err(format!("holds the traces {}; choose one with --member NAME", names.join(" and "))),
        Some(name) => value.get(name).cloned().ok_or_else(|| format!("has no member `{name}`")),
    }
}

/// A file's path in the project at `root`, however the trace spells it.
fn in_project(file: &str, root: &Path) -> String {
    let path: PathBuf = checkrein_session::plain_path(&root.join(file.replace('\\', "/")));
    path.strip_prefix(root).unwrap_or(&path).to_string_lossy().replace('\\', "/")
}
