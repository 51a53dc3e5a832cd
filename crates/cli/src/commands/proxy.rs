//! `checkrein proxy`: the shared gateway.

use std::env;
use std::process::ExitCode;
use std::time::Duration;

use checkrein_core::{Limits, Money};
use checkrein_policy::amount;
use checkrein_proxy::{Naming, Proxy, Settings, Upstreams};
use checkrein_session::{Governor, Project};

use super::limits;
use crate::output::Outcome;

/// Unless told otherwise, a key may spend in a day what this many runs may.
const RUNS_A_DAY: u64 = 10;
/// How long the requests in flight have to end, once the proxy is told to.
const GRACE: Duration = Duration::from_secs(25);

#[derive(clap::Args)]
pub struct Args {
    /// The address to listen on. A port alone is on loopback
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:4141")]
    listen: String,
    /// Where to forward to: a URL for all, or NAME=URL for openai, anthropic, gemini, azure, bedrock, ollama or the
    /// path /NAME/ [default: the makers' own]
    #[arg(long, value_name = "URL")]
    upstream: Vec<String>,
    #[command(flatten)]
    limits: limits::Args,
    /// The most that one key may spend in a day (UTC), over all its runs [default: 10 times a run's limit]
    #[arg(long, value_name = "USD", value_parser = amount::money)]
    daily_cost: Option<Money>,
}

pub fn run(args: Args) -> Outcome {
    let (folder, limits) = (env::current_dir()?, Limits::from(&args.limits));
    let project = Project::find(&folder);
    let policy = project.policy()?;
    project.rules_here(&Default::default())?;
    let cost = limits.over(policy.budget).cost;
    let daily_cost = args.daily_cost.or(policy.daily_cost).unwrap_or(Money(cost.0.saturating_mul(RUNS_A_DAY)));
    let settings = Settings {
        governor: Governor::new().with_limits(limits).remote().operated(),
        folder,
        upstreams: Upstreams::parse(&args.upstream)?,
        naming: Naming::ByRequest,
        daily_cost: Some(daily_cost),
    };
    let port = args.listen.trim_start_matches(':').parse::<u16>();
    let address = port.map_or(args.listen, |port| format!("127.0.0.1:{port}"));
    let proxy = Proxy::start(&address, settings)?;
    proxy.until_signalled(|| {
        eprintln!("checkrein: listening on http://{}; {cost} a run, {daily_cost} a key a day", proxy.address());
    })?;
    proxy.shut_down(GRACE);
    checkrein_session::notify::finish();
    Ok(ExitCode::SUCCESS)
}
