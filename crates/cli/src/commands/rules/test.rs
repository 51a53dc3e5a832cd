//! `checkrein rules test`

use checkrein_rulebook::Rulebook;
use checkrein_rulebook::examples::Trial;

use crate::commands::this_project;
use crate::output::{self, Args, Outcome};

pub fn run(args: Args) -> Outcome {
    let project = this_project()?;
    let trial = Trial::of(&Rulebook::in_force(&project)?, &project.policy()?);
    output::report(&trial, args.format)?;
    Ok(u8::from(trial.has_failures()).into())
}
