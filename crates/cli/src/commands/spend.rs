//! `checkrein spend [PATH…]`

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use checkrein_audit::spend::{By, Spend};
use checkrein_audit::{Period, Sources, When};
use checkrein_core::units::counted;
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::audit::{hosts_logs, refuse_urls, warn_of};
use super::this_project;
use crate::ledger::Choice;
use crate::output::{self, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// Hosts' logs or ledgers, as files or folders [default: the ledger, and the logs of the hosts on this machine]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// What each row is for. Several may be given, as in `day,model`
    #[arg(long, value_delimiter = ',', default_value = "day", value_parser = by_parser())]
    by: Vec<By>,
    /// Only from this day (2027-01-05), month (2027-01) or time ago (30d) on
    #[arg(long, value_name = "WHEN")]
    since: Option<When>,
    /// Only up to the end of this day or month, or up to this time ago
    #[arg(long, value_name = "WHEN")]
    until: Option<When>,
    /// Read only the ledger, and none of the hosts' logs
    #[arg(long, conflicts_with = "paths")]
    no_logs: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    ledger: Choice,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    /// For a person
    #[default]
    Text,
    /// For a script
    Json,
    /// For a spreadsheet
    Csv,
}

fn by_parser() -> impl TypedValueParser<Value = By> {
    let names = PossibleValuesParser::new(By::ALL.map(By::name));
    names.try_map(|name| By::ALL.into_iter().find(|by| by.name() == name).ok_or("no such column"))
}

pub fn run(args: Args) -> Outcome {
    refuse_urls(&args.paths)?;
    let (policy, scratch) = (this_project()?.policy()?, tempfile::tempdir()?);
    let is_default = args.paths.is_empty();
    let mut sources = if is_default && !args.no_logs { hosts_logs()? } else { Sources::at(&args.paths)? };
    if is_default || args.ledger.ledger.is_some() {
        sources = sources.and_ledger(&args.ledger.open()?.files(scratch.path())?);
    }
    let is_confined = args.since.is_some() || args.until.is_some();
    let spend = Spend::of(&sources.during(Period { since: args.since, until: args.until }), &policy, &args.by);
    warn_of(&spend.skipped, &spend.damaged);
    if spend.files == 0 && !is_default {
        return Err("found no host's log and no ledger in those paths".into());
    }
    for model in &spend.unpriced_models {
        eprintln!(
            "warning: no price is known for {model}, so a high one is assumed; set it under [prices.\"{model}\"]"
        );
    }
    if let Some(estimated) = &spend.estimated {
        eprintln!(
            "{} of this is a high estimate for {} whose usage never came. The bill may be much lower.",
            estimated.cost,
            counted(estimated.responses, "request")
        );
    }
    if spend.undated > 0 {
        eprintln!("Left out {} with no date.", counted(spend.undated, "response"));
    }
    match args.format {
        Format::Json => output::json(&spend)?,
        Format::Csv => io::stdout().write_all(spend.csv().as_bytes())?,
        Format::Text if spend.rows.is_empty() => {
            let period = if is_confined { " in that period" } else { "" };
            eprintln!("Found no spending{period}, in {}.", counted(spend.files, "file"));
        }
        Format::Text => write!(io::stdout(), "{spend}")?,
    }
    Ok(ExitCode::SUCCESS)
}
