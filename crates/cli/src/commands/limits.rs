//! The flags that set a run's limits.

use std::time::Duration;

use checkrein_core::{Limits, Money};
use checkrein_policy::amount;

/// Limits in place of those in checkrein.toml.
#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The most steps of a run: tool calls, and turns that call no tool
    #[arg(long, value_name = "N", value_parser = amount::count)]
    steps: Option<u64>,
    /// The most time, such as 90s or 30m
    #[arg(long, value_name = "D", value_parser = amount::duration)]
    time: Option<Duration>,
    /// The most tokens, such as 2M
    #[arg(long, value_name = "N", value_parser = amount::count)]
    tokens: Option<u64>,
    /// The most money, in US dollars
    #[arg(long, value_name = "USD", value_parser = amount::money)]
    cost: Option<Money>,
    /// The most subagents that a run may start
    #[arg(long, value_name = "N", value_parser = amount::subagents)]
    subagents: Option<u32>,
}

impl From<&Args> for Limits {
    fn from(&Args { steps, time, tokens, cost, subagents }: &Args) -> Self {
        Self { steps, time, tokens, cost, depth: None, subagents }
    }
}
