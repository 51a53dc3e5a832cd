//! `checkrein runs`

use std::io::{self, Write};
use std::process::ExitCode;

use checkrein_audit::{Period, When};
use checkrein_core::units::{abridged, clocked, counted, grouped};
use checkrein_core::{Amounts, COMMAND, Held, Moment, Reason, one_line};
use checkrein_ledger::{Search, Summary};
use checkrein_session::Project;
use checkrein_session::grants::Approvals;
use checkrein_session::overview::{Filter, State};
use clap::builder::PossibleValuesParser;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;
use serde_json::json;

use crate::ledger::Choice;
use crate::output::{self, Format, Outcome};

/// How many runs the text lists unless asked for more.
const SCREENFUL: usize = 20;
const TITLES: [&str; 12] =
    ["RUN", "STARTED", "PROJECT", "NAME", "HOST", "STATUS", "STEPS", "TIME", "TOKENS", "COST", "LABELS", "TASK"];

#[derive(clap::Args)]
pub struct Args {
    /// List at most this many [default: 20 as text, all as JSON]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    which: Which,
    /// Only the runs in this state; give it once for each
    #[arg(long, visible_alias = "state", value_name = "STATE", value_delimiter = ',', value_parser = PossibleValuesParser::new(State::NAMES))]
    status: Vec<String>,
    /// The same as `--status stopped`
    #[arg(long)]
    stopped: bool,
    /// Only the runs that began since this day, month or time ago: 2027-01-05, 2027-01, 30m
    #[arg(long, value_name = "WHEN")]
    since: Option<When>,
    /// Only the runs that began by the end of this day or month, or this time ago
    #[arg(long, value_name = "WHEN")]
    until: Option<When>,
    /// For CI: exit with 1 if this project has no such run, or one was stopped, left waiting, abandoned or never
    /// guarded, or failed
    #[arg(long, conflicts_with_all = ["status", "stopped"])]
    check: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    ledger: Choice,
}

/// The flags that pick runs by how they began.
#[derive(clap::Args)]
pub struct Which {
    /// Only this project's runs: a folder in it, or the name of its top folder [default: the current one]
    #[arg(long, value_name = "FOLDER", num_args = 0..=1, default_missing_value = ".")]
    project: Option<String>,
    /// Only the runs of this name
    #[arg(long)]
    name: Option<String>,
    /// Only the runs with this label, such as team=search, or with any value of a key; give it once for each
    #[arg(long = "label", value_name = "LABEL", value_delimiter = ',')]
    labels: Vec<String>,
    /// Only the runs of this host, such as claude, run, proxy or library
    #[arg(long, value_name = "NAME")]
    host: Option<String>,
}

impl Which {
    pub fn filter(self) -> Filter {
        let Self { project, name, labels, host } = self;
        // A bare word is a name, even beside a folder that is called the same.
        let is_path = |text: &&String| text.starts_with('.') || text.contains(['/', '\\']);
        let folder = project.as_ref().filter(is_path).and_then(|path| dunce::canonicalize(path).ok());
        let project_name = project.filter(|_| folder.is_none());
        Filter { project: folder.map(|folder| Project::find(&folder)), project_name, name, labels, host }
    }
}

/// A run in brief, as scripts get it.
#[derive(Serialize)]
pub struct Row<'a> {
    id: &'a str,
    started: Timestamp,
    host: &'a str,
    project: &'a str,
    name: Option<&'a str>,
    labels: &'a [String],
    task: &'a str,
    attended: bool,
    #[serde(flatten)]
    spent: Amounts,
    held: Held,
    status: &'static str,
    stopped: Option<Reason>,
    waiting: bool,
    #[serde(skip)]
    state: State,
}

impl<'a> Row<'a> {
    pub fn new(Summary { start, spent, held, .. }: &'a Summary, state: State) -> Self {
        let (spent, held) = held.as_of(checkrein_session::now(), spent);
        Self {
            id: &start.id,
            started: timestamp(start.at),
            host: &start.host,
            project: &start.project,
            name: start.name.as_deref(),
            labels: &start.labels,
            task: &start.task,
            attended: start.attended,
            spent,
            held,
            status: state.name(),
            stopped: state.stopped(),
            waiting: state.is_waiting,
            state,
        }
    }

    /// When it began, in the person's time zone.
    pub fn local_time(&self) -> String {
        self.started.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
    }

    fn cells(&self) -> [String; TITLES.len()] {
        [
            one_line(self.id, 40),
            self.local_time(),
            one_line(last_part(self.project), 24),
            one_line(self.name.unwrap_or_default(), 24),
            one_line(self.host, 12),
            self.state.headline(),
            grouped(self.spent.steps),
            clocked(self.spent.time),
            abridged(self.spent.tokens),
            self.spent.cost.to_string(),
            one_line(&self.labels.join(","), 32),
            one_line(self.task, 40),
        ]
    }

    /// Why a job that made this run should fail.
    fn complaint(&self) -> Option<String> {
        let is_unseen = self.host == COMMAND && self.spent.steps == 0 && self.spent.tokens == 0;
        let what = match self.state {
            _ if let Some(reason) = self.stopped => format!("was stopped ({})", reason.name()),
            State { is_waiting: true, .. } => "left a call waiting for approval".to_owned(),
            State { is_abandoned: true, .. } => "was abandoned: its process has gone".to_owned(),
            state if state.is("failed") => "failed".to_owned(),
            _ if is_unseen => "was never guarded: no call or model request came through checkrein".to_owned(),
            _ => return None,
        };
        Some(format!("Run {id} {what}. See `checkrein show {id}`.", id = one_line(self.id, 40)))
    }
}

/// The name of a project's folder.
pub fn last_part(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(path)
}

pub fn timestamp(at: Moment) -> Timestamp {
    Timestamp::from_millisecond(at.0.try_into().unwrap_or(i64::MAX)).unwrap_or(Timestamp::MAX)
}

pub fn run(mut args: Args) -> Outcome {
    let ledger = args.ledger.open()?;
    let approvals = Approvals::new(&ledger, checkrein_session::now()).list();
    args.status.extend(args.stopped.then(|| "stopped".to_owned()));
    // A name or a label picks a job's runs wherever they were made, as behind a shared proxy.
    if args.check && args.which.name.is_none() && args.which.labels.is_empty() {
        args.which.project.get_or_insert_with(|| ".".to_owned());
    }
    let (filter, period) = (args.which.filter(), Period { since: args.since, until: args.until });
    let is_in_state = |run: &Summary| args.status.iter().any(|name| State::of(run, &approvals).is(name));
    let search = Search::of(filter.test()).begun(|at| period.has(Some(timestamp(at))) == Some(true));
    let search = if args.status.is_empty() { search } else { search.that(is_in_state) };
    let limit = args.limit.unwrap_or(if args.format == Format::Text { SCREENFUL } else { usize::MAX });
    let most = if args.check && args.limit.is_none() { usize::MAX } else { limit.saturating_add(1) };
    let listing = ledger.search(search.thorough(most == usize::MAX), most);
    listing.errors.iter().for_each(|error| eprintln!("warning: skipped {error}"));
    let rows: Vec<_> = listing.runs.iter().map(|run| Row::new(run, State::of(run, &approvals))).collect();
    let (listed, rest) = rows.split_at(limit.min(rows.len()));
    output::despite_closed_pipe(match args.format {
        Format::Json => output::json(&json!({"runs": listed})),
        Format::Text if rows.is_empty() => writeln!(io::stderr(), "No such runs in {ledger} yet."),
        Format::Text => print_table(listed.iter().map(Row::cells).collect()),
    })?;
    if args.format == Format::Text && !rest.is_empty() {
        eprintln!("There are older ones too; `--limit` lists more than {limit}.");
    }
    Ok(if args.check { check(if args.limit.is_some() { listed } else { &rows }) } else { ExitCode::SUCCESS })
}

fn check(rows: &[Row]) -> ExitCode {
    let mut complaints: Vec<_> = rows.iter().filter_map(Row::complaint).collect();
    if rows.is_empty() {
        complaints.push("No run was recorded, so the agent was never guarded. Run `checkrein doctor`.".to_owned());
    }
    if complaints.is_empty() {
        eprintln!("All is well with {}.", counted(rows.len(), "run"));
        return ExitCode::SUCCESS;
    }
    eprintln!("{}", complaints.join("\n"));
    ExitCode::FAILURE
}

/// Leaves out the columns that are empty.
fn print_table(rows: Vec<[String; TITLES.len()]>) -> io::Result<()> {
    let width = |column| rows.iter().filter_map(|row| row.get(column)).map(|cell: &String| cell.chars().count()).max();
    let widths = TITLES.iter().enumerate().map(|(at, title)| Some(width(at).filter(|it| *it > 0)?.max(title.len())));
    let (widths, mut out): (Vec<_>, _) = (widths.collect(), output::stdout());
    for row in [TITLES.map(str::to_owned)].iter().chain(&rows) {
        let cells = row.iter().zip(&widths).filter_map(|(cell, width)| width.map(|width| format!("{cell:<width$}  ")));
        writeln!(out, "{}", cells.collect::<String>().trim_end())?;
    }
    out.flush()
}
