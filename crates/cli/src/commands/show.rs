//! `checkrein show [RUN]`

use std::error::Error;
use std::fmt::{self, Write as _};
use std::io::Write;
use std::process::ExitCode;

use checkrein_core::trace::{Fold, Trace};
use checkrein_core::{Done, HandBack, RunState, Status, one_line, section};
use checkrein_ledger::{Ledger, Record, Summary};
use checkrein_session::grants::{Approval, Approvals};
use checkrein_session::overview::{self, State};
use serde::Serialize;

use super::runs::Row;
use crate::ledger::Choice;
use crate::output::{self, Format, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// The run's name, its id, or the start of that [default: this project's latest run]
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
    trace: &'a [Fold],
}

/// A run's whole record, which is shown as its hand-back and its steps.
pub struct Story {
    record: Record,
    summary: Summary,
    state: State,
    /// The calls that wait for a person.
    waiting: Vec<Approval>,
    trace: Vec<Fold>,
}

pub fn run(args: Args) -> Outcome {
    let ledger = args.ledger.open()?;
    let story = Story::read(&ledger, &overview::find(&ledger, super::this_project()?, args.run.as_deref())?)?;
    let Story { record: Record { run, damaged, .. }, summary, state, trace, .. } = &story;
    if *damaged > 0 {
        eprintln!("warning: skipped {} of this run's record", checkrein_core::units::counted(*damaged, "damaged line"));
    }
    match args.format {
        Format::Json => {
            let (row, hand_back) = (Row::new(summary, *state), run.hand_back());
            output::json(&Report { row, hand_back, done: run.done(), caveats: run.caveats(), trace })?;
        }
        Format::Text => {
            let mut out = output::stdout();
            write!(out, "{story}")?;
            out.flush()?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

impl Story {
    /// Reads the run whose id starts so.
    pub fn read(ledger: &Ledger, id: &str) -> Result<Self, Box<dyn Error>> {
        let mut trace = Trace::default();
        let record = ledger.read(id, |entry| trace.add(entry))?;
        let mut summary = Summary::of(&record.run);
        let mut waiting = Approvals::new(ledger, checkrein_session::now()).list();
        if summary.status == Status::Open {
            // A replay takes its verdicts on trust, and so asks no questions.
            let live = ledger.peek_run(&summary.start.id).ok().flatten();
            summary.question = live.as_ref().and_then(RunState::question).map(str::to_owned);
        }
        let state = State::of(&summary, &waiting);
        waiting.retain(|approval| approval.run == summary.start.id && !approval.granted);
        Ok(Self { record, summary, state, waiting, trace: trace.folded() })
    }

    fn describe(&self, text: &mut String) -> fmt::Result {
        let (run, row) = (&self.record.run, Row::new(&self.summary, self.state));
        if let Some(hand_back) = run.hand_back() {
            writeln!(text, "{hand_back}")?;
        } else {
            let status = match self.state {
                State { is_abandoned: true, .. } => "was abandoned: its process has gone",
                state if state.is_open() => "is under way, or was interrupted",
                state => state.name(),
            };
            writeln!(text, "This run {status}.")?;
            section(text, "Done", run.done().lines())?;
            let (spent, held) = self.summary.held.as_of(checkrein_session::now(), run.spent());
            section(text, "Spent", [spent.describe(None)])?;
            section(text, "Held", held.describe())?;
            let lapsed = (held != self.summary.held).then_some(checkrein_session::LAPSED);
            section(text, "Mind", run.caveats().iter().map(String::as_str).chain(lapsed))?;
            text.push('\n');
        }
        let filed = self.waiting.iter().map(|call| format!("`{}`: checkrein approve {}", call.label, call.id));
        let asked = self.summary.question.iter().filter(|_| self.state.is_waiting && self.waiting.is_empty());
        let asked = asked.map(|call| format!("`{call}`: a person is being asked"));
        section(text, "Waits", filed.chain(asked).map(|line| one_line(&line, 300)))?;
        let start = run.start();
        let origin = format!("{}, {}, {} in {}", start.id, row.local_time(), start.host, start.project);
        section(text, "Run", [one_line(&origin, 300)])?;
        section(text, "Name", start.name.iter().map(|name| one_line(name, 300)))?;
        section(text, "Labels", Some(one_line(&start.labels.join(", "), 300)).filter(|labels| !labels.is_empty()))?;
        section(text, "Task", Some(one_line(&start.task, 300)).filter(|task| !task.is_empty()))
    }
}

impl fmt::Display for Story {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut text = String::new();
        self.describe(&mut text)?;
        writeln!(f, "{text}\n")?;
        self.trace.iter().try_for_each(|fold| writeln!(f, "{fold}"))
    }
}
