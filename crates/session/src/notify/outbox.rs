//! The notices of one update, which go out once it is committed.

use std::io::{self, Write};
use std::path::Path;

use checkrein_core::{HandBack, Moment};
use checkrein_ledger::Ledger;

use super::{Notice, Notifier, courier, failures};
use crate::{Fault, Governor, Project};

/// A loop of whole runs, or a fleet whose day is spent, must not start a process and ring a phone for each.
const MOST_A_MINUTE: u64 = 30;
/// The ledger keeps the present minute, and how many notices it has had, under this name.
const SENT: &str = "notices.sent";

/// Whose notifiers a governor uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Notifying {
    /// Nobody's, since nothing that it decides lasts.
    Nobody,
    /// The user's own, and those of a project that they have trusted.
    Trusted,
    /// All of them, since its settings are its operator's own. Failures go to stderr as they happen.
    Operator,
}

/// What an update has to send.
#[derive(Debug, Default)]
pub(crate) struct Outbox {
    pub notices: Vec<Notice>,
    /// The stop that it made, if it made one.
    pub stop: Option<Box<HandBack>>,
    /// Whether the update's faults will reach a person, so that earlier failures can go with them.
    pub is_heard: bool,
}

impl Outbox {
    /// Sends them on their way. Returns what the person must be told.
    pub fn send(&mut self, governor: &Governor, project: &Project, now: Moment) -> Vec<Fault> {
        let (ledger, mut faults) = (&governor.ledger, Vec::new());
        if self.is_heard && governor.notifying != Notifying::Nobody {
            faults = failures::take_failures(ledger);
        }
        if self.notices.is_empty() {
            return faults;
        }
        let (trusted, held) = governor.notifiers(project);
        faults.extend(held.iter().map(Notifier::held_back));
        if trusted.is_empty() {
            return faults;
        }
        let secrets: Vec<_> = trusted.iter().chain(&held).filter_map(Notifier::secret).collect();
        for notice in self.notices.drain(..).filter_map(|notice| paced(notice, ledger, now)) {
            let notice = secrets.iter().fold(notice, |notice, secret| notice.without(secret));
            let sent = trusted.iter().map(|notifier| dispatch(governor, notifier, &notice));
            faults.extend(sent.filter_map(Result::err).map(failures::lost));
        }
        faults
    }
}

impl Governor {
    /// Sends a `notice` that is of no one run, by the settings of `cwd`. Returns what the person must be told.
    pub fn notify(&self, cwd: &Path, notice: Notice) -> Vec<Fault> {
        Outbox { notices: vec![notice], ..Outbox::default() }.send(self, &Project::find(cwd), crate::now())
    }

    /// The notifiers that it uses for `project`, and those that it holds back.
    pub(crate) fn notifiers(&self, project: &Project) -> (Vec<Notifier>, Vec<Notifier>) {
        // A command that starts an agent would otherwise be run again by that agent's stop, without end.
        if self.notifying == Notifying::Nobody || self.policy.is_some() || std::env::var_os(courier::KIND).is_some() {
            return Default::default();
        }
        let is_used = |it: &Notifier| self.notifying == Notifying::Operator || it.is_trusted(&self.ledger);
        Notifier::all(project, &self.ledger).into_iter().partition(is_used)
    }
}

fn dispatch(governor: &Governor, notifier: &Notifier, notice: &Notice) -> Result<(), String> {
    let logged = (governor.notifying == Notifying::Operator).then(|| governor.ledger.clone());
    notifier.courier(notice)?.dispatch(&failures::file(&governor.ledger), move || {
        for fault in logged.iter().flat_map(failures::take_failures) {
            let _ = writeln!(io::stderr(), "{}", fault.signed());
        }
    })
}

/// `notice`, unless this minute has had too many. The first of those is replaced by word of that.
fn paced(notice: Notice, ledger: &Ledger, now: Moment) -> Option<Notice> {
    let minute = now.0 / 60_000;
    let count = ledger.revise(SENT.as_ref(), |kept| {
        let known = serde_json::from_slice::<(u64, u64)>(kept).ok().filter(|(then, _)| *then == minute);
        let count = known.map_or(0, |(_, count)| count);
        *kept = serde_json::json!([minute, count.saturating_add(1)]).to_string().into_bytes();
        count
    });
    match count.unwrap_or(0) {
        // A budget's notice comes once in its period.
        count if count < MOST_A_MINUTE || notice.kind == "budget" => Some(notice),
        MOST_A_MINUTE => Some(Notice::of_flood(MOST_A_MINUTE)),
        _ => None,
    }
}
