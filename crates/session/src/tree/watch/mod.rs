//! The watch over one conversation's work trees: when each is looked at.

mod looking;
mod places;

use std::io::{self, ErrorKind};
use std::mem;
use std::path::Path;

use checkrein_core::rules::{Finding, Rule, Waiver};
use checkrein_core::{Call, CallKey, Reason};
use checkrein_ledger::Ledger;

use self::looking::Purpose;
use super::journal::Journal;
use super::review::Report;
use super::selection::{Depth, Selection};
use super::store::{self, JOURNAL, Store};
use super::version::{self, stamp_at};
use super::windows::{Reach, Window};
use super::work_tree::WorkTree;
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
        let is_thorough = self.journal.selection.depth == Depth::Changes;
        self.look(Purpose { is_thorough, is_start: true, ..Purpose::default() })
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
        let is_thorough = checks.iter().any(|ran| ran.is_followed) || self.journal.is_overdue();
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
            unmade: reach
                .commands
                .iter()
                .map(|(_, folder)| folder)
                .filter(|it| **it != reach.cwd && !it.exists())
                .cloned()
                .collect(),
            stashes: reach.stashes,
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
        let mut window = Window { line: open.line.take(), unmade: mem::take(&mut open.unmade), ..open.clone() };
        self.adopt_new_trees(&mut window);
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
            ..Purpose::default()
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
    pub fn take_stock(&mut self, stopped: Option<Reason>) -> io::Result<Report> {
        self.journal.is_handed_back |= stopped == Some(Reason::Rule);
        let has_run = self.journal.windows.iter().any(|window| window.runs_a_program);
        let is_thorough = self.journal.selection.depth > Depth::Names || (stopped.is_some() && has_run);
        self.look(Purpose { is_thorough, is_asked: true, is_end: true, ..Purpose::default() })
    }

    /// The run has ended with its rules kept.
    pub fn settle(&mut self) -> io::Result<Report> {
        self.journal.has_finished = true;
        self.save().map(|()| Report::default())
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

    fn make_room(&self) -> io::Result<()> {
        if self.is_new && !self.store.folder.exists() { self.store.create() } else { Ok(()) }
    }

    fn save(&self) -> io::Result<()> {
        self.make_room()?;
        self.store.save(JOURNAL, &self.journal)
    }
}
