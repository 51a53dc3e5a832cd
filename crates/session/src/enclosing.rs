//! The run of a `checkrein run`, as the processes inside it know it.

use std::env;

use checkrein_core::{Limits, MAIN, Share};

/// Names the run's session in the user's ledger, as `HOST/ID`.
const RUN: &str = "CHECKREIN_RUN";
/// Has [`Enclosing::nested`], in JSON.
const SHARES: &str = "CHECKREIN_SHARES";

/// A run that a command and all its children belong to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Enclosing {
    /// The host of its session.
    pub host: String,
    /// The id of its session.
    pub id: String,
    /// The agent and the limits of each `checkrein run` inside the first, the outermost first.
    pub nested: Vec<(String, Limits)>,
}

impl Enclosing {
    /// The one that this process was started in, if any.
    pub fn from_env() -> Option<Self> {
        let named = env::var(RUN).ok()?;
        let (host, id) = named.split_once('/')?;
        let nested = env::var(SHARES).ok().and_then(|shares| serde_json::from_str(&shares).ok()).unwrap_or_default();
        Some(Self { host: host.to_owned(), id: id.to_owned(), nested })
    }

    /// The variables that pass it on to a child.
    pub fn variables(&self) -> [(&'static str, String); 2] {
        [(RUN, format!("{}/{}", self.host, self.id)), (SHARES, serde_json::json!(self.nested).to_string())]
    }

    /// The agent that stands for the innermost command.
    pub fn top(&self) -> &str {
        self.nested.last().map_or(MAIN, |(agent, _)| agent)
    }

    pub(crate) fn shares(&self) -> impl Iterator<Item = (String, Share)> {
        self.nested.iter().map(|&(ref agent, Limits { steps, time, tokens, cost, .. })| {
            (agent.clone(), Share { steps, time, tokens, cost, ..Share::default() })
        })
    }
}
