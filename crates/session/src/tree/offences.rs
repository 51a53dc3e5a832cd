//! Puts the changes of the agent's programs to the rules, and remembers what is still to be put right.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use checkrein_core::rules::{Added, Facts, Finding, Need, Rule, Touched};
use checkrein_core::{Call, Effect};
use serde::{Deserialize, Serialize};

use super::commits::Tracked;
use super::sieve::{Ignores, Tier};
use super::snapshot::Change;
use super::store::Store;
use super::version::{self, Id, Micros, TICK, Version};
use super::windows::Window;
use crate::facts::revision::Revision;
use crate::facts::{scope, text_of};

/// How many removed files a new one is compared with, in case it was moved.
const MOST_SOURCES: usize = 20;
const MOST_BYTES: u64 = 8 << 20;

/// The changed files of one work tree that go against a rule.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Offences {
    pub open: BTreeMap<String, Vec<Open>>,
    /// The versions that did, so that a merge cannot bring one in as if it were a colleague's.
    bad: BTreeSet<Id>,
}

/// How one file goes against one rule.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Open {
    pub run: String,
    /// The run that has to put it right: a later one, if that run was interrupted.
    pub owed_by: String,
    pub rule: String,
    pub what: String,
    pub at: Micros,
    /// The file just before.
    pub before: Option<Version>,
    /// Whether any change to it offends, and not only some text.
    pub is_restorable: bool,
    /// Whether the change went into git's stash.
    pub is_stashed: bool,
    pub tier: Tier,
}

/// Judges the changes of one look.
pub struct Judge<'a> {
    pub rules: &'a [Rule],
    pub root: &'a Path,
    pub store: &'a Store,
    pub run: &'a str,
    pub now: Micros,
    /// The files that were removed.
    pub removed: Vec<Change>,
    pub ignores: &'a RefCell<Ignores<'a>>,
    /// Asked only once an ignored file that a generator makes is gone.
    pub tracked: OnceCell<Tracked>,
}

impl Offences {
    pub fn was_bad(&self, change: &Change) -> bool {
        change.after.is_some_and(|after| self.bad.contains(&after.id))
    }

    pub fn has(&self, path: &str) -> bool {
        self.open.contains_key(path)
    }

    /// Closes those that a change, by anybody, puts right. Says whether it went back to before one.
    pub fn mend(&mut self, change: &Change, tier: Tier, is_brought: bool, judge: &Judge) -> bool {
        let Some(open) = self.open.get_mut(&change.path) else { return false };
        let is_back = open.iter().any(|open| open.before == change.after);
        open.retain(|open| {
            let is_gone = || {
                let rule = judge.rules.iter().find(|rule| rule.id == open.rule && !open.is_restorable);
                rule.is_some_and(|rule| judge.fault(rule, &Change { before: open.before, ..change.clone() }).is_none())
            };
            let is_cleared = || judge.has_a_generator(&open.rule) && judge.clears_output(change);
            open.tier != tier || !(is_brought || is_cleared() || open.before == change.after || is_gone())
        });
        if open.is_empty() {
            self.open.remove(&change.path);
        }
        is_back
    }

    /// Closes those whose files a rule's generator has written again in this call, even with the same bytes. Says
    /// whether there were any.
    pub fn remake(&mut self, window: &Window, judge: &Judge) -> bool {
        let mut is_news = false;
        for (path, open) in &mut self.open {
            let (place, known) = (judge.root.join(path), open.len());
            let Ok(found) = place.symlink_metadata() else { continue };
            let at = version::changed_at(&found);
            let is_remade = |open: &Open| {
                open.at < at
                    && window.from <= at + TICK
                    && window.excused.contains(&open.rule)
                    && judge.has_a_generator(&open.rule)
            };
            open.retain(|open| !is_remade(open));
            is_news |= open.len() < known;
            if open.is_empty() {
                self.bad.remove(&Version::read(&place, &found, MOST_BYTES).0.id);
            }
        }
        self.open.retain(|_, open| !open.is_empty());
        is_news
    }

    /// Of two offences against one rule in one run, the first says what to go back to.
    pub fn add(&mut self, change: &Change, offence: Open) {
        self.bad.extend(change.after.map(|after| after.id));
        let open = self.open.entry(change.path.clone()).or_default();
        if !open.iter().any(|known| known.rule == offence.rule && known.owed_by == offence.owed_by) {
            open.push(offence);
        }
    }
}

impl Judge<'_> {
    /// How a change that this snapshot saw goes against each rule.
    pub fn offences(&self, change: &Change, tier: Tier) -> impl Iterator<Item = (&Rule, Open)> {
        let is_of_tier =
            move |rule: &&Rule| rule.holds_by_any_route() && rule.check.needs(Need::Changes) == (tier == Tier::Whole);
        self.rules.iter().filter(is_of_tier).filter_map(move |rule| {
            let offence = Open {
                what: self.fault(rule, change)?,
                run: self.run.to_owned(),
                owed_by: self.run.to_owned(),
                rule: rule.id.clone(),
                at: self.now,
                before: change.before,
                is_restorable: !reads_text(rule),
                is_stashed: false,
                tier,
            };
            Some((rule, offence))
        })
    }

    /// Whether a change only removes a file that git ignores.
    pub fn clears_output(&self, change: &Change) -> bool {
        change.after.is_none()
            && !change.is_tracked
            && self.ignores.borrow_mut().cover(&change.path, false)
            && !self.tracked.get_or_init(|| Tracked::at(self.root)).has(&change.path)
    }

    fn has_a_generator(&self, id: &str) -> bool {
        self.rules.iter().any(|rule| rule.id == id && rule.is_on_generated_files())
    }

    /// Whether a written rule would mind a change, if it were the agent's.
    pub fn minds(&self, change: &Change, tier: Tier) -> bool {
        self.offences(change, tier).any(|(rule, _)| !rule.is_guard())
    }

    fn fault(&self, rule: &Rule, change: &Change) -> Option<String> {
        if let Finding::Failed(what) = rule.judge(&self.as_call(rule, change)) { Some(what) } else { None }
    }

    /// The call that would have made this change, as far as `rule` looks.
    pub fn as_call(&self, rule: &Rule, change: &Change) -> Call {
        let facts = Facts {
            writes: vec![Touched { exists: true, ..Touched::file(&change.path) }],
            scope: rule.check.needs(Need::Scope).then(|| scope::contract(self.root)).flatten(),
            is_past: true,
            ..reads_text(rule).then(|| self.texts(rule, change)).flatten().unwrap_or_default()
        };
        Call { effect: Effect::Write, facts: Some(Box::new(facts)), ..Call::default() }
    }

    /// A banned text is added if the file holds it more often. To move or reformat it adds nothing.
    fn texts(&self, rule: &Rule, change: &Change) -> Option<Facts> {
        let (path, rules) = (change.path.as_str(), std::slice::from_ref(rule));
        let after = Revision::is_read_by(rules, path).then(|| text_of(&self.root.join(path)))??;
        let listed = rule.check.built_in().into_iter().flat_map(|check| &check.arguments.listed);
        let banned: Vec<_> = listed.filter(|text| after.contains(*text)).collect();
        if banned.is_empty() && rule.check.needs(Need::Added) {
            return None;
        }
        let before = self.text_before(change)?;
        let more = banned.into_iter().filter(|text| after.matches(*text).count() > before.matches(*text).count());
        let added = more.map(|text| Added { path: path.to_owned(), text: text.clone() }).collect();
        Some(Facts { added: Some(added), ..Revision { path, old_path: path, before: &before, after: &after }.facts() })
    }

    fn text_before(&self, change: &Change) -> Option<String> {
        let text = |change: &Change| self.store.text(change.before.as_ref(), self.root, &change.path);
        if change.before.is_some() {
            return text(change);
        }
        let name = |change: &Change| Path::new(&change.path).file_name().map(ToOwned::to_owned);
        let same = self.removed.iter().find(|old| old.before == change.after);
        let source = same.or_else(|| self.removed.iter().find(|old| name(old) == name(change)));
        source.map_or_else(|| Some(self.removed.iter().take(MOST_SOURCES).filter_map(text).collect()), text)
    }
}

fn reads_text(rule: &Rule) -> bool {
    rule.check.needs(Need::Added) || rule.check.needs(Need::Dependencies)
}
