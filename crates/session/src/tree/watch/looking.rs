//! One look at all the work trees, and the report of it.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::io;

use checkrein_core::rules::{Content, Rule, Stir};

use super::Watch;
use crate::tree::definitions::Definitions;
use crate::tree::journal::{Journal, Sight};
use crate::tree::offences::Judge;
use crate::tree::review::{Findings, Report, Review};
use crate::tree::selection::Depth;
use crate::tree::sieve::{Ignores, Tier};
use crate::tree::version;
use crate::tree::windows::Window;
use crate::tree::work_tree::{Context, Seen, Survey, WorkTree};

/// Why the trees are looked at.
#[derive(Clone, Copy, Default)]
pub struct Purpose<'a> {
    /// The work trees of the call in hand.
    pub trees: &'a [usize],
    /// The call that has just come back.
    pub ending: Option<&'a Window>,
    /// Whether every file must be seen, however many there are.
    pub is_thorough: bool,
    /// Whether a rule is about to ask what the trees hold.
    pub is_asked: bool,
    /// Whether the run begins or ends.
    pub is_start: bool,
    pub is_end: bool,
}

impl Watch<'_> {
    pub(super) fn look(&mut self, purpose: Purpose) -> io::Result<Report> {
        self.make_room()?;
        let Self { owner, store, journal, .. } = self;
        let Journal { selection, trees, windows, settled, checks, has_lingerer, .. } = journal;
        let context = Context { store, selection, ledger: owner.ledger.home(), now: version::now() };
        let (ending, is_attended, waiver) = (purpose.ending, owner.is_attended, owner.waiver);
        let mut review = Review {
            windows,
            beside: OnceCell::new(),
            ending,
            settled: *settled,
            has_lingerer: *has_lingerer,
            knows_what_is_tracked: selection.depth > Depth::Names,
            is_attended,
            waiver,
            findings: Findings::default(),
        };
        let scopes: BTreeSet<_> = owner
            .rules
            .iter()
            .filter(|rule| purpose.is_asked && rule.asks_for_content())
            .flat_map(Rule::scopes)
            .collect();
        let mut contents = Vec::new();
        for (index, tree) in trees.iter_mut().enumerate() {
            let (was_seen, root) = (ending.is_some_and(|window| tree.whole_at >= window.from), tree.root.clone());
            if index > 0 && !root.is_dir() {
                review.findings.is_standing_news |= !tree.offences.open.is_empty();
                review.findings.report.changes.has_lost_a_tree |= purpose.is_asked;
                *tree = WorkTree::new(root);
                continue;
            }
            let mut survey =
                tree.look(context, purpose.trees.contains(&index), purpose.is_thorough).unwrap_or_else(|error| {
                    review.findings.report.changes.missed =
                        Some(format!("{} could not be compared ({error})", root.display()));
                    tree.start_over();
                    Survey::default()
                });
            let removed =
                survey.changes.iter().filter(|seen| seen.change.after.is_none()).map(|seen| seen.change.clone());
            let ignores = RefCell::new(Ignores::new(&root));
            let judge = Judge {
                rules: owner.rules,
                root: &root,
                store,
                run: owner.run,
                now: context.now,
                removed: removed.collect(),
                ignores: &ignores,
                tracked: OnceCell::new(),
            };
            let is_ignored = |path: &str| selection.protects(path, false) && ignores.borrow_mut().cover(path, false);
            let counts = |Seen { change, tier, .. }: &Seen| {
                *tier == Tier::Whole && (change.is_tracked || !is_ignored(&change.path))
            };
            let stir = match survey.changes.iter().any(counts) {
                false if was_seen && survey.whole.is_some() && survey.has_stirred => Stir::Rewritten,
                false if was_seen && survey.whole.is_some() => Stir::Still,
                _ => Stir::Changed,
            };
            review.take(tree, &mut survey, &judge);
            review.findings.is_standing_news |= purpose.is_start && !tree.offences.open.is_empty();
            let changes = &mut review.findings.report.changes;
            let is_here = purpose.trees.first() == Some(&index);
            if is_here {
                changes.stir = stir;
            }
            if let Some(seen) = tree.unsure.iter().find(|seen| purpose.is_end && judge.minds(&seen.change, seen.tier)) {
                changes.missed =
                    Some(format!("{} changed during or after a call that never came back", seen.change.path));
            }
            let Some(whole) = &survey.whole else { continue };
            let name = (index > 0).then(|| root.display().to_string());
            let content = |scope: &Vec<_>| Content {
                is_elsewhere: !is_here,
                tree: name.clone(),
                ..whole.content(&root, scope, *settled, &is_ignored)
            };
            contents.extend(scopes.iter().map(content));
            if purpose.is_end && !checks.is_empty() {
                let definitions = Definitions { root: &root, store, changed: whole.changed(*settled) };
                changes.remarks.extend(checks.iter().filter_map(|words| definitions.remark(words)));
            }
            if survey.is_news {
                tree.save(whole, store)?;
            }
        }
        let mut findings = review.findings;
        journal.sight = journal.sight.max(findings.sight);
        let is_in_sight =
            matches!(journal.sight, Sight::Assumed | Sight::Shown) && findings.report.changes.missed.is_none();
        findings.report.changes.contents =
            (!scopes.is_empty()).then(|| if is_in_sight { contents } else { Vec::new() });
        let report = findings.into_report(journal);
        journal.prune(version::now());
        self.save().map(|()| report)
    }
}
