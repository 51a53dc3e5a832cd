//! `checkrein runs`

use std::io::Write;
use std::process::ExitCode;

use checkrein_core::units::{abridged, clocked, grouped};
use checkrein_core::{Amounts, Held, Moment, Reason, Status, one_line};
use checkrein_ledger::Summary;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;
use serde_json::json;

use crate::ledger::Choice;
use crate::output::{self, Format, Outcome};

/// How many runs the text lists unless asked for more.
const SCREENFUL: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// List at most this many [default: 20 as text, all as JSON]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    /// List only the runs that checkrein stopped
    #[arg(long)]
    stopped: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    ledger: Choice,
}

/// A run in brief, as scripts get it.
#[derive(Serialize)]
pub struct Row<'a> {
    id: &'a str,
    started: Timestamp,
    host: &'a str,
    project: &'a str,
    task: &'a str,
    attended: bool,
    #[serde(flatten)]
    spent: Amounts,
    pub held: Held,
    pub status: &'static str,
    stopped: Option<Reason>,
}

impl<'a> From<&'a Summary> for Row<'a> {
    fn from(Summary { start, spent, held, status }: &'a Summary) -> Self {
        let (status, stopped) = match *status {
            Status::Open => ("open", None),
            Status::Finished => ("finished", None),
            Status::Failed => ("failed", None),
            Status::Stopped(reason) => ("stopped", Some(reason)),
        };
        let (id, host, project, task) = (&start.id, &start.host, &start.project, &start.task);
        Self {
            id,
            started: timestamp(start.at),
            host,
            project,
            task,
            attended: start.attended,
            spent: *spent,
            held: *held,
            status,
            stopped,
        }
    }
}

impl Row<'_> {
    /// When it began, in the person's time zone.
    pub fn local_time(&self) -> String {
        self.started.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
    }

    fn cells(&self) -> [String; 9] {
        [
            one_line(self.id, 40),
            self.local_time(),
            one_line(self.host, 12),
            self.stopped.map_or(self.status.to_owned(), |reason| format!("STOPPED: {}", reason.name())),
            grouped(self.spent.steps),
            clocked(self.spent.time),
            abridged(self.spent.tokens),
            self.spent.cost.to_string(),
            one_line(self.task, 40),
        ]
    }
}

fn timestamp(at: Moment) -> Timestamp {
    Timestamp::from_millisecond(at.0.try_into().unwrap_or(i64::MAX)).unwrap_or(Timestamp::MAX)
}

pub fn run(args: Args) -> Outcome {
    let ledger = args.ledger.open()?;
    let listing = ledger.runs();
    listing.errors.iter().for_each(|error| eprintln!("warning: skipped {error}"));
    let mut rows: Vec<_> =
        listing.runs.iter().map(Row::from).filter(|row| !args.stopped || row.stopped.is_some()).collect();
    let found = rows.len();
    rows.truncate(args.limit.unwrap_or(if args.format == Format::Text { SCREENFUL } else { found }));
    match args.format {
        Format::Json => output::json(&json!({"runs": rows}))?,
        Format::Text if found == 0 => eprintln!("No such runs in {ledger} yet."),
        Format::Text => {
            let titles =
                ["RUN", "STARTED", "HOST", "STATUS", "STEPS", "TIME", "TOKENS", "COST", "TASK"].map(str::to_owned);
            print_table(&std::iter::once(titles).chain(rows.iter().map(Row::cells)).collect::<Vec<_>>())?;
            if found > rows.len() {
                eprintln!("{} more; `--limit {found}` lists them all.", found - rows.len());
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn print_table<const N: usize>(rows: &[[String; N]]) -> std::io::Result<()> {
    let width = |column| rows.iter().filter_map(|row| row.get(column)).map(|cell: &String| cell.chars().count()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    let mut out = output::stdout();
    for row in rows {
        let line: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:<width$}  ")).collect();
        writeln!(out, "{}", line.trim_end())?;
    }
    out.flush()
}
