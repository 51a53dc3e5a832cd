//! `checkrein rules import`

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use checkrein_rulebook::import::Import;

use crate::commands::this_project;
use crate::output::{self, Format, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// Instruction files [default: the project's AGENTS.md, CLAUDE.md, GEMINI.md and hosts' rules, and its packages']
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Show the drafts, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print a brief with which your own agent writes the rules, and write nothing
    #[arg(long, conflicts_with_all = ["dry_run", "stubs", "format"])]
    prompt: bool,
    /// Give each wish that says never, always or must a rule, and a failing stub in rule_checker.py
    #[arg(long)]
    stubs: bool,
    /// Ask nothing, even on a terminal
    #[arg(long)]
    no_interview: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> Outcome {
    let mut import = Import::read(&this_project()?.root, &args.files, super::today())?;
    if args.prompt {
        io::stdout().write_all(import.brief().as_bytes())?;
        return Ok(ExitCode::SUCCESS);
    }
    let is_attended = io::stdin().is_terminal() && io::stderr().is_terminal() && args.format == Format::Text;
    if is_attended && !args.no_interview && !args.dry_run {
        import.interview(io::stdin().lock(), io::stderr())?;
    }
    if args.stubs {
        import.stub_firm_wishes();
    }
    output::report(&import.finish(args.dry_run)?, args.format)?;
    Ok(ExitCode::SUCCESS)
}
