//! The first `checkrein.toml`.

use checkrein_core::Budget;
use checkrein_core::units::{abridged, clocked};

/// The defaults, each behind a `#`, so that the file changes nothing until it is edited.
pub fn text() -> String {
    let (unattended, attended) = (limits(&Budget::UNATTENDED), limits(&Budget::ATTENDED));
    format!(
        "# Settings for checkrein. The values shown are the defaults: take away a `#` to change one.\n\
         # `checkrein doctor` prints the limits in force.\n\
         \n\
         [budget] # a run with all its subagents. A limit that you write here binds attended runs too\n\
         {unattended}\n\
         [budget.attended] # a run that a person is watching, where it should differ\n\
         {attended}\n\
         [stuck]\n\
         # mode = \"enforce\" # or \"observe\": record, but say and stop nothing\n"
    )
}

fn limits(&Budget { steps, time, tokens, cost, depth, subagents }: &Budget) -> String {
    let (time, tokens) = (clocked(time), abridged(tokens));
    format!(
        "# steps = {steps}\n# time = \"{time}\"\n# tokens = \"{tokens}\"\n# cost = \"{cost}\"\n\
         # depth = {depth}\n# subagents = {subagents}\n"
    )
}
