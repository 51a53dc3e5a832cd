//! Files of recorded runs, in; an audit, out.

#![expect(clippy::unwrap_used, clippy::indexing_slicing, reason = "tests")]

mod atif;
mod claude;
mod files;
mod other_hosts;
mod plain;

use std::path::PathBuf;

use checkrein_audit::{Audit, Keep, Sources};
use checkrein_core::Policy;
use serde_json::{Value, json};

/// A scratch folder of recorded runs.
struct Shelf(tempfile::TempDir);

impl Shelf {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    fn lines(&self, name: &str, lines: &[Value]) -> PathBuf {
        self.write(name, lines.iter().map(|line| format!("{line}\n")).collect::<String>())
    }

    fn audit(&self) -> Audit {
        audit_of(self.0.path().to_owned(), &Policy::default())
    }
}

fn audit_of(path: PathBuf, policy: &Policy) -> Audit {
    Audit::of(&Sources::at(&[path]).unwrap(), policy, Keep::default(), |_| {})
}

/// A plain run that searches for the same thing twelve times, at a dollar a step.
fn looping(id: &str) -> Value {
    let step = json!({
        "tool": "grep", "args": {"pattern": "ADR-019"}, "result": "no matches",
        "usage": {"input": 900, "output": 100}, "cost_usd": 1,
    });
    json!({"id": id, "task": "Find the record", "steps": vec![step; 12]})
}

/// The timestamp of a second in one hour.
fn at(second: u64) -> String {
    format!("2027-01-05T10:{:02}:{:02}.000Z", second / 60, second % 60)
}
