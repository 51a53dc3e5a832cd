//! When each rule was written, and when it is due for review.

use std::collections::BTreeMap;
use std::path::Path;

use checkrein_ledger::Ledger;
use checkrein_session::git;
use jiff::ToSpan;
use jiff::civil::Date;

use crate::Rulebook;

/// The ledger keeps the day on which each rule was first seen, as if it were this file of the project.
const FIRST_SEEN: &str = "agent-rules.first-seen";

type Days = BTreeMap<String, Date>;

/// When a rule that was `written` on this day expires, unless it says otherwise.
pub(crate) fn default_expiry(written: Date) -> Date {
    written.saturating_add(90.days())
}

/// The day on which each rule was written, in their order: when its heading was first committed or seen, whichever
/// came first. What weakens the answer is added to `notes`.
pub(crate) fn written(book: &Rulebook, ledger: &Ledger, today: Date, notes: &mut Vec<String>) -> Vec<Date> {
    let place = book.root.join(FIRST_SEEN);
    let mut seen: Days = ledger.kept(&place).and_then(|kept| serde_json::from_str(&kept).ok()).unwrap_or_default();
    let committed = committed(&book.root);
    let days = book.rules.iter().map(|rule| {
        let name = name(&rule.id);
        let day = committed.get(&name).copied().unwrap_or(today);
        keep_earlier(&mut seen, name, day)
    });
    let days = days.collect();
    if let Err(error) = ledger.keep(&place, &serde_json::json!(seen).to_string()) {
        notes.push(format!("Rules that are not committed will not age, since the ledger cannot be written: {error}."));
    }
    if git::is_shallow(&book.root) {
        notes.push(
            "This clone is shallow, so rules may be older than they seem: run `git fetch --unshallow`.".to_owned(),
        );
    }
    days
}

/// When each heading was first added to a rule file. So to move a rule or to reword it does not renew it.
fn committed(root: &Path) -> Days {
    let args = "log -p -U0 --text --no-color --no-ext-diff --no-textconv --format=%as -- \
                :(icase,glob)**/agent-rules*.md";
    // With no git or no commit, each rule is as old as the ledger knows it to be.
    let log = git::text(root, &args.split(' ').collect::<Vec<_>>()).unwrap_or_default();
    let (mut days, mut day) = (Days::new(), None);
    for line in log.lines() {
        let added = line.strip_prefix('+').map(|line| line.trim_start_matches(['\u{feff}', ' ']));
        match (added, day) {
            (Some(heading), Some(day)) if heading.starts_with('#') => _ = keep_earlier(&mut days, name(heading), day),
            _ if line.starts_with(|c: char| c.is_ascii_digit()) => day = line.parse().ok(),
            _ => {}
        }
    }
    days
}

fn keep_earlier(days: &mut Days, name: String, day: Date) -> Date {
    *days.entry(name).and_modify(|known| *known = day.min(*known)).or_insert(day)
}

/// A heading without its Markdown.
fn name(heading: &str) -> String {
    let words = heading.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase()
}
