//! Message lists, spans and Langfuse exports, each read as its tools write it.
#![expect(clippy::unwrap_used, clippy::indexing_slicing, reason = "tests")]

mod langfuse;
mod messages;
mod spans;

use checkrein_audit::{Audit, Keep, Run, Sources};
use checkrein_core::Policy;
use serde_json::Value;

const MISSING: &str = "Cannot find module './db'";

fn audit(text: &str) -> Audit {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let keep = Keep { timelines: true, ..Keep::default() };
    Audit::of(&Sources::at(&[file.path().to_owned()]).unwrap(), &Policy::default(), keep, |_| {})
}

/// The one run of a document.
fn run(document: impl Into<Value>) -> Run {
    let mut audit = audit(&document.into().to_string());
    assert_eq!(audit.runs.len(), 1, "{:?}", audit.skipped);
    audit.runs.remove(0)
}

fn lines(documents: &[Value]) -> String {
    documents.iter().map(|document| format!("{document}\n")).collect()
}

/// A run's steps, repeats aside.
fn steps(run: &Run) -> Vec<String> {
    run.timeline.iter().flat_map(|fold| &fold.steps).map(ToString::to_string).collect()
}
