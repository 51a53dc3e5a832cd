//! `checkrein stop RUN`

use std::io::Write;
use std::process::ExitCode;

use checkrein_core::HandBack;
use checkrein_session::overview::State;
use checkrein_session::{Governor, ReinError};

use crate::ledger::Choice;
use crate::output::{self, Format, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// The start of the run's id, or its name
    #[arg(required_unless_present = "all")]
    run: Option<String>,
    /// Stop every run that is under way on this ledger
    #[arg(long, conflicts_with = "run")]
    all: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    ledger: Choice,
}

pub fn run(args: Args) -> Outcome {
    let governor = Governor::with_ledger(args.ledger.open()?);
    let stopped = match args.run {
        Some(run) => vec![governor.stop(&governor.find(&run)?)?],
        None => stop_all(&governor)?,
    };
    let mut out = output::stdout();
    match (args.format, args.all, stopped.as_slice()) {
        (Format::Json, ..) => output::json(&serde_json::json!({"stopped": stopped}))?,
        (_, _, []) => writeln!(out, "No run is under way.")?,
        (_, false, [only]) => writeln!(out, "{only}")?,
        _ => stopped.iter().try_for_each(|it| writeln!(out, "Stopped {} at step {}.", it.run, it.stop.step))?,
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn stop_all(governor: &Governor) -> Result<Vec<HandBack>, ReinError> {
    let listing = governor.ledger().runs();
    listing.errors.iter().for_each(|error| eprintln!("warning: skipped {error}"));
    let stops = listing.runs.iter().filter(|run| State::of(run, &[]).is_open()).map(|run| governor.stop(&run.start.id));
    // One that fails must not keep the rest from being stopped.
    let stops: Vec<_> =
        stops.filter(|stop| !matches!(stop, Err(ReinError::Ended(_) | ReinError::Superseded(..)))).collect();
    stops.into_iter().collect()
}
