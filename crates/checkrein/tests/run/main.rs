//! A program's own loop, through the public API alone.
#![expect(clippy::unwrap_used, reason = "tests")]

mod approvals;
mod metering;
mod reins;
mod setup;
mod steps;

use std::fs;
use std::sync::{Arc, Mutex};

use checkrein::{Ledger, Run, RunBuilder};
use tempfile::TempDir;

/// A project, a ledger, and the faults that its runs have told of.
struct Site {
    project: TempDir,
    home: TempDir,
    faults: Arc<Mutex<Vec<String>>>,
}

impl Site {
    fn new() -> Self {
        Self { project: TempDir::new().unwrap(), home: TempDir::new().unwrap(), faults: Arc::default() }
    }

    fn with(file: &str, text: &str) -> Self {
        let site = Self::new();
        fs::create_dir(site.project.path().join("docs")).unwrap();
        fs::write(site.project.path().join(file), text).unwrap();
        site
    }

    fn ledger(&self) -> Ledger {
        Ledger::at(self.home.path())
    }

    fn builder(&self) -> RunBuilder {
        let faults = Arc::clone(&self.faults);
        let builder = Run::builder("a task").folder(self.project.path()).ledger(self.ledger());
        builder.on_fault(move |fault| faults.lock().unwrap().push(fault.to_owned()))
    }

    fn run(&self) -> Run {
        self.builder().start().unwrap()
    }

    fn faults(&self) -> Vec<String> {
        self.faults.lock().unwrap().clone()
    }
}

/// A tool that must not run.
fn never() -> String {
    unreachable!("the tool ran")
}
