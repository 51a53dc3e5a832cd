//! `checkrein rules review`

use checkrein_ledger::Ledger;
use checkrein_rulebook::Rulebook;
use checkrein_rulebook::review::Review;

use crate::commands::this_project;
use crate::output::{self, Args, Outcome};

pub fn run(args: Args) -> Outcome {
    let review = Review::of(&Rulebook::open(&this_project()?.root)?, &Ledger::of_user(), super::today());
    output::report(&review, args.format)?;
    Ok(u8::from(review.has_findings()).into())
}
