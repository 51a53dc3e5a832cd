//! `checkrein export [RUN…]`

use std::collections::HashSet;
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, Instant};

use checkrein_audit::When;
use checkrein_core::units::counted;
use checkrein_export::{Error, Exporter, Follower, Sink};
use checkrein_ledger::Summary;
use checkrein_policy::amount;
use checkrein_session::Governor;

use crate::ledger::Choice;
use crate::output::{Outcome, printable};

const AFTER_HELP: &str = "Example: checkrein export --follow --to http://localhost:4318

OTEL_EXPORTER_OTLP_HEADERS, OTEL_SERVICE_NAME and OTEL_RESOURCE_ATTRIBUTES are read too.";

/// The least and the most time between two looks at the ledger. A large one is looked at less often.
const PAUSE: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(30)];

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// The start of a run's id, or its name [default: every run]
    #[arg(value_name = "RUN", conflicts_with_all = ["since", "follow"])]
    runs: Vec<String>,
    /// A collector's URL, a file, or - for stdout [default: $OTEL_EXPORTER_OTLP_ENDPOINT, else stdout]
    #[arg(long, value_name = "PLACE")]
    to: Option<String>,
    /// Only the runs that began since this day, month or time ago, such as 2027-01-05 or 2h
    #[arg(long, value_name = "WHEN")]
    since: Option<When>,
    /// Keep going, and export each run when it ends. A restart goes on from where this ended
    #[arg(long)]
    follow: bool,
    /// With --follow, also export an open run once it has been silent for this long
    #[arg(long, value_name = "D", default_value = "10m", value_parser = amount::duration, requires = "follow")]
    idle: Duration,
    /// Include tasks, arguments and results, redacted as they are in the ledger
    #[arg(long)]
    content: bool,
    #[command(flatten)]
    ledger: Choice,
}

pub fn run(args: Args) -> Outcome {
    let ledger = args.ledger.open()?;
    let governor = Governor::with_ledger(ledger.clone());
    let mut ids = args.runs.iter().map(|run| governor.find(run)).collect::<Result<Vec<_>, _>>()?;
    let mut exporter = Exporter::new(ledger.clone(), Sink::open(args.to.as_deref(), args.follow)?, args.content)?;
    let wanted = |run: &Summary| args.since.as_ref().is_none_or(|since| since.has_begun_by(run.start.at));
    if args.follow {
        return follow(Follower::new(exporter, args.idle), wanted);
    }
    if ids.is_empty() {
        let listing = ledger.runs();
        listing.errors.iter().for_each(|error| eprintln!("warning: skipped {error}"));
        ids.extend(listing.runs.iter().rev().filter(|run| wanted(run)).map(|run| run.start.id.clone()));
    }
    let mut runs = 0;
    for id in &ids {
        match exporter.add(id) {
            Ok(()) => runs += 1,
            Err(Error::Ledger(error)) if args.runs.is_empty() => eprintln!("warning: skipped {error}"),
            Err(error) => return Err(plain(error)),
        }
    }
    let spans = exporter.flush().map_err(plain)?;
    eprintln!("Exported {} as {}.", counted(runs, "run"), counted(spans, "span"));
    Ok(ExitCode::SUCCESS)
}

/// A fault is told once for as long as it lasts.
fn follow(mut follower: Follower, wanted: impl Fn(&Summary) -> bool) -> Outcome {
    let mut told = HashSet::new();
    loop {
        let began = Instant::now();
        let faults = match follower.catch_up(checkrein_session::now(), &wanted) {
            Ok(skipped) => skipped,
            Err(error @ Error::Output(_)) => return Err(plain(error)),
            Err(error) => vec![error],
        };
        let faults: HashSet<_> = faults.iter().map(ToString::to_string).collect();
        faults.difference(&told).for_each(|fault| eprintln!("warning: {}", printable(fault)));
        told = faults;
        let [least, most] = PAUSE;
        thread::sleep((began.elapsed() * 10).clamp(least, most));
    }
}

/// A closed pipe must be known for one.
fn plain(error: Error) -> Box<dyn std::error::Error> {
    if let Error::Output(error) = error { error.into() } else { error.into() }
}
