//! `checkrein rules add`

use std::process::ExitCode;

use checkrein_rulebook::packs::{PACKS, Pack};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::commands::this_project;
use crate::output::{self, Format, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// The set of rules
    #[arg(value_name = "PACK", value_parser = pack_parser())]
    pack: &'static Pack,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

fn pack_parser() -> impl TypedValueParser<Value = &'static Pack> {
    let names = PACKS.iter().map(|pack| PossibleValue::new(pack.name).help(pack.about()));
    PossibleValuesParser::new(names).try_map(|name| PACKS.iter().find(|pack| pack.name == name).ok_or("no such pack"))
}

pub fn run(args: Args) -> Outcome {
    output::report(&args.pack.add_to(&this_project()?.root)?, args.format)?;
    Ok(ExitCode::SUCCESS)
}
