//! Decides an event while the books of its run's pools are locked, so that racing runs get exactly what is left.

use std::borrow::Cow;

use checkrein_core::{Amounts, Book, Cause, Event, Fit, Happening, MAIN, Room, RunState, Standing, Status, Verdict};

use super::Session;
use crate::Fault;
use crate::pools::Pools;

impl Session<'_> {
    /// Puts an event to the engine, and what it spends into the books.
    pub(super) fn decide_in_periods(&mut self, event: Event) -> Verdict {
        let Some(run) = self.run().filter(|run| concerns_periods(run, &event.what)) else {
            return self.stored.decide(&self.policy, event);
        };
        let pools = self.pools(run);
        if run.has_outlasted_its_stop(self.now) {
            let _ = self.tell(Happening::NewPeriod);
        }
        if !pools.bind() {
            self.tell_of(Vec::new());
            let (verdict, spent) = self.decide_and_measure(event);
            if spent != Amounts::default() {
                self.with_books(&pools, |_, books| books.iter_mut().for_each(|book| book.account.charge(&spent)));
            }
            return verdict;
        }
        let mut event = Some(event);
        let mut verdict = None;
        self.with_books(&pools, |session, books| verdict = event.take().map(|it| session.decide_by(&pools, books, it)));
        verdict.or_else(|| event.map(|event| self.stored.decide(&self.policy, event))).unwrap_or_default()
    }

    /// Counts a run that has just begun, or else stops it, if a budget has no room for it.
    pub(super) fn count_run(&mut self) {
        let Some(pools) = self.run().map(|run| self.pools(run)) else { return };
        let full = self.with_books(&pools, |session, books| {
            let full = pools.standings(books).into_iter().find(|standing| standing.full().is_some());
            books.iter_mut().filter(|_| full.is_none()).for_each(|book| book.runs += 1);
            session.standings = pools.standings(books);
            full
        });
        if let Some(full) = full.flatten() {
            let _ = self.decide(MAIN, Happening::NoRoom(full.into()));
        }
    }

    /// The room that the periods left when they were last looked at, in this update.
    pub(super) fn room_in_periods(&self) -> Room {
        // The engine knows of those that are pressing, and of a finishing call's chance in them.
        let others = self.standings.iter().filter(|it| self.binds_run(it) && !it.is_pressing(&Amounts::STEP));
        let others = others.filter(|_| !self.run().is_some_and(RunState::has_leave));
        others.fold(Room::ENDLESS, |least, standing| least.within(&standing.room()))
    }

    fn decide_by(&mut self, pools: &Pools, books: &mut [Book], event: Event) -> Verdict {
        let (hold, need) = match &event.what {
            Happening::Hold(hold) => (Some(hold.clone()), hold.amounts().plus(&Amounts::STEP)),
            _ => (None, Amounts::STEP),
        };
        let is_held = |session: &Self, id: &str| session.run().is_some_and(|run| run.account().is_holding(id));
        let (is_usage, settled) = match &event.what {
            Happening::Used(usage) => (true, usage.response.clone().filter(|id| is_held(self, id))),
            _ => (false, None),
        };
        let was_held = hold.as_ref().is_some_and(|hold| is_held(self, &hold.id));
        if !is_usage && !was_held {
            let standings = pools.standings(books);
            let is_short =
                |hold| self.of_request(&standings).any(|it| it.room().fit(hold, &Amounts::default()) != Fit::Now);
            if hold.as_ref().is_some_and(is_short) {
                return Verdict::Refuse(Cause::MustWait);
            }
            self.tell_of(standings.into_iter().filter(|it| self.binds_run(it) && it.is_pressing(&need)).collect());
        }
        let (verdict, spent) = self.decide_and_measure(event);
        for account in books.iter_mut().map(|book| &mut book.account) {
            match (&settled, &hold) {
                (Some(id), _) => account.settle(id, &spent),
                (_, Some(hold)) if was_held => account.renew(&hold.id, hold.until),
                (_, Some(hold)) if is_held(self, &hold.id) => account.hold(hold.clone()),
                _ => account.charge(&spent),
            }
        }
        self.standings = pools.standings(books);
        verdict
    }

    fn decide_and_measure(&mut self, event: Event) -> (Verdict, Amounts) {
        let spent = |session: &Self| session.run().map(|run| run.spent().shared()).unwrap_or_default();
        let before = spent(self);
        (self.stored.decide(&self.policy, event), spent(self).beyond(&before))
    }

    /// Has the engine know that these budgets are `pressing`, and no others.
    fn tell_of(&mut self, pressing: Vec<Standing>) {
        if self.run().is_some_and(|run| !matches!(run.status(), Status::Stopped(_)) && !run.knows_periods(&pressing)) {
            let _ = self.tell(Happening::Periods(pressing));
        }
    }

    pub(super) fn tell(&mut self, what: Happening) -> Verdict {
        self.stored.decide(&self.policy, Event { at: self.now, agent: MAIN.to_owned(), what })
    }

    fn pools(&self, run: &RunState) -> Pools {
        let (mut start, labels) = (Cow::Borrowed(run.start()), self.labels.as_deref().unwrap_or(run.own_labels()));
        if start.labels != labels {
            start.to_mut().labels = labels.to_vec();
        }
        Pools::of(&start, self.governor, &self.project, &self.policy)
    }

    /// Does `work` on the books. If they cannot be had, and a limit depends on them, the update has a fault.
    fn with_books<T>(&mut self, pools: &Pools, work: impl FnOnce(&mut Self, &mut [Book]) -> T) -> Option<T> {
        if pools.is_empty() || self.books_failure.is_some() {
            return None;
        }
        let (ledger, now) = (self.ledger, self.now);
        let changed = |books: &mut [Book]| (pools.standings(books), work(self, books), pools.standings(books));
        let error = match pools.change(ledger, now, changed) {
            Ok((before, answer, after)) => {
                self.notify_of_budgets(&before, &after);
                return Some(answer);
            }
            Err(error) => Some(error).filter(|_| pools.bind())?,
        };
        self.broken.push(Fault::Periods(error.to_string()));
        self.books_failure = Some(error);
        None
    }
}

/// Whether this may spend, or be answered by what is left.
fn concerns_periods(run: &RunState, what: &Happening) -> bool {
    match what {
        Happening::Call(_) | Happening::Said { .. } | Happening::Withheld | Happening::Finished(_) => true,
        Happening::Turn | Happening::Hold(_) | Happening::Used(_) => true,
        Happening::Outcome(_) | Happening::Compacting => run.is_pressed(),
        _ => false,
    }
}
