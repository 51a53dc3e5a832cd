//! Reads the instructions that say of some files that they are not to be changed or committed.

use checkrein_core::rules::Category;

use super::actions;
use super::bans::BANS;
use super::call::{Call, Guess};
use super::grammar::{ADVERBS, CONDITIONS, is_over};
use crate::import::names;
use crate::import::words::Words;

/// "Do not edit it", "never commit it", said of the paths that the `subject` starts with.
pub fn of_pronoun(mut subject: Words, mut clause: Words) -> Option<Guess> {
    let is_banned =
        clause.eat(BANS) || clause.tails().any(|rest| rest.starts("instead of editing|rather than editing"));
    let is_committed = clause.skip("be|manually|directly").eat("commit|committed");
    let is_edited = clause.eat("edit|edited|modify|modified|hand-edit|hand-edited|touch")
        || !is_committed
            && !clause.until("instead of|rather than").has(CONDITIONS)
            && clause.eat("instead of editing|rather than editing");
    let is_whole = is_over(*clause.skip("it|them|this|these|those|its contents"));
    subject.attempt(|label| (label.until(":").codes().next().is_none() && label.eat(":")).then_some(()));
    let files = actions::paths(subject.skip("all|everything"))?;
    // In "`a` builds `b`; do not edit it", either may be meant.
    let is_alone = subject.until("by|from|with|via|using").codes().all(|code| names::path(code).is_none());
    let call = if is_committed { actions::staging(&files) } else { Call::new("writes", files) };
    (is_banned && (is_edited || is_committed) && is_whole && is_alone).then(|| call.under(Category::Forbidden))
}

/// "`a/` is read-only", "treat `a/` as read-only".
pub fn of_read_only(mut words: Words) -> Option<Guess> {
    let files = actions::paths(words.skip("treat"))?;
    let is_closed = words.skip(ADVERBS).eat("is|are|as") && words.eat("read-only|frozen|off-limits|off limits");
    (is_closed && is_over(words)).then(|| Call::new("writes", files).under(Category::Forbidden))
}

/// "Only edit files in `a/`".
pub fn of_place(mut words: Words) -> Option<Guess> {
    let folders = (words.eat("only") && words.eat(actions::EDITS)).then(|| actions::paths(&mut words))??;
    let are_folders = folders.iter().all(|folder| folder.ends_with(['/', '*']));
    (are_folders && words.skip(ADVERBS).is_empty())
        .then(|| Call::new("writes_outside", folders).under(Category::Forbidden))
}
