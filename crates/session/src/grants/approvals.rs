//! Calls that were held because nobody could be asked, and a person's leave to make each once.

use std::path::Path;
use std::time::Duration;

use checkrein_core::{Moment, Policy};
use checkrein_ledger::{Error as LedgerError, Ledger};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Error;
use crate::{Request, digest};

/// The ledger keeps all projects' approvals under this name.
const KEPT_AS: &str = "approvals";
/// And under this one the moment at which the last grant lapses, which is all that most calls need to read.
const GRANTED_UNTIL: &str = "approvals.granted";
const MOST_KEPT: usize = 200;
const ID_LENGTH: usize = 10;
/// How long a request waits, and how long a grant then lasts.
const LIFE: Duration = Duration::from_hours(24);

/// One exact call in one project, which waits for a person or has their leave.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Approval {
    /// What `checkrein approve` takes.
    pub id: String,
    /// The hash of the whole call, and of where and why it was held.
    pub digest: String,
    /// The project's folder.
    pub project: String,
    /// The run that last asked.
    pub run: String,
    /// The call on one short line.
    pub label: String,
    /// The call as the record has it.
    pub action: String,
    /// What the rules have against it.
    pub why: String,
    /// Whether a person has granted it.
    pub granted: bool,
    /// When it lapses.
    pub expires_at: Moment,
}

impl Approval {
    /// How a [notice](Self::notice) begins.
    pub(crate) const NOTICE_OPENING: &str = "A call was held for approval";

    /// The request to make a call in the folder `cwd` of the project at `root`, though the rules say `why` not.
    pub(crate) fn of(request: &Request, why: &str, root: &Path, cwd: &Path, run: &str) -> Self {
        let call = &request.describe(&Policy::default(), root, cwd);
        let project = root.to_string_lossy().into_owned();
        let digest = digest(json!([project, cwd.to_string_lossy(), request.essence(call), why]).to_string());
        let of_tool = || format!("{} {:#}", call.tool, *call.args);
        Self {
            id: digest.chars().take(ID_LENGTH).collect(),
            digest,
            project,
            run: run.to_owned(),
            label: call.label(),
            action: call.command.as_deref().map_or_else(of_tool, str::to_owned),
            why: why.split_once('\n').map_or(why, |(_, rules)| rules).to_owned(),
            granted: false,
            expires_at: Moment::default(),
        }
    }

    /// What a person is told of it.
    pub fn notice(&self) -> String {
        format!("{}: `{}`. To let it run once: checkrein approve {}", Self::NOTICE_OPENING, self.label, self.id)
    }
}

/// The approvals in a ledger, as of one moment.
#[derive(Clone, Copy, Debug)]
pub struct Approvals<'l> {
    ledger: &'l Ledger,
    now: Moment,
}

impl<'l> Approvals<'l> {
    /// Those in `ledger` that have not lapsed by `now`.
    pub fn new(ledger: &'l Ledger, now: Moment) -> Self {
        Self { ledger, now }
    }

    /// All of them, oldest first.
    pub fn list(&self) -> Vec<Approval> {
        self.live(&self.ledger.kept_bytes(KEPT_AS.as_ref()).unwrap_or_default())
    }

    /// Grants the request with this id.
    pub fn grant(&self, id: &str) -> Result<Approval, Error> {
        let granted = self.revise(|all| {
            let approval = all.iter_mut().find(|approval| approval.id.eq_ignore_ascii_case(id.trim()))?;
            (approval.granted, approval.expires_at) = (true, self.end_of_life());
            Some(approval.clone())
        })?;
        let cure = "It may have lapsed or been used; `checkrein approve` lists those that wait";
        let granted = granted.ok_or_else(|| Error::Refused(format!("no request has the id {id:?}. {cure}")))?;
        self.ledger.keep(GRANTED_UNTIL.as_ref(), &granted.expires_at.0.to_string())?;
        Ok(granted)
    }

    /// Whether anything was granted lately.
    pub(crate) fn may_have_grants(&self) -> bool {
        let until = self.ledger.kept(GRANTED_UNTIL.as_ref()).and_then(|until| until.parse().ok());
        until.is_some_and(|until: u64| until > self.now.0)
    }

    /// Uses up the grant of this request, if there is one. Of two calls that race for it, one gets it.
    pub(crate) fn take(&self, request: &Approval) -> Option<Approval> {
        let is_grant = |known: &Approval| known.granted && known.digest == request.digest;
        self.revise(|all| Some(all.remove(all.iter().position(is_grant)?))).ok()?
    }

    /// Files a request, or puts back a grant that was not used after all. Says whether it was not waiting already.
    pub(crate) fn file(&self, mut approval: Approval) -> Result<bool, LedgerError> {
        if !approval.granted {
            approval.expires_at = self.end_of_life();
        }
        self.revise(|all| {
            let is_new = all.extract_if(.., |known| known.id == approval.id && !known.granted).count() == 0;
            if all.len() >= MOST_KEPT {
                all.remove(all.iter().position(|known| !known.granted).unwrap_or(0));
            }
            all.push(approval);
            is_new
        })
    }

    fn end_of_life(&self) -> Moment {
        Moment(self.now.0.saturating_add(LIFE.as_secs() * 1000))
    }

    fn live(&self, kept: &[u8]) -> Vec<Approval> {
        let all: Vec<Approval> = serde_json::from_slice(kept).unwrap_or_default();
        all.into_iter().filter(|approval| approval.expires_at.0 > self.now.0).collect()
    }

    fn revise<T>(&self, change: impl FnOnce(&mut Vec<Approval>) -> T) -> Result<T, LedgerError> {
        self.ledger.revise(KEPT_AS.as_ref(), |kept| {
            let mut all = self.live(kept);
            let answer = change(&mut all);
            *kept = json!(all).to_string().into_bytes();
            answer
        })
    }
}
