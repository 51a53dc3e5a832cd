//! `checkrein show [RUN]`

use std::fmt::Write as _;
use std::io::Write;
use std::process::ExitCode;

use checkrein_core::trace::{Fold, Trace};
use checkrein_core::{Done, HandBack, RunState, Status, one_line, section};
use checkrein_ledger::{Ledger, Summary};
use checkrein_session::Project;
use serde::Serialize;

use super::runs::Row;
use crate::ledger::Choice;
use crate::output::{self, Format, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// The run's id, or the start of it [default: this project's latest run, else the latest of all]
    run: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    ledger: Choice,
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    row: Row<'a>,
    hand_back: Option<HandBack>,
    done: &'a Done,
    caveats: &'a [String],
    trace: Vec<Fold>,
}

pub fn run(args: Args) -> Outcome {
    let ledger = args.ledger.open()?;
    let id = args.run.or_else(|| latest(&ledger));
    let id = id.ok_or_else(|| format!("no runs in {ledger} yet; `checkrein init` installs the hooks"))?;
    let mut trace = Trace::default();
    let record = ledger.read(&id, |entry| trace.add(entry))?;
    if record.damaged > 0 {
        eprintln!("warning: skipped {} damaged line(s) of this run's record", record.damaged);
    }
    let (run, summary) = (&record.run, Summary::of(&record.run));
    let (row, hand_back) = (Row::from(&summary), run.hand_back());
    let report = Report { row, hand_back, done: run.done(), caveats: run.caveats(), trace: trace.folded() };
    match args.format {
        Format::Json => output::json(&report)?,
        Format::Text => {
            let mut out = output::stdout();
            writeln!(out, "{}\n", describe(run, &report.row)?)?;
            report.trace.iter().try_for_each(|fold| writeln!(out, "{fold}"))?;
            out.flush()?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn latest(ledger: &Ledger) -> Option<String> {
    let runs = ledger.runs().runs;
    let here = std::env::current_dir().map(|cwd| Project::find(&cwd).root).unwrap_or_default();
    runs.iter().find(|run| here == run.start.project).or(runs.first()).map(|run| run.start.id.clone())
}

fn describe(run: &RunState, row: &Row) -> Result<String, std::fmt::Error> {
    let mut text = String::new();
    if let Some(hand_back) = run.hand_back() {
        writeln!(text, "{hand_back}")?;
    } else {
        let status = if run.status() == Status::Open { "is under way, or was interrupted" } else { row.status };
        writeln!(text, "This run {status}.")?;
        section(&mut text, "Done", run.done().lines())?;
        section(&mut text, "Spent", [run.spent().describe(None)])?;
        section(&mut text, "Held", row.held.describe())?;
        section(&mut text, "Mind", run.caveats())?;
        text.push('\n');
    }
    let start = run.start();
    let origin = format!("{}, {}, {} in {}", start.id, row.local_time(), start.host, start.project);
    section(&mut text, "Run", [one_line(&origin, 300)])?;
    section(&mut text, "Task", Some(one_line(&start.task, 300)).filter(|task| !task.is_empty()))?;
    Ok(text)
}
