//! What an update gives notice of.

use std::thread;
use std::time::Duration;

use checkrein_core::{Amounts, Book, HandBack, PROXY, RunState, Standing};
use checkrein_ledger::Error as LedgerError;

use super::Session;
use crate::grants::Approval;
use crate::notify::{Notice, Notifying};

/// Of the runs at work that one budget stops in a period, so many give notice.
const MOST_STOPS_A_BUDGET: u64 = 10;

impl Session<'_> {
    /// The hand-back of the stop that this very update has made, if it has made one.
    pub fn new_stop(&self) -> Option<&HandBack> {
        self.outbox.stop.as_deref()
    }

    /// The run has just been stopped.
    pub(super) fn notify_of_stop(&mut self) {
        let Some(hand_back) = self.run().and_then(RunState::hand_back) else { return };
        if self.run().is_some_and(|run| self.is_news(run)) {
            self.notify(Notice::of_stop(&hand_back));
        }
        self.outbox.stop = Some(hand_back.into());
    }

    /// Whether the stop of `run` is worth a notice. One spent budget must not drown out all other stops.
    fn is_news(&self, run: &RunState) -> bool {
        let Some(standing) = run.period_of_stop() else { return true };
        let is_nameless = run.start().host == PROXY && run.start().name.is_none();
        // A client that keeps trying is one piece of news.
        if is_nameless || run.spent().shared() == Amounts::default() {
            self.count_news("turned away", standing) == 0
        } else {
            self.count_news("stopped", standing) < MOST_STOPS_A_BUDGET
        }
    }

    /// Counts one more `event` of a budget in its present period. Returns how many came before.
    pub(super) fn count_news(&self, event: &str, standing: &Standing) -> u64 {
        let Standing { ends, limits, .. } = standing;
        let name = format!("{event}: {} {:?} {} {limits:?}", standing.name(), self.project.repository(), ends.0);
        let count = |book: &mut Book| {
            book.runs += 1;
            book.runs - 1
        };
        self.ledger.books(&[name], |books| books.iter_mut().map(count).sum()).unwrap_or(0)
    }

    /// The run's pools stood as `before`, and now stand as `after`. Only one process sees any such change.
    pub(super) fn notify_of_budgets(&mut self, before: &[Standing], after: &[Standing]) {
        for (before, after) in before.iter().zip(after) {
            let mut low = after.low();
            low.retain(|(limit, _)| before.low().iter().all(|(was_low, _)| was_low != limit));
            if !low.is_empty() {
                let used: Vec<_> = low.into_iter().map(|(_, used)| used).collect();
                self.notify(Notice::of_budget(&after.name(), &used.join(", ")));
            }
        }
    }

    /// Files a request for approval, and gives notice of it unless it was waiting already.
    pub(super) fn file_request(&mut self, wanted: Approval) -> Result<(), LedgerError> {
        let notice = Notice::of_approval(&wanted);
        if self.approvals().file(wanted)? {
            self.notify(notice);
        }
        Ok(())
    }

    /// Saves the update so far, and sleeps without the lock. The person who is waited for gets its notices first.
    pub(super) fn pause(&mut self, time: Duration) {
        self.stored.unlocked(|| {
            self.notices.extend(self.outbox.send(self.governor, &self.project, self.now));
            thread::sleep(time);
        });
    }

    /// Has `notice` of the current run sent, once this update is committed.
    pub(super) fn notify(&mut self, notice: Notice) {
        let notice = self.run().map(|run| notice.about(run.start()));
        self.outbox.notices.extend(notice);
    }

    /// A run has begun, whose record must say if its notices will be held back.
    pub(super) fn check_notifiers(&mut self) {
        // A host shows faults at a call, and may not at a prompt.
        self.outbox.is_heard = !self.is_local;
        if self.governor.notifying == Notifying::Trusted && self.project.own_settings().next().is_some() {
            let (_, held) = self.governor.notifiers(&self.project);
            held.iter().for_each(|notifier| self.caveat(&notifier.held_back().to_string()));
        }
    }
}
