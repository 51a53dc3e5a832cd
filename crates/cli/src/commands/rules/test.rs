//! `checkrein rules test`

use checkrein_rulebook::Rulebook;
use checkrein_rulebook::examples::Trial;

use crate::output::{self, Format, Outcome};

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Outcome {
        let project = super::this_project()?;
        let trial = Trial::of(&Rulebook::open(&project.root)?, &project.policy()?);
        output::report(&trial, self.format)?;
        Ok(u8::from(trial.has_failures()).into())
    }
}
