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

mod builder;
mod model;
mod result;
mod run;
mod tools;

pub use builder::{Error, RunBuilder};
pub use checkrein_core::rules::Finding;
pub use checkrein_core::{Amounts, Done, Effect, HandBack, Listed, Money, Reason, Stop, Tokens};
pub use checkrein_ledger::{Error as LedgerError, Ledger};
pub use checkrein_policy::Error as PolicyError;
pub use checkrein_session::{Outcome, Request, Response};
pub use model::Stream;
pub use result::RunResult;
pub use run::{Run, Stopped, Verdict};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Guide;
