//! `checkrein doctor`

use std::io::{self, Write};
use std::process::ExitCode;

use checkrein_hooks::install::{Check, Grade, Site, doctor};
use serde_json::json;

use crate::output::{self, Args, Format, Outcome};

pub fn run(args: Args) -> Outcome {
    let checks = doctor(&Site::here()?);
    let is_live = checks.iter().all(|check| check.grade != Grade::Problem);
    match args.format {
        Format::Json => output::json(&json!({"live": is_live, "checks": checks}))?,
        Format::Text => print(&checks, is_live)?,
    }
    Ok(if is_live { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn print(checks: &[Check], is_live: bool) -> io::Result<()> {
    let mut out = output::stdout();
    for group in checks.chunk_by(|one, next| one.about == next.about) {
        group.iter().take(1).try_for_each(|check| writeln!(out, "{}", check.about))?;
        for Check { grade, message, .. } in group {
            let mark = match grade {
                Grade::Ok => "ok",
                Grade::Note => "note",
                Grade::Problem => "PROBLEM",
            };
            let lines: Vec<_> = message.lines().map(output::printable).collect();
            writeln!(out, "  {mark:<8} {}", lines.join("\n           "))?;
        }
    }
    writeln!(
        out,
        "\n{}",
        if is_live { "The guard is live." } else { "The guard is NOT live: see each PROBLEM above." }
    )?;
    out.flush()
}
