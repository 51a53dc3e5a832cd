//! A governor for AI agents: a budget for the whole run, a stop when it is stuck, and a hand-back when it is stopped.
//!
//! Start at [`Governor`]. A program with its own agent loop asks it for a [`Run`]; an entry that lives for one event,
//! such as a hook, asks it for a [`Session`].
//!
//! ```
//! use checkrein::{Governor, Ledger, Verdict};
//! use serde_json::json;
//!
//! # let folder = tempfile::tempdir()?;
//! let governor = Governor::with_ledger(Ledger::at(folder.path()));
//! let run = governor.start("Find the decision record", folder.path())?;
//! let hand_back = loop {
//!     let args = json!({"pattern": "ADR-019"});
//!     if let Verdict::Stop(hand_back) = run.call("grep", &args) {
//!         break hand_back;
//!     }
//!     let _note_or_stop = run.outcome("grep", &args, Ok("no matches"));
//! };
//! assert_eq!(hand_back.headline(), "checkrein stopped this run at step 4: it is stuck.");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod checks;
mod effect;
mod facts;
mod governor;
pub mod grants;
mod limits;
mod project;
mod request;
mod rules;
mod run;
mod session;
mod terms;

pub use checkrein_core as engine;
pub use checkrein_core::{Amounts, Budget, Effect, HandBack, MAIN, Money, Policy, Reason, Status, Tokens, Verdict};
pub use checkrein_ledger::{Balance, Error as LedgerError, FORMAT as LEDGER_FORMAT, Ledger, Record, Summary};
pub use checkrein_models as models;
pub use checkrein_policy::rules as rule_file;
pub use checkrein_policy::{Error as PolicyError, FILE_NAME as POLICY_FILE, amount, read as read_settings};
pub use facts::plain as plain_path;
pub use facts::revision::Revision;
pub use governor::Governor;
pub use limits::Limits;
pub use project::Project;
pub use request::Request;
pub use run::Run;
pub use session::{Prompt, Response, Session};

/// The present time.
pub fn now() -> engine::Moment {
    let since = std::time::SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    engine::Moment(since.as_millis().try_into().unwrap_or(u64::MAX))
}

/// A hash that nobody can find a second text for.
fn digest(bytes: impl AsRef<[u8]>) -> String {
    <sha2::Sha256 as sha2::Digest>::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
