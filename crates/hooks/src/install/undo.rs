//! What `uninstall` cannot work out from a file, noted by `init` in the ledger's private folder.
//!
//! Taking the hooks out usually gives the old bytes back, and then there is no note. Without one the settings still
//! mean the same, so a note that is lost costs only spacing or an empty list.

use std::path::{Path, PathBuf};

use checkrein_ledger::Ledger;
use serde::{Deserialize, Serialize};

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Undo {
    /// What taking the hooks out leaves, and what was there instead.
    pub text: Option<(Option<String>, String)>,
    /// An empty folder that was there already.
    pub folder: Option<PathBuf>,
}

impl Undo {
    pub fn load(ledger: &Ledger, path: &Path) -> Self {
        ledger.kept(&key(path)).and_then(|note| serde_json::from_str(&note).ok()).unwrap_or_default()
    }

    pub fn save(&self, ledger: &Ledger, path: &Path) {
        if *self != Self::load(ledger, path)
            && let Ok(note) = serde_json::to_string(self)
        {
            let _ = ledger.keep(&key(path), &note);
        }
    }

    /// The text to leave, given what taking the hooks out left.
    pub fn restore(&self, left: Option<String>) -> Option<String> {
        self.text.as_ref().filter(|(expected, _)| *expected == left).map(|(_, old)| old.clone()).or(left)
    }
}

fn key(path: &Path) -> PathBuf {
    path.join("undo")
}
