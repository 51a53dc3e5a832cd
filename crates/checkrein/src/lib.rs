//! A governor for AI agents: a budget for the whole run, a stop when it is stuck, and a hand-back when it is stopped.
//!
//! Start a [`Run`], and put each tool call through it. It keeps to the project's `checkrein.toml` and
//! `docs/agent-rules.md`, and records the run for `checkrein show`.
//!
//! ```
//! use checkrein::{Reason, Request, Run, Stopped};
//! use serde_json::json;
//!
//! fn agent(run: &Run) -> Result<(), Stopped> {
//!     loop {
//!         run.turn()?;
//!         // Ask your model here, and count its response with `run.meter`. This one never gives up.
//!         let args = json!({"pattern": "ADR-019"});
//!         let _for_the_model = run.guard(Request::new("grep", &args), || "no matches")?;
//!     }
//! }
//!
//! # let home = tempfile::tempdir()?;
//! let run = Run::builder("Find the decision record")
//!     .steps(40)
//!     .cost(5.0)
//! #   .folder(home.path())
//! #   .ledger(checkrein::Ledger::at(home.path()))
//!     .start()?;
//! let hand_back = agent(&run).unwrap_err();
//! assert_eq!(hand_back.headline(), "checkrein stopped this run at step 4: it is stuck.");
//! assert_eq!(run.result().stopped, Some(Reason::Stuck));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[doc(hidden)]
pub mod checks;
mod clock;
mod effect;
mod enclosing;
mod facts;
#[doc(hidden)]
pub mod git;
mod governor;
#[doc(hidden)]
pub mod grants;
mod limits;
mod project;
mod request;
mod rules;
mod run;
mod session;
mod terms;
mod words;

pub use checkrein_core::rules::Finding;
pub use checkrein_core::{Amounts, Done, Effect, HandBack, Listed, Money, Reason, Stop, Tokens, Verdict};
pub use checkrein_ledger::{Error as LedgerError, Ledger};
pub use checkrein_policy::Error as PolicyError;
pub use request::Request;
pub use run::{Error, Outcome, Run, RunBuilder, RunResult, Stopped, Stream};
pub use session::Response;

// What the hooks, the proxy and the commands are built on. It may change in any release.
#[doc(hidden)]
pub use {
    checkrein_core as engine,
    checkrein_core::{Budget, MAIN, Policy, Status},
    checkrein_ledger::{Balance, FORMAT as LEDGER_FORMAT, Pin, Record, Summary},
    checkrein_models as models,
    checkrein_policy::rules as rule_file,
    checkrein_policy::{
        Draft, FILE_NAME as POLICY_FILE, amount, parse as parse_settings, pointers, read as read_settings,
        write as write_file,
    },
    clock::{now, pretend_now},
    enclosing::Enclosing,
    facts::plain as plain_path,
    facts::revision::Revision,
    governor::Governor,
    limits::Limits,
    project::Project,
    run::Options,
    session::{LIBRARY, Prompt, Session},
    words::counted,
};

/// A hash that nobody can find a second text for.
fn digest(bytes: impl AsRef<[u8]>) -> String {
    <sha2::Sha256 as sha2::Digest>::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Guide;
