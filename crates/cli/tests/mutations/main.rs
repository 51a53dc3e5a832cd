//! Damaged traces, logs, diffs and instruction files are read or refused, and never end in a panic.
#![expect(clippy::unwrap_used, reason = "tests")]

mod agent_files;
mod calls;
mod samples;
mod splice;

use std::fs;
use std::path::Path;
use std::process::Command;

use checkrein_audit::{Audit, Calibration, Keep, Page, Sources, cases};
use checkrein_core::Policy;
use checkrein_ledger::Ledger;
use checkrein_rulebook::Rulebook;
use checkrein_rulebook::check::{Check, Error, Report, Subject};
use checkrein_rulebook::import::Import;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use crate::splice::{config, splice};

const ESCAPE: char = '\u{1b}';
const STRAYS: &[&str] =
    &["", "\n", "\r", "\0", "`", "\"", "\\", "é", "\u{feff}", "\u{1b}[2J", "\n## ", "\n- ", "(", "*", "{", "]", ", "];

/// `sample`, with up to `most` stretches replaced by a stray.
fn spliced(sample: String, most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec((any::<Index>(), 0..8usize, select(STRAYS)), 0..=most)
        .prop_map(move |splices| splice(&sample, &splices))
}

/// One of `samples`, with some values replaced by extremes or by others of its own, and now and then torn.
fn mutated(samples: Vec<Value>) -> impl Strategy<Value = String> {
    let extremes = json!([null, true, -1, 0, u64::MAX, 1e308, "", "NaN", "9999-12-30T00:00:00Z", [], {}, [[{}]]]);
    let swap = (any::<Index>(), any::<Index>(), prop::option::weighted(0.7, select(items(&extremes))));
    (select(samples), prop::collection::vec(swap, 1..5), 0..4).prop_flat_map(|(mut sample, swaps, tear)| {
        for (to, from, extreme) in swaps {
            let places = pointers(&sample);
            let value = extreme.unwrap_or_else(|| sample.pointer(from.get::<String>(&places)).unwrap().clone());
            *sample.pointer_mut(to.get::<String>(&places)).unwrap() = value;
        }
        spliced(lines(&sample), usize::from(tear == 0))
    })
}

/// The place of every value in `value`.
fn pointers(value: &Value) -> Vec<String> {
    let fields = value.as_object().into_iter().flatten().map(|(key, inner)| (key.replace('/', "~1"), inner));
    let listed = value.as_array().into_iter().flatten().enumerate().map(|(at, inner)| (at.to_string(), inner));
    let below =
        |(key, inner)| pointers(inner).into_iter().chain([String::new()]).map(move |rest| format!("/{key}{rest}"));
    fields.chain(listed).flat_map(below).collect()
}

fn items(list: &Value) -> Vec<Value> {
    list.as_array().unwrap().clone()
}

fn lines(documents: &Value) -> String {
    items(documents).iter().map(|document| format!("{document}\n")).collect()
}

fn audit(text: &str) -> Audit {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("runs.jsonl");
    fs::write(&file, text).unwrap();
    let keep = Keep { timelines: true, entries: true };
    Audit::of(&Sources::at(&[file]).unwrap(), &Policy::default(), keep, |_| {})
}

fn score(root: &Path, subject: Subject) -> Result<Report, Error> {
    let ledger = &Ledger::at(root.join(".git/ledger"));
    Check { cwd: root, ledger, rules: None, scope: None, author: None, trust: false, outputs: &[] }.score(subject)
}

#[test]
fn each_recorded_sample_is_sound_until_it_is_mutated() {
    for sample in samples::recorded() {
        let audit = audit(&lines(&sample));
        assert!(audit.summary.spent.steps > 0 && audit.damaged.is_empty(), "{:?} {sample}", audit.skipped);
    }
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn a_recorded_file_is_read_or_named(text in mutated(samples::recorded())) {
        let (audit, policy) = (audit(&text), Policy::default());
        prop_assert_eq!(audit.files + audit.skipped.len(), 1);
        let shown = format!("{audit}{}{}", Page::of(&audit, &policy), Calibration::of(&audit.runs, &policy));
        prop_assert!(!shown.contains(ESCAPE));
        prop_assert!(cases::of(&audit.runs, &policy).len() <= audit.runs.len());
    }
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn a_trace_is_scored_or_named(text in mutated(vec![samples::flat_trace()])) {
        let project = tempfile::tempdir().unwrap();
        let (root, trace) = (project.path(), project.path().join("trace.json"));
        fs::write(root.join("agent-rules.md"), samples::RULES).unwrap();
        fs::write(&trace, text).unwrap();
        match score(root, Subject::Trace(&trace, None)) {
            Ok(report) => prop_assert!(!report.to_string().contains(ESCAPE)),
            Err(error) => prop_assert!(error.to_string().contains("trace.json"), "{error}"),
        }
    }

    #[test]
    fn an_import_writes_sound_rules(text in spliced(samples::INSTRUCTIONS.to_owned(), 8)) {
        let project = tempfile::tempdir().unwrap();
        fs::write(project.path().join("AGENTS.md"), text).unwrap();
        let mut import = Import::read(project.path(), &[], jiff::civil::date(2027, 1, 5)).unwrap();
        import.stub_firm_wishes();
        let shown = import.finish(false).unwrap().to_string();
        prop_assert!(!shown.contains(ESCAPE));
        prop_assert!(shown.contains("Nothing to add") || Rulebook::open(project.path()).is_ok());
    }
}

proptest! {
    #![proptest_config(config(10))]

    #[test]
    fn nothing_in_a_diff_hides_a_forbidden_change(
        manifest in mutated(vec![json!([{"dependencies": {"react": "18", "zod": "3"}}])]),
        code in spliced("start()\nconsole.log(1)\nstop()\n".to_owned(), 6),
    ) {
        let project = tempfile::tempdir().unwrap();
        let root = &project.path().canonicalize().unwrap();
        let rules = [("agent-rules.md", samples::RULES)];
        for (file, text) in [("package.json", &*manifest), ("app.js", &code), ("ship.sh", &code)].iter().chain(&rules) {
            fs::write(root.join(file), text).unwrap();
        }
        prop_assert!(Command::new("git").args(["init", "-q"]).current_dir(root).status().unwrap().success());
        let report = score(root, Subject::Diff("HEAD", None)).unwrap();
        prop_assert!(report.blocked && !report.to_string().contains(ESCAPE));
    }
}
