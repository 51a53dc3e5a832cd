//! `checkrein status`

use std::io::{self, IsTerminal, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use checkrein_core::{Reason, Standing, one_line};
use checkrein_hooks::Stdin;
use checkrein_ledger::Error as LedgerError;
use checkrein_session::overview::Glance;
use checkrein_session::{Enclosing, Governor};
use serde_json::{Value, json};

use crate::glance::{self, LiveRow};
use crate::ledger::Choice;
use crate::output::{self, Format, Outcome};

const MOST_BYTES: usize = 1 << 20;

#[derive(clap::Args, Default)]
pub struct Args {
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    ledger: Choice,
}

pub fn run(args: Args) -> Outcome {
    let payload = read_payload().unwrap_or_default();
    let seen = look(&args.ledger, &payload);
    if args.format == Format::Json {
        let (run, totals) = seen?;
        output::json(&json!({"run": run.as_ref().map(LiveRow::from), "periods": totals}))?;
    } else {
        // A host shows nothing of a command that fails.
        let words = seen.map_or_else(|error| error.to_string(), |(run, totals)| describe(run.as_ref(), &totals));
        writeln!(io::stdout(), "checkrein: {}", one_line(&words, 200))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// The run of the payload's session, or else the project's latest; and the periods' totals.
fn look(ledger: &Choice, payload: &Value) -> Result<(Option<Glance>, Vec<Standing>), LedgerError> {
    let governor = Governor::with_ledger(ledger.open()?).inside(Enclosing::from_env());
    let text = |pointers: [&str; 2]| pointers.into_iter().find_map(|pointer| payload.pointer(pointer)?.as_str());
    let cwd = text(["/cwd", "/workspace/current_dir"]).and_then(|cwd| std::path::absolute(cwd).ok());
    let cwd: PathBuf = cwd.or_else(|| std::env::current_dir().ok()).unwrap_or_default();
    let conversation = text(["/session_id", "/conversation_id"]);
    // If this fails, the caveats of the runs that needed it say so.
    let _ = governor.hear_status(conversation.unwrap_or_default(), payload);
    let run = match conversation {
        Some(id) => governor.glance_at_conversation(id)?,
        None => governor.glance_at_project(&cwd)?,
    };
    Ok((run, governor.standings(&cwd).unwrap_or_default()))
}

/// The JSON on standard input. Neither a terminal nor a pipe that stays open is waited for.
fn read_payload() -> Option<Value> {
    let (mut bytes, mut piece) = (Vec::new(), [0; 8192]);
    while !io::stdin().is_terminal() && bytes.len() < MOST_BYTES {
        let length = Stdin.read(&mut piece).ok().filter(|length| *length > 0)?;
        bytes.extend(piece.iter().take(length));
        match serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes)) {
            Err(error) if error.is_eof() => {}
            read => return read.ok(),
        }
    }
    None
}

fn describe(run: Option<&Glance>, totals: &[Standing]) -> String {
    let mut parts = Vec::new();
    if let Some(Glance { state, agents, approvals, .. }) = run {
        parts.extend((state.is_waiting || !state.is_open()).then(|| state.headline()));
        parts.extend(approvals.first().map(|approval| format!("checkrein approve {}", approval.id)));
        let gauges = agents.iter().take(1).flat_map(|top| top.gauges());
        let gauges = gauges.filter(|gauge| matches!(gauge.kind(), Reason::Steps | Reason::Cost) || gauge.is_low());
        parts.push(gauges.map(|gauge| gauge.words()).collect::<Vec<_>>().join(", "));
        let warning = agents.iter().filter(|agent| state.is_open() && !agent.ended).find_map(|agent| agent.warning);
        parts.extend(warning.map(|warning| warning.words().to_owned()));
    } else {
        parts.push("no run yet".to_owned());
    }
    parts.extend(glance::most_pressing(totals));
    parts.join(" · ")
}
