//! `checkrein run -- COMMAND…`

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use checkrein_policy::amount;
use checkrein_supervisor::{Delivery, Job};

use super::limits;
use crate::ledger::Choice;
use crate::output::Outcome;

const AFTER_HELP: &str = "Example: checkrein run --cost 5 --time 30m -- python agent.py

A limit that is not given comes from checkrein.toml or the defaults, which `checkrein doctor` prints.
The exit status is the command's own, or 124 if checkrein stopped it, or 125 if checkrein itself failed.";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    #[command(flatten)]
    limits: limits::Args,
    /// A name by which `stop`, `extend` and `show` find the run
    #[arg(long)]
    name: Option<String>,
    /// Charge the run's spending to this label, such as team=search; may be given several times
    #[arg(long, value_name = "LABEL")]
    label: Vec<String>,
    /// Go on with this run, once `checkrein extend` has lifted its stop
    #[arg(long, value_name = "RUN", conflicts_with_all = ["steps", "time", "tokens", "cost", "subagents", "name", "label"])]
    resume: Option<String>,
    /// How long the command has to end by itself after a stop, and again between TERM and KILL
    #[arg(long, value_name = "D", default_value = "5s", value_parser = grace)]
    grace: Duration,
    /// Write the hand-back of a stop to this file too, as JSON if it ends in .json; a run with no stop removes an old one
    #[arg(long, value_name = "FILE")]
    hand_back: Option<PathBuf>,
    /// Run this shell line after a stop, with the hand-back on its stdin
    #[arg(long, value_name = "COMMAND")]
    notify: Option<String>,
    #[command(flatten)]
    ledger: Choice,
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

fn grace(text: &str) -> Result<Duration, String> {
    if ["0", "0s"].contains(&text) { Ok(Duration::ZERO) } else { amount::duration(text).map_err(|why| why.to_string()) }
}

pub fn run(args: Args) -> Outcome {
    let mut words = args.command.into_iter();
    let job = Job {
        program: words.next().unwrap_or_default(),
        args: words.collect(),
        limits: (&args.limits).into(),
        name: args.name,
        labels: args.label,
        resume: args.resume,
        grace: args.grace,
        ledger: args.ledger.ledger,
        delivery: Delivery { file: args.hand_back, notifier: args.notify },
    };
    Ok(ExitCode::from(job.run().unwrap_or_else(|error| {
        eprintln!("error: {error}");
        error.status()
    })))
}
