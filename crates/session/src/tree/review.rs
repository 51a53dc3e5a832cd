//! Turns what a look found into what the engine is told.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::mem;
use std::path::Path;

use checkrein_core::rules::{Changes, Offence, Rule, Waiver, is_work};
use checkrein_core::{Call, Excerpt};

use super::journal::{Journal, Sight};
use super::moves::{Moves, only_checks_out};
use super::offences::{Judge, Open};
use super::sieve::Tier;
use super::version::Micros;
use super::windows::{self, Author, Window};
use super::work_tree::{Seen, Survey, WorkTree};
use crate::facts::generated::follows_the_recipe;

/// How many files one offence names.
const MOST_NAMED: usize = 8;

/// What the engine is to be told.
#[derive(Debug, Default)]
pub struct Report {
    pub changes: Changes,
    /// The overrides that set aside a rule which the changes break.
    pub waivers: Vec<Waiver>,
}

/// One pass over the changes of some work trees.
pub struct Review<'a> {
    pub windows: &'a [Window],
    /// Those of other conversations, read only if they are needed.
    pub beside: OnceCell<Vec<Window>>,
    /// The call that has just come back.
    pub ending: Option<&'a Window>,
    pub settled: Micros,
    pub has_lingerer: bool,
    pub knows_what_is_tracked: bool,
    pub is_attended: bool,
    pub waiver: &'a dyn Fn(&Rule, &Call) -> Option<Waiver>,
    pub findings: Findings,
}

#[derive(Debug, Default)]
pub struct Findings {
    pub report: Report,
    pub sight: Sight,
    broke: Vec<Open>,
    /// Whether any offence may have been opened or closed.
    pub is_standing_news: bool,
}

/// How a change of the agent's stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Credit {
    /// An edit tool made it, so the engine knows of it already.
    Told,
    Accepted,
    Offending,
}

/// What has been made of the calls' shell lines, since one call may change many files.
#[derive(Default)]
struct Lines<'j> {
    moves: OnceCell<Option<Moves<'j>>>,
    /// By a call's start and a rule's id, whether the call only makes that rule's files anew.
    remakes: RefCell<BTreeMap<(Micros, String), bool>>,
}

impl Review<'_> {
    pub fn take(&mut self, tree: &mut WorkTree, survey: &mut Survey, judge: &Judge) {
        let began = self.ending.map_or(Micros::MAX, |window| window.from);
        let lines = Lines::default();
        let waited: Vec<_> = tree.unsure.extract_if(.., |seen| seen.since >= began).collect();
        for seen in waited {
            self.ending.into_iter().for_each(|window| self.blame(&seen, window, &lines, tree, survey, judge));
        }
        for mut seen in mem::take(&mut survey.changes) {
            let Seen { change, tier, since } = &mut seen;
            let (place, at) = (tree.root.join(&change.path), change.at);
            let author = windows::author(self.windows, self.ending, &place, at, *since);
            let is_brought = !tree.offences.was_bad(change) && survey.brought.explains(change, &tree.root, judge.store);
            self.findings.is_standing_news |= tree.offences.has(&change.path);
            let is_back = tree.offences.mend(change, *tier, is_brought, judge);
            match author {
                _ if is_brought => {}
                Author::Program(_) | Author::Unsure if self.is_anothers(&place, at, judge) => {}
                Author::Program(window) if !is_back => self.blame(&seen, window, &lines, tree, survey, judge),
                Author::Program(_) => self.credit(&seen, Credit::Accepted, survey, judge.now),
                Author::Tool => self.credit(&seen, Credit::Told, survey, judge.now),
                Author::Unsure if !is_back => tree.unsure.push(seen),
                Author::Unsure => {}
                Author::Other => {
                    let whole = survey.whole.as_mut().filter(|_| *tier == Tier::Whole && self.knows_what_is_tracked);
                    let is_foreign = whole.is_some_and(|whole| whole.notice(change));
                    if self.has_lingerer && !is_back && !is_foreign && judge.minds(change, *tier) {
                        let why =
                            format!("{} changed while a program of the agent's ran in the background", change.path);
                        self.findings.report.changes.missed.get_or_insert(why);
                    }
                }
            }
        }
        if let Some(window) = self.ending {
            self.findings.is_standing_news |= tree.offences.remake(window, judge);
        }
        // With no earlier snapshot, all that is known of a file is its time.
        let is_programs = |window: &Window, at| window.runs_a_program && window.from <= at && Some(at) <= window.to;
        let early =
            survey.at_first.iter().filter(|change| self.windows.iter().any(|window| is_programs(window, change.at)));
        self.findings.report.changes.files.extend(early.map(|change| change.path.clone()));
    }

    /// Whether a call of another conversation named this file, and none of this one's did.
    fn is_anothers(&self, place: &Path, at: Micros, judge: &Judge) -> bool {
        let announces = |window: &Window| window.announces(place, at);
        !self.windows.iter().any(announces)
            && self.beside.get_or_init(|| Journal::windows_beside(judge.store)).iter().any(announces)
    }

    /// Puts a program's change to the rules.
    fn blame<'j>(
        &mut self,
        seen: &Seen,
        window: &Window,
        lines: &Lines<'j>,
        tree: &mut WorkTree,
        survey: &mut Survey,
        judge: &Judge<'j>,
    ) {
        let Seen { change, tier, .. } = seen;
        let whole = survey.whole.as_ref().filter(|_| *tier == Tier::Whole);
        if whole.is_some_and(|whole| whole.is_foreign(&change.path)) {
            return;
        }
        let is_known = whole.is_some_and(|whole| whole.has_had(change));
        let beside = self.windows.iter().filter(|other| other.to.is_none());
        let excused: Vec<_> = beside.chain([window]).flat_map(|window| &window.excused).collect();
        let line = window.line.as_deref().filter(|_| window.to.is_some() && !tree.offences.was_bad(change));
        // A draft that no generator can make again has to come back from the stash.
        let is_gits = |rule: &Rule| {
            let moves = line.and_then(|line| lines.moves.get_or_init(|| Moves::of(line, judge.root)).as_ref());
            let is_missed =
                |moves: &Moves| window.stashes && rule.generators().next().is_none() && moves.stashed(change);
            !rule.is_guard() && moves.is_some_and(|moves| moves.made(change) && !is_missed(moves))
        };
        let is_no_edit = |rule: &Rule| {
            let remakes = |line| {
                let find_out = || only_checks_out(line, judge.root) || follows_the_recipe(line, rule, judge.root);
                *lines.remakes.borrow_mut().entry((window.from, rule.id.clone())).or_insert_with(find_out)
            };
            rule.is_on_generated_files() && (judge.clears_output(change) || line.is_some_and(remakes))
        };
        let mut credit = Credit::Accepted;
        for (rule, offence) in judge
            .offences(change, *tier)
            .filter(|(rule, _)| !is_known && !excused.contains(&&rule.id) && !is_gits(rule) && !is_no_edit(rule))
        {
            // A person who is there may well be editing the settings, and can tell whose change it was.
            if rule.is_guard() && self.is_attended {
                let remark = format!("{} changed during one of the agent's calls.", change.path);
                self.findings.report.changes.remarks.push(remark);
                continue;
            }
            let offence = Open { is_stashed: window.stashes, ..offence };
            let call = Call { command: window.line.as_deref().map(Excerpt::from), ..judge.as_call(rule, change) };
            match (self.waiver)(rule, &call) {
                Some(waiver) if self.findings.report.waivers.contains(&waiver) => {}
                Some(waiver) => self.findings.report.waivers.push(waiver),
                None => {
                    tree.offences.add(change, offence.clone());
                    (self.findings.is_standing_news, credit) = (true, Credit::Offending);
                }
            }
            self.findings.broke.push(offence);
        }
        self.credit(seen, credit, survey, judge.now);
    }

    /// Counts a change as a part of the agent's work.
    fn credit(&mut self, Seen { change, tier, .. }: &Seen, credit: Credit, survey: &mut Survey, now: Micros) {
        self.findings.sight = self.findings.sight.max(Sight::Shown);
        let Some(whole) = survey.whole.as_mut().filter(|_| *tier == Tier::Whole && is_work(&change.path)) else {
            return;
        };
        let changes = &mut self.findings.report.changes;
        let is_told = credit == Credit::Told;
        if whole.credit(change, is_told, now, self.settled) {
            changes.undone.push(change.path.clone());
        } else if !is_told {
            changes.files.push(change.path.clone());
        }
        whole.accept(&change.path, change.after.filter(|_| credit != Credit::Offending));
        survey.is_news = true;
    }
}

impl Findings {
    pub fn into_report(mut self, journal: &Journal) -> Report {
        let open = journal.trees.iter().flat_map(|tree| tree.offences.open.values().flatten());
        let open: Vec<_> = open.filter(|open| open.owed_by == journal.run).collect();
        // An override frees a rule only if it frees every file.
        self.report.waivers.retain(|waiver| !open.iter().any(|open| open.rule == waiver.rule));
        self.report.changes.broke = summed(self.broke.iter());
        self.report.changes.standing = self.is_standing_news.then(|| summed(open.into_iter()));
        self.report
    }
}

/// One offence for each rule.
fn summed<'o>(all: impl Iterator<Item = &'o Open>) -> Vec<Offence> {
    let mut by_rule = BTreeMap::<_, Vec<_>>::new();
    all.for_each(|open| by_rule.entry(&open.rule).or_default().push(open));
    let sum = |all: Vec<&Open>| {
        let (first, rest) = (all.first()?, all.len().saturating_sub(MOST_NAMED));
        let named = all.iter().take(MOST_NAMED).map(|open| open.what.clone());
        let what: Vec<_> = named.chain((rest > 0).then(|| format!("and {rest} more like these"))).collect();
        let cure = if all.iter().all(|open| open.is_stashed) {
            "`git stash pop` puts that back.".to_owned()
        } else if first.is_restorable {
            format!(
                "`checkrein restore {}` puts the files back, and keeps what it replaces. You may run it.",
                first.owed_by
            )
        } else {
            "Take that out again.".to_owned()
        };
        Some(Offence { rule: first.rule.clone(), what: what.join("; "), cure })
    };
    by_rule.into_values().filter_map(sum).collect()
}
