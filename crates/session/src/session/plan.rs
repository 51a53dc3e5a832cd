//! Keeps what each host last reported of its subscription, and tells it to the runs that `[budget.plan]` binds.
//!
//! All of a user's sessions draw on one subscription, so what one of them hears holds for the others.

use std::path::PathBuf;

use checkrein_core::{Happening, MAIN, Moment, PlanUse, Role, RunState, Status, Window, WindowUse};
use checkrein_hosts::HOSTS;
use checkrein_ledger::{Error as LedgerError, Ledger};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Session;
use crate::Governor;

/// The time of a report is kept to so many milliseconds, so that one with nothing new seldom makes an event.
const GRAIN: u64 = 5 * 60 * 1000;
const MOST_FIGURES: usize = 64;

/// What is kept for one host.
#[derive(Default, Serialize, Deserialize)]
struct Reports {
    /// When the last one came.
    at: Moment,
    /// The last figure for each window from each status line's conversation, or from a response. The newest is last.
    figures: Vec<(Option<String>, WindowUse)>,
}

impl Reports {
    /// What they are kept under. A host with two folders of settings may have two accounts.
    fn place(host: &str) -> Option<PathBuf> {
        Some((checkrein_hosts::named(host)?.setup.user_folder)(&std::env::home_dir()?).join("subscription"))
    }

    fn load(ledger: &Ledger, host: &str) -> Option<Self> {
        serde_json::from_slice(&ledger.kept_bytes(&Self::place(host)?)?).ok()
    }

    /// Adds the `windows` that a response, or the status line of a `conversation`, has just told of.
    fn add(ledger: &Ledger, host: &str, conversation: Option<&str>, windows: &[WindowUse]) -> Result<(), LedgerError> {
        let Some(place) = Self::place(host).filter(|_| !windows.is_empty()) else { return Ok(()) };
        let (now, source) = (crate::now(), conversation.map(|id| checkrein_core::one_line(id, 100)));
        ledger.revise(&place, |bytes| {
            let mut kept: Self = serde_json::from_slice(bytes).unwrap_or_default();
            kept.figures.retain(|(_, known)| now < known.resets);
            for new in windows {
                let is_own = |(from, known): &(_, WindowUse)| *from == source && known.window == new.window;
                // An idle conversation goes on showing its last figure.
                if source.is_some() && kept.figures.iter().any(|it| is_own(it) && it.1.used == new.used) {
                    continue;
                }
                kept.figures.retain(|it| !is_own(it));
                if now < new.resets {
                    kept.figures.push((source.clone(), *new));
                    kept.at = Moment(now.0 - now.0 % GRAIN);
                }
            }
            kept.figures.drain(..kept.figures.len().saturating_sub(MOST_FIGURES));
            *bytes = serde_json::to_vec(&kept).unwrap_or_default();
        })
    }

    /// The newest figure for each window that has not reset by `now`.
    fn current(&self, now: Moment) -> Option<PlanUse> {
        let live = || self.figures.iter().map(|(_, figure)| *figure).filter(|figure| now < figure.resets);
        let windows: Vec<_> = Window::ALL.iter().filter_map(|window| live().rfind(|it| it.window == *window)).collect();
        (!windows.is_empty()).then_some(PlanUse { at: self.at, windows })
    }
}

impl Governor {
    /// Keeps what a host's status line is told of its subscription, for the hooks of all its sessions.
    pub fn hear_status(&self, conversation: &str, payload: &Value) -> Result<(), LedgerError> {
        HOSTS.iter().try_for_each(|host| {
            Reports::add(&self.ledger, host.name, Some(conversation), &(host.plan_in_status)(payload, crate::now()))
        })
    }
}

impl Session<'_> {
    /// A response to `host` came with these figures. They count from the run's next step on.
    pub fn hear_of_plan(&mut self, host: &str, windows: &[WindowUse]) {
        if !self.policy.plan.is_set() || windows.is_empty() {
            return;
        }
        if let Err(error) = Reports::add(self.ledger, host, None, windows) {
            self.caveat(&format!("The subscription's use cannot be kept, so [budget.plan] is not enforced: {error}"));
        }
        self.tell_of_plan();
    }

    /// Stops a run that has just begun, if its subscription is spent already.
    pub(super) fn begin_on_plan(&mut self) {
        if self.run().is_some_and(|run| run.is_held_to_plan(&self.policy)) {
            let _ = self.turn(MAIN);
        }
    }

    /// Brings the run up to date with its subscription, if `what` is about to be judged by that.
    pub(super) fn consult_plan(&mut self, what: &Happening) {
        let is_step = matches!(what, Happening::Call(_) | Happening::Outcome(_) | Happening::Said { .. });
        let is_judged = is_step || matches!(what, Happening::Turn | Happening::Hold(_));
        let Some(run) = self.run().filter(|run| is_judged && run.is_held_to_plan(&self.policy)) else { return };
        if run.has_outlasted_its_windows(&self.policy, self.now) {
            let _ = self.tell(Happening::NewPeriod);
        }
        self.tell_of_plan();
    }

    fn tell_of_plan(&mut self) {
        let is_bound =
            |run: &&RunState| run.is_held_to_plan(&self.policy) && !matches!(run.status(), Status::Stopped(_));
        let Some(run) = self.run().filter(is_bound) else { return };
        // The proxy of a `checkrein run` goes by the host that its command runs.
        let clients =
            run.roles().iter().filter_map(|role| if let Role::Metered(name) = role { Some(name) } else { None });
        let host = [&self.host].into_iter().chain(clients).find(|name| checkrein_hosts::named(name).is_some());
        let current = host.and_then(|host| Reports::load(self.ledger, host)?.current(self.now));
        if let Some(news) = current.filter(|current| current != run.plan_use()) {
            let _ = self.tell(Happening::Plan(news));
        }
        for caveat in self.run().map(|run| run.plan_caveats(&self.policy, self.now)).unwrap_or_default() {
            let _ = self.tell(Happening::Caveat(caveat));
        }
    }
}
