//! Reads the instructions that hold something back until a check has passed.

use super::bans::BANS;
use super::call::Call;
use super::checks::passed;
use super::grammar::{ALL_OF, OPENERS, is_over};
use super::timing::Timing;
use super::{actions, chores};
use crate::import::names;
use crate::import::words::Words;

/// The words around what is held back.
const AROUND: &str =
    "the|a|your|work|coding|task|tasks|change|changes|code|you|is|are|as|or|,|mark|consider|declare|call";
const ENDS: &str = "done|complete|finished|stop|finish";

/// "Never commit without running `a`", "push only if the tests pass", "the work is not done until `a` passes".
pub fn read(mut words: Words, offers: &[String]) -> Option<Call> {
    let is_banned = words.skip(OPENERS).skip(AROUND).eat(BANS);
    let is_only = words.eat("only");
    let (mut timing, is_end) = (Timing::default(), words.skip(AROUND).eat(ENDS));
    while let Some(call) = words.attempt(|words| actions::read_bare(words.skip(AROUND))) {
        timing.before.push(if call.listed.iter().any(|it| it == "git push") { "git push" } else { "git commit" });
    }
    let is_gated = if is_banned {
        words.eat("without|until|unless|before|that fails|that does not pass")
    } else {
        (words.eat("only") || is_only) && words.eat("after|if|when|once")
    };
    (is_gated && (is_end || !timing.before.is_empty())).then_some(())?;
    words.skip("first|running|you run|passing");
    let commands = words.list(ALL_OF, names::chain).or_else(|| Some(words.attempt(actions::read_bare)?.listed));
    match commands {
        Some(commands) => {
            is_over(*words.skip("first|pass|passes|succeed|succeeds|successfully")).then(|| passed(commands, timing))
        }
        None => chores::read(words, Some(&timing), offers),
    }
}
