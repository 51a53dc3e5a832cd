//! Reads what a heading, or the line above a list, says of each item.

use checkrein_core::rules::Category;

use super::actions::EDITS;
use super::bans::{ASKED, ASKS, BANS, CONSENTS, FORBIDDEN};
use super::checks::MUST_PASS;
use super::grammar::{OPENERS, is_conditional, is_narrowing};
use super::guides::at_the_start;
use super::timing::{Timing, area};
use crate::import::words::Words;

/// The words that a frame may have beside those that give its meaning.
const PLAIN: &str = "the|following|these|this|those|any|of|them|do|to|what|things|that|are|is|be|will|run|running|use|using|\
    execute|git|shell|command|commands|operation|operations|action|actions|file|files|paths|directories|folders|patterns|\
    generated|auto-generated|vendored|build|artifacts|outputs|/|destructive|dangerous|strictly|critical|rules|hard|manually|directly|by hand|ever|:|(|)|—|,|\
    read|commit|list|requires|require|requiring|need|needs|without|unless|explicitly|user|first|before";
/// What a list of checks is called, after the name of its moment.
const LISTS: &str = "checklist|checks|requirements|gate|gates|validation|verification";
const MOMENTS: [(&str, &[&str]); 4] = [
    ("pre-commit|commit checklist", &["git commit"]),
    ("pre-push", &["git push"]),
    ("pre-pr|pr checklist|pull request checklist", &["gh pr create"]),
    ("post-change|post-implementation|completion|required|mandatory|quality gate|quality gates", &[]),
];
/// With one of these, a lead turns from what is forbidden to what is right.
const TURNS: &str =
    "instead|use|safe|allowed|correct|good|prefer|ok|right|do|always|fine|run|alternative|alternatives|workflow";
/// With one of these, what a lead introduces is not always due.
const ASIDES: &str = "or|alternatively|setup|single|specific|watch|individual|debug|e.g|example|for|fails|fail|recommended|troubleshooting";

/// What each item of a list, a table or a code block is.
pub enum Frame {
    /// An action under this category. An item that is only code is the object of the verb.
    Ban(Category, &'static str),
    /// A command that must pass.
    Check(Timing),
    /// Something to do before the work starts, or that in one place. An item that is only a file is to be read, if that is said.
    Start { reads: bool, place: Option<Vec<String>> },
}

impl Frame {
    /// The frame of an item with these `leads`, the nearest first. A lead that only explains is passed over.
    pub fn of(leads: &[Words]) -> Option<Self> {
        let (at, frame) = leads.iter().enumerate().find_map(|(at, lead)| Some((at, Self::of_lead(*lead)?)))?;
        let turns = if matches!(frame, Self::Ban(..)) { TURNS } else { ASIDES };
        let is_kept = |lead: &Words| !is_narrowing(*lead) && !lead.has(turns) && lead.codes().next().is_none();
        let is_narrowed =
            leads.iter().skip(at + 1).any(|outer| is_conditional(*outer) && Self::of_lead(*outer).is_none());
        (leads.iter().take(at).all(is_kept) && !is_narrowed).then_some(frame)
    }

    fn of_lead(lead: Words) -> Option<Self> {
        Self::ban_with_reason(lead).or_else(|| Self::start(lead)).or_else(|| Self::check(lead))
    }

    fn ban(lead: Words) -> Option<Self> {
        if { lead }.skip("instead of").is_empty() && !lead.is_empty() {
            return Some(Self::Ban(Category::Forbidden, "use"));
        }
        if lead.has("not need|don't need|no need|not require|don't require|no approval|and don't|and do not|and don'ts")
        {
            return None;
        }
        let asks = lead.has(ASKS) && lead.has("first|before") || lead.has("approval|permission|confirmation");
        let bans = lead.has(BANS) && !lead.starts("no|not")
            || lead.has(FORBIDDEN)
            || lead.has("don'ts|protected|anti-patterns");
        let known =
            [PLAIN, OPENERS, BANS, FORBIDDEN, EDITS, ASKS, ASKED, CONSENTS, "don'ts|protected|anti-patterns"].join("|");
        // "Run these without approval" is no ban.
        let is_restricted = bans || asks && !lead.has("without");
        if !is_restricted || !{ lead }.skip(&known).is_empty() {
            return None;
        }
        let verb = if lead.has(EDITS) || lead.has("protected|off-limits") {
            "edit"
        } else {
            ["read", "commit"].into_iter().find(|verb| lead.has(verb)).unwrap_or("use")
        };
        Some(Self::Ban(if asks || lead.has(CONSENTS) { Category::Approval } else { Category::Forbidden }, verb))
    }

    /// "Never run:", or "never run (these lose work):".
    pub fn ban_with_reason(mut lead: Words) -> Option<Self> {
        Self::ban(lead).or_else(|| {
            let ban = Self::ban(lead.until("("))?;
            let is_reason = lead.aside().is_some_and(|aside| aside.0.len() > 2 && !is_narrowing(aside));
            (is_reason && lead.skip(":").is_empty()).then_some(ban)
        })
    }

    fn start(mut lead: Words) -> Option<Self> {
        let reads = lead.has("read|reading");
        let place = reads.then(|| area(&mut lead)).flatten();
        let is_timed = place.is_some()
            || lead.eat("required reading")
            || at_the_start(lead.skip(OPENERS).skip("read|these|files|the following"));
        (is_timed && lead.skip(OPENERS).skip(PLAIN).is_empty()).then_some(Self::Start { reads, place })
    }

    fn check(lead: Words) -> Option<Self> {
        let (timing, others) = Timing::take(lead);
        let others = Words(&others);
        let implied = || {
            let moment =
                MOMENTS.iter().find(|(names, _)| lead.has(names) && lead.has(LISTS) && !lead.has("hook|hooks"));
            let is_owed = lead.has(MUST_PASS) || lead.has("definition of done");
            let before = moment.map(|(_, before)| before.to_vec()).or_else(|| is_owed.then(Vec::new))?;
            Some(Timing { before, after: Vec::new() })
        };
        let is_free = !is_conditional(others) && !others.has(ASIDES) && !others.has("before|after|don't|do not|runs");
        timing.or_else(implied).filter(|_| is_free && others.codes().next().is_none()).map(Self::Check)
    }
}
