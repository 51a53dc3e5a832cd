//! The watch over one conversation's work trees: when each is looked at.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use checkrein_core::rules::{Content, Finding, Rule, Waiver};
use checkrein_core::{Call, CallKey};
use checkrein_ledger::Ledger;

use super::definitions::Definitions;
use super::journal::{Journal, Sight};
use super::offences::Judge;
use super::review::{Findings, Report, Review};
use super::selection::{Depth, Selection};
use super::sieve::Ignores;
use super::store::{self, JOURNAL, Store};
use super::version::{self, stamp_at};
use super::windows::{MOST_WINDOWS, Reach, Window};
use super::work_tree::{Context, Survey, WorkTree};
use crate::Checkout;

/// How many of the files that a program says it will write are looked for afterwards.
const MOST_ANNOUNCED: usize = 8;
const MOST_CHECKS: usize = 16;

/// Whose work is watched, and by what rules.
#[derive(Clone, Copy)]
pub struct Owner<'a> {
    /// The conversation's key in the ledger.
    pub conversation: &'a str,
    pub run: &'a str,
    pub is_attended: bool,
    pub root: &'a Path,
    pub checkout: Option<&'a Checkout>,
    pub rules: &'a [Rule],
    pub ledger: &'a Ledger,
    /// A person's override of a rule for a change, if there is one.
    pub waiver: &'a dyn Fn(&Rule, &Call) -> Option<Waiver>,
}

/// It is open only while its conversation is locked in the ledger.
pub struct Watch<'a> {
    owner: Owner<'a>,
    store: Store,
    journal: Journal,
    /// Whether this is the first that is known of the conversation.
    pub is_new: bool,
}

/// Why the trees are looked at.
#[derive(Clone, Copy, Default)]
struct Purpose<'a> {
    /// The work trees of the call in hand.
    trees: &'a [usize],
    /// The call that has just come back.
    ending: Option<&'a Window>,
    /// Whether every file must be seen, however many there are.
    is_thorough: bool,
    /// Whether a rule is about to ask what the trees hold.
    is_asked: bool,
    is_end: bool,
}

impl<'a> Watch<'a> {
    pub fn open(owner: Owner<'a>) -> io::Result<Self> {
        let base = store::base(owner.root, owner.checkout, owner.ledger);
        let store = Store { folder: base.join(store::name_for(owner.conversation.as_bytes())) };
        let (mut journal, is_new) = match store.load::<Journal>(JOURNAL) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::InvalidData) => {
                let (conversation, selection) = (owner.conversation.to_owned(), Selection::of(owner.rules));
                (Journal { conversation, selection, ..Journal::default() }, true)
            }
            loaded => (loaded?, false),
        };
        if journal.run != owner.run {
            journal.turn_to(owner.run, version::now());
        }
        journal.tree_at(owner.root.to_owned());
        Ok(Self { owner, store, journal, is_new })
    }

    /// A run has begun. In a large tree, this is the time for the look that the first call would wait for.
    pub fn begin_run(&mut self) -> io::Result<Report> {
        self.reselect()?;
        self.look(Purpose { is_thorough: self.journal.selection.depth == Depth::Changes, ..Purpose::default() })
    }

    /// A call that can write is about to run.
    pub fn begin_call(&mut self, call: &Call, reach: &Reach) -> io::Result<Report> {
        let (key, rules, from) = (call.key(), self.owner.rules, version::now());
        if self.journal.windows.iter().any(|window| window.call == key && window.to.is_none() && call.id.is_some()) {
            return Ok(Report::default());
        }
        let commands = || call.facts.iter().flat_map(|facts| &facts.commands);
        let checks: Vec<_> =
            commands().filter(|ran| ran.proven && rules.iter().any(|rule| rule.asks_for(ran))).collect();
        let trees = self.trees_of(reach, checks.first().map(|ran| ran.words.as_slice()));
        let is_thorough = checks.iter().any(|ran| ran.is_followed) || self.is_overdue();
        let is_unseen = |tree: &WorkTree| tree.whole_at == 0 && self.journal.selection.depth > Depth::Names;
        let needs_look = reach.runs_a_program || is_thorough || self.journal.trees.iter().any(is_unseen);
        let report = if needs_look {
            self.look(Purpose { trees: &trees, is_thorough, ..Purpose::default() })?
        } else {
            Report::default()
        };
        self.reselect()?;
        for ran in &checks {
            if self.journal.checks.len() < MOST_CHECKS && !self.journal.checks.contains(&ran.words) {
                self.journal.checks.push(ran.words.clone());
            }
        }
        let runs_checkrein = commands().any(|ran| ran.words.first().is_some_and(|program| program == "checkrein"));
        let is_excused = |rule: &&Rule| {
            rule.holds_by_any_route()
                && (rule.excepts(call)
                    || (rule.is_guard() && runs_checkrein)
                    || matches!(rule.judge(call), Finding::Failed(_)))
        };
        let files = reach.files.iter().take(if reach.runs_a_program { MOST_ANNOUNCED } else { usize::MAX });
        let window = Window {
            call: key,
            from,
            to: None,
            runs_a_program: reach.runs_a_program,
            files: files
                .map(|file| (self.locate(file).map_or_else(|| file.clone(), |(_, place)| place), stamp_at(file)))
                .collect(),
            excused: rules
                .iter()
                .filter(|_| reach.runs_a_program)
                .filter(is_excused)
                .map(|rule| rule.id.clone())
                .collect(),
            line: call.command.as_deref().map(str::to_owned),
            trees,
            is_check: !checks.is_empty(),
        };
        self.journal.windows.push(window);
        self.journal.has_finished = false;
        self.journal.has_lingerer |= reach.lingers && reach.runs_a_program;
        self.save().map(|()| report)
    }

    /// A call has come back.
    pub fn end_call(&mut self, call: CallKey, has_failed: bool) -> io::Result<Report> {
        let Some(open) = self.journal.windows.iter_mut().find(|window| window.call == call && window.to.is_none())
        else {
            return Ok(Report::default());
        };
        open.to = Some(version::now());
        let window = Window { line: open.line.take(), ..open.clone() };
        if !has_failed {
            self.journal.sight = self.journal.sight.max(self.sight_after(&window));
        }
        let may_mend = || self.journal.trees.iter().any(|tree| !tree.offences.open.is_empty());
        if !window.runs_a_program && !may_mend() {
            return self.save().map(|()| Report::default());
        }
        let (ending, is_check) = (Some(&window).filter(|window| window.runs_a_program), window.is_check);
        let mut report = self.look(Purpose {
            trees: &window.trees,
            ending,
            is_thorough: is_check,
            is_asked: is_check,
            is_end: false,
        })?;
        report.changes.call = Some(call);
        Ok(report)
    }

    /// A rule holds back this `command` of a call, and is about to ask what its work tree holds.
    pub fn take_stock_for(&mut self, reach: &Reach, command: Option<&[String]>) -> io::Result<Report> {
        let trees = self.trees_of(reach, command);
        self.look(Purpose { trees: &trees, is_thorough: true, is_asked: true, ..Purpose::default() })
    }

    /// The agent means to end, or has been stopped. Only a hand-back needs the whole tree if no rule does.
    pub fn take_stock(&mut self, is_stopped: bool) -> io::Result<Report> {
        let has_run = self.journal.windows.iter().any(|window| window.runs_a_program);
        let is_thorough = self.journal.selection.depth > Depth::Names || (is_stopped && has_run);
        self.look(Purpose { is_thorough, is_asked: true, is_end: true, ..Purpose::default() })
    }

    /// The run has ended with its rules kept.
    pub fn settle(&mut self) -> io::Result<Report> {
        self.journal.has_finished = true;
        self.save().map(|()| Report::default())
    }

    fn is_overdue(&self) -> bool {
        self.journal.windows.len() > MOST_WINDOWS && self.journal.selection.depth > Depth::Names
    }

    /// Follows a change of the rules. Until now the snapshots went by the old ones, so a call cannot unwatch a file.
    fn reselect(&mut self) -> io::Result<()> {
        let selection = Selection::of(self.owner.rules);
        if selection == self.journal.selection {
            return Ok(());
        }
        let was_by_name = self.journal.selection.depth == Depth::Names;
        self.journal.selection = selection;
        for tree in &mut self.journal.trees {
            tree.needs_sifting = true;
            if was_by_name {
                tree.start_over();
            }
        }
        self.look(Purpose::default()).map(drop)
    }

    fn look(&mut self, purpose: Purpose) -> io::Result<Report> {
        self.make_room()?;
        let Self { owner, store, journal, .. } = self;
        let Journal { selection, trees, windows, settled, checks, has_lingerer, .. } = journal;
        let context = Context { store, selection, ledger: owner.ledger.home(), now: version::now() };
        let (ending, is_attended, waiver) = (purpose.ending, owner.is_attended, owner.waiver);
        let mut review = Review {
            windows,
            ending,
            settled: *settled,
            has_lingerer: *has_lingerer,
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
            let judge = Judge {
                rules: owner.rules,
                root: &root,
                store,
                run: owner.run,
                now: context.now,
                removed: removed.collect(),
            };
            review.take(tree, &mut survey, &judge);
            let changes = &mut review.findings.report.changes;
            let is_here = purpose.trees.first() == Some(&index);
            changes.is_still |= is_here && was_seen && survey.whole.is_some() && !survey.has_stirred;
            if let Some(seen) = tree.unsure.iter().find(|seen| purpose.is_end && judge.minds(&seen.change, seen.tier)) {
                changes.missed =
                    Some(format!("{} changed during or after a call that never came back", seen.change.path));
            }
            let Some(whole) = &survey.whole else { continue };
            let name = (index > 0).then(|| root.display().to_string());
            let content = |scope: &Vec<_>| Content {
                is_elsewhere: !is_here,
                tree: name.clone(),
                ..whole.content(scope, *settled)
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
        journal.prune();
        self.save().map(|()| report)
    }

    /// What it shows that the files which a call said it would write were not written.
    fn sight_after(&self, window: &Window) -> Sight {
        let is_amiss = |(file, stamp): &(PathBuf, u64)| {
            let name = self
                .journal
                .trees
                .iter()
                .rev()
                .find_map(|tree| Some((&tree.root, file.strip_prefix(&tree.root).ok()?.to_str()?)));
            name.is_some_and(|(root, name)| {
                (stamp_at(file) == *stamp || self.locate(file).is_none()) && !Ignores::new(root).cover(name, true)
            })
        };
        match (window.files.iter().any(is_amiss), window.runs_a_program) {
            (false, _) => Sight::Assumed,
            (true, true) => Sight::Doubted,
            (true, false) => Sight::Lost,
        }
    }

    /// The work trees that a call works in, with that of this `command` first.
    fn trees_of(&mut self, reach: &Reach, command: Option<&[String]>) -> Vec<usize> {
        let first = reach.commands.iter().find(|(words, _)| Some(words.as_slice()) == command);
        let folders = first.into_iter().chain(&reach.commands).map(|(_, folder)| folder.as_path());
        let places = folders.chain([reach.cwd.as_path()]).chain(reach.files.iter().filter_map(|file| file.parent()));
        let (mut tried, mut trees) = (BTreeSet::new(), Vec::new());
        for place in places.filter(|place| tried.insert(*place)).take(MOST_CHECKS) {
            let tree = self.locate(place).map(|(root, _)| self.journal.tree_at(root));
            trees.extend(tree.filter(|tree| !trees.contains(tree)));
        }
        trees
    }

    /// The project's root in the work tree that holds `path`, and `path` as spelt from there.
    fn locate(&self, path: &Path) -> Option<(PathBuf, PathBuf)> {
        let Owner { root, checkout, .. } = self.owner;
        let Some(own) = checkout.filter(|_| path != root) else {
            return path.starts_with(root).then(|| (root.to_owned(), path.to_owned()));
        };
        let other = Checkout::holding(path).filter(|other| other.is_kin(own))?;
        let is_own = other.top == own.top || other.top.canonicalize().ok() == own.top.canonicalize().ok();
        let top = if is_own { &own.top } else { &other.top };
        let root = top.join(root.strip_prefix(&own.top).ok()?).components().collect();
        Some((root, top.join(path.strip_prefix(&other.top).ok()?)))
    }

    fn make_room(&self) -> io::Result<()> {
        if self.is_new && !self.store.folder.exists() { self.store.create() } else { Ok(()) }
    }

    fn save(&self) -> io::Result<()> {
        self.make_room()?;
        self.store.save(JOURNAL, &self.journal)
    }
}
