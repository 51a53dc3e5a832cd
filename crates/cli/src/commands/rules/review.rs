//! `checkrein rules review`

use checkrein_ledger::Ledger;
use checkrein_rulebook::Rulebook;
use checkrein_rulebook::review::Review;

use crate::output::{self, Format, Outcome};

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Outcome {
        let review = Review::of(&Rulebook::open(&super::this_project()?.root)?, &Ledger::of_user(), super::today());
        output::report(&review, self.format)?;
        Ok(u8::from(review.has_findings()).into())
    }
}
