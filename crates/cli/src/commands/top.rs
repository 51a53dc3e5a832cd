//! `checkrein top`

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use checkrein_session::Governor;
use serde_json::json;

use super::runs::Which;
use crate::glance::LiveRow;
use crate::ledger::Choice;
use crate::output::{self, Format, Outcome};
use crate::top::{self, Scene};

/// Of a frame that goes to no terminal, unless $COLUMNS gives one.
const PIPED_WIDTH: usize = 120;

#[derive(clap::Args)]
pub struct Args {
    /// Print one frame and end, as when the output is piped
    #[arg(long)]
    once: bool,
    #[command(flatten)]
    which: Which,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    ledger: Choice,
}

pub fn run(args: Args) -> Outcome {
    let (governor, filter) = (Governor::with_ledger(args.ledger.open()?).warm(), args.which.filter());
    let mut scene = Scene::new(&governor, &filter)?;
    scene.refresh()?;
    let is_terminal = io::stdout().is_terminal();
    if args.format == Format::Json {
        let row = |run| {
            let mut row = LiveRow::from(run);
            row.cost_usd_per_hour = Some(scene.board.rate(run));
            row
        };
        let runs: Vec<_> = scene.runs().into_iter().map(row).collect();
        output::json(&json!({"runs": runs, "periods": scene.standings}))?;
    } else if is_terminal && io::stdin().is_terminal() && !args.once {
        top::watch(scene)?;
    } else {
        let own = is_terminal.then(ratatui::crossterm::terminal::size).and_then(Result::ok).map(|size| size.0.into());
        let width = own.or_else(|| std::env::var("COLUMNS").ok()?.parse().ok()).filter(|it| (20..=1000).contains(it));
        let mut out = output::stdout();
        top::print(&scene, width.unwrap_or(PIPED_WIDTH), &mut out)?;
        out.flush()?;
    }
    Ok(ExitCode::SUCCESS)
}
