//! `checkrein cases [export] [PATH…]` and `checkrein cases replay FILE`

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use checkrein_audit::Keep;
use checkrein_audit::cases::{self, Case, Replayed, Standing};
use serde_json::json;

use super::audit::{Dates, Recorded};
use super::this_project;
use crate::ledger::Choice;
use crate::output::{self, Format, Outcome, printable};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    export: Export,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Write one case for each cause, as JSONL (the default)
    Export(Export),
    /// Check that the present policy still stops every case, and no later
    Replay {
        /// A file of cases
        file: PathBuf,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
}

#[derive(clap::Args)]
struct Export {
    /// Files or folders of recorded runs [default: the ledger]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    ledger: Choice,
    #[command(flatten)]
    dates: Dates,
    /// Write the cases to this file instead of stdout
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Cases are JSON lines in either format
    #[arg(long, value_enum, hide = true)]
    format: Option<Format>,
}

pub fn run(args: Args) -> Outcome {
    match args.command.unwrap_or(Command::Export(args.export)) {
        Command::Export(args) => export(args),
        Command::Replay { file, format } => replay(&file, format),
    }
}

fn export(args: Export) -> Outcome {
    let (audit, policy) = Recorded::or_own_ledger(args.paths, args.ledger, args.dates)
        .audit(Keep { entries: true, ..Keep::default() })?;
    // `--out logs/*` would name a recorded run.
    let is_taken = |path: &&Path| path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0);
    if let Some(path) = args.out.as_deref().filter(is_taken).filter(|path| cases::replay(path, &policy).is_err()) {
        return Err(format!("--out would overwrite {}, which is not a file of cases", path.display()).into());
    }
    let cases = cases::of(&audit.runs, &policy);
    match &args.out {
        _ if cases.is_empty() => {}
        Some(path) => File::create(path)
            .and_then(|file| write(&cases, BufWriter::new(file)))
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?,
        None => write(&cases, output::stdout())?,
    }
    let stopped: u64 = cases.iter().map(|case| case.metadata.count).sum();
    eprintln!("Runs read: {}. Stopped or stuck: {stopped}. Cases written: {}.", audit.runs.len(), cases.len());
    Ok(ExitCode::SUCCESS)
}

fn write(cases: &[Case], mut out: impl Write) -> io::Result<()> {
    for case in cases {
        serde_json::to_writer(&mut out, case)?;
        writeln!(out)?;
    }
    out.flush()
}

fn replay(file: &Path, format: Format) -> Outcome {
    let policy = this_project()?.policy()?;
    let replayed = cases::replay(file, &policy)?;
    let regressions = replayed.iter().filter(|case| case.has_regressed()).count();
    if format == Format::Json {
        output::json(&json!({"cases": replayed, "regressions": regressions}))?;
    } else {
        let mut out = output::stdout();
        replayed.iter().try_for_each(|case| writeln!(out, "{}", line(case)))?;
        writeln!(out, "Regressions: {regressions} of {}.", replayed.len())?;
        out.flush()?;
    }
    Ok(ExitCode::from(u8::from(regressions > 0)))
}

fn line(case: &Replayed) -> String {
    let (then, now) = (case.was_stopped_at.unwrap_or_default(), case.stopped_at.unwrap_or_default());
    let (mark, what) = match case.standing {
        Standing::Stopped => ("ok", format!("stopped at step {now}")),
        Standing::Later => ("LATER", format!("stopped at step {now}; it was stopped at step {then}")),
        Standing::Missed => ("MISSED", format!("not stopped; it was stopped at step {then}")),
        Standing::NeverStopped => ("-", "not stopped, then or now: a limit of its own ended it".to_owned()),
    };
    format!("{mark:<7}{}  {what}", printable(&case.id))
}
