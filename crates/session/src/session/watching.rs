//! Has the work trees looked at around the calls that can write, and tells the engine what really changed.

use std::io;

use checkrein_core::rules::{Changes, Given, Rule, Waiver};
use checkrein_core::{Call, CallKey, Happening, MAIN, Reason, Verdict};

use super::Session;
use crate::grants::{Occasion, Overrides};
use crate::tree::{Depth, Owner, Reach, Report, Selection, Watch};
use crate::{Checkout, Fault};

impl Session<'_> {
    /// Its agent works on this machine, so its hand-back can list what its programs changed, with or without rules.
    pub fn is_local(&mut self) {
        self.is_local = true;
    }

    /// Tells the engine how the work trees stand now, as the run ends or has ended.
    pub(crate) fn take_stock(&mut self, stopped: Option<Reason>) {
        let _ = self.watch(MAIN, |watch| if watch.is_new { Ok(Report::default()) } else { watch.take_stock(stopped) });
    }

    /// Looks at a run's start, if a rule needs all the files or the last run `left_a_breach`.
    pub(super) fn watch_run(&mut self, left_a_breach: bool) {
        if left_a_breach || (self.has_rules_on_files() && Selection::of(&self.policy.rules).depth > Depth::Names) {
            let _ = self.watch(MAIN, |watch| watch.begin_run());
        }
    }

    pub(super) fn settle_work(&mut self) {
        if self.has_rules_on_files() {
            let _ = self.watch(MAIN, |watch| watch.settle());
        }
    }

    /// Looks at the work tree of a command that a rule holds back.
    pub(super) fn watch_ahead(&mut self, agent: &str, call: &Call, reach: &Reach) {
        let rules = &self.policy.rules;
        let mut commands = call.facts.iter().flat_map(|facts| &facts.commands);
        if let Some(ran) = commands.find(|ran| rules.iter().any(|rule| rule.holds_back(ran))) {
            let _ = self.watch(agent, |watch| watch.take_stock_for(reach, Some(&ran.words)));
        }
    }

    /// Begins to watch a call that goes ahead.
    pub(super) fn watch_call(&mut self, agent: &str, call: &Call, reach: &Reach) {
        let is_wanted = self.has_rules_on_files() || call.command.is_some() || !reach.runs_a_program;
        if !is_wanted {
            return;
        }
        let mut is_watched = false;
        let _ = self.watch(agent, |watch| watch.begin_call(call, reach).inspect(|_| is_watched = true));
        let by_any_route = self.policy.rules.iter().filter(|rule| Selection::covers(rule));
        let watched: Vec<_> = by_any_route.filter(|_| is_watched).map(|rule| rule.id.clone()).collect();
        let known = self.run().and_then(|run| run.conduct().watched());
        let is_news =
            known.map_or(is_watched || self.has_rules_on_files(), |known| !known.iter().all(|id| watched.contains(id)));
        if reach.runs_a_program && is_news {
            let _ =
                self.decide(agent, Happening::Changed(Changes { watched: Some(watched), ..Changes::default() }.into()));
        }
    }

    /// What the rules make of the changes of a call that has come back.
    pub(super) fn review_call(&mut self, agent: &str, call: CallKey, has_failed: bool) -> Verdict {
        if !self.run().is_some_and(|run| run.may_write(call)) {
            return Verdict::Proceed;
        }
        self.watch(agent, |watch| watch.end_call(call, has_failed))
    }

    fn has_rules_on_files(&self) -> bool {
        self.policy.rules.iter().any(|rule| (rule.holds_by_any_route() && !rule.is_guard()) || rule.asks_for_content())
    }

    /// Has the watch do some `work`, if there is to be a watch, and records its report.
    fn watch(&mut self, agent: &str, work: impl FnOnce(&mut Watch) -> io::Result<Report>) -> Verdict {
        let is_ruled = self.has_rules_on_files();
        let is_wanted = !self.governor.is_remote && (is_ruled || self.is_local || self.governor.is_enclosed());
        let Some(run) = self.run().filter(|_| is_wanted) else { return Verdict::Proceed };
        let (root, checkout) = (&self.project.root, Checkout::holding(&self.project.root));
        if checkout.is_none() && !is_ruled {
            return Verdict::Proceed;
        }
        let waiver = |rule: &Rule, call: &Call| {
            if run.conduct().waived().contains(&rule.id) {
                return Some(Waiver { rule: rule.id.clone(), note: "waived for this session".to_owned() });
            }
            let overrides = Some(Overrides::new(&self.project, self.ledger)).filter(Overrides::exist)?;
            overrides.waivers(&[rule], Occasion { call: Some(call), ..Occasion::default() }).0.pop()
        };
        let owner = Owner {
            conversation: &self.key,
            run: &run.start().id,
            is_attended: run.start().attended,
            root,
            checkout: checkout.as_ref(),
            rules: &self.policy.rules,
            ledger: self.ledger,
            waiver: &waiver,
        };
        let was_watching = run.conduct().watched().is_some_and(|rules| !rules.is_empty());
        let reported = Watch::open(owner).and_then(|mut watch| Ok((watch.is_new && was_watching, work(&mut watch)?)));
        let (missed, Report { mut changes, waivers }) = match reported {
            Ok((is_lost, report)) => (is_lost.then(|| "what checkrein had noted of them is gone".to_owned()), report),
            Err(error) => (Some(format!("checkrein cannot keep its notes on them ({error})")), Report::default()),
        };
        changes.missed = changes.missed.or(missed).filter(|_| is_ruled && run.conduct().missed().is_none());
        changes.remarks.retain(|remark| !run.conduct().remarks().contains(remark));
        if changes.is_empty() {
            return Verdict::Proceed;
        }
        changes.trim(&self.policy.rules);
        self.notices.extend(changes.missed.clone().map(Fault::Missed));
        self.give(agent, Given { waivers, ..Given::default() });
        self.decide(agent, Happening::Changed(changes.into()))
    }
}
