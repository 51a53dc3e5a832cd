//! Each model request is held to, and charged to, the budgets of its own labels.
//!
//! A label that is not the whole run's cannot stop the run. Its budget only turns its own requests away.

use checkrein_core::{Amounts, COMMAND, Fit, Happening, Hold, MAIN, Room, Standing};

use super::Session;
use crate::notify::Notice;

const TURNED_AWAY: &str = "Some requests were refused, since the budget of a label of theirs was spent.";

impl Session<'_> {
    /// This update is about a model request with these `labels`. Those of a command's run are on all its requests.
    pub fn put_down_to(&mut self, labels: &[String]) {
        let of_command = self.run().map(|run| run.start()).filter(|start| start.host == COMMAND);
        self.labels = Some(self.labels_with(&[labels, of_command.map_or(&[], |start| &start.labels)].concat()));
    }

    /// Tells the run of the request's labels, before it is held.
    pub fn show_labels(&mut self) {
        let is_news = |labels: &&Vec<String>| self.run().is_some_and(|run| run.is_relabelled_by(labels));
        if let Some(labels) = self.labels.as_ref().filter(is_news).cloned() {
            let _ = self.decide(MAIN, Happening::Labelled(labels));
        }
    }

    /// The room that the request's own labels left it when they were last looked at, in this update.
    pub fn room_of_request(&self) -> Room {
        self.of_request(&self.standings).fold(Room::ENDLESS, |least, standing| least.within(&standing.room()))
    }

    /// What its client is told, if `hold` can never fit that room. The operator hears of the first.
    pub fn turn_away(&mut self, hold: &Hold) -> Option<String> {
        let (standing, of) = self.of_request(&self.standings).find_map(|standing| {
            let Fit::Never(of) = standing.room().fit(hold, &Amounts::default()) else { return None };
            Some((standing.clone(), of))
        })?;
        let words = format!(
            "checkrein refused a request: too little is left of {} ({} spent). Such requests wait for {}.",
            standing.name(),
            standing.describe(),
            standing.cure(&self.policy, of.name())
        );
        self.caveat(TURNED_AWAY);
        if self.count_news("refused", &standing) == 0 {
            self.notify(Notice::of_refused_label(&words));
        }
        Some(words)
    }

    /// Those of `standings` that bind the request, and not its run.
    pub(super) fn of_request<'s>(&self, standings: &'s [Standing]) -> impl Iterator<Item = &'s Standing> {
        standings.iter().filter(|standing| !self.binds_run(standing))
    }

    pub(super) fn binds_run(&self, standing: &Standing) -> bool {
        self.run().is_none_or(|run| standing.is_shared_by(run.own_labels()))
    }

    /// The governor's labels and these, in order.
    pub(super) fn labels_with(&self, more: &[String]) -> Vec<String> {
        let mut labels = [&self.governor.labels, more].concat();
        labels.sort_unstable();
        labels.dedup();
        labels
    }
}
