//! A call that is held while its caller asks a person. The answer is kept in the ledger, so it outlasts a restart.

use checkrein_core::{CallKey, Cause, Verdict};

use super::Session;
use crate::Request;

/// Remembers the held calls that a person has approved and that have not ended.
const APPROVED: &str = "approved";

impl Session<'_> {
    /// As [`call`](Self::call), but one that was held and [approved](Self::approve) goes ahead, and is no new step.
    pub fn call_or_resume(&mut self, agent: &str, request: Request) -> Verdict {
        self.has_prompt();
        let is_approved = self.approved().iter().any(|it| *it == mark(&request));
        if !is_approved || self.question_on(&request).is_none() {
            return self.call(agent, request);
        }
        // With no id, a second arrival cannot be told from a second call.
        if request.id.is_none() {
            self.set_approved(&request, false);
        }
        self.turn(agent)
    }

    /// Takes a person's approval of a call. Says whether that very call is held.
    pub fn approve(&mut self, request: Request) -> bool {
        let is_held = self.question_on(&request).is_some();
        self.set_approved(&request, is_held);
        is_held
    }

    /// Leaves a held call for `checkrein approve`. Returns what the model is told.
    pub fn defer(&mut self, request: Request) -> String {
        let Some(question) = self.question_on(&request) else { return "checkrein: this call did not run.".to_owned() };
        self.leave_request(&request, question).to_string()
    }

    /// An approval ends with its call.
    pub(super) fn spend_approval(&mut self, request: &Request) {
        if !self.approved().is_empty() {
            self.set_approved(request, false);
        }
    }

    fn set_approved(&mut self, request: &Request, is_approved: bool) {
        let (mark, mut all) = (mark(request), self.approved());
        all.retain(|other| *other != mark);
        all.extend(is_approved.then_some(mark));
        self.remember(APPROVED, &all);
    }

    fn approved(&self) -> Vec<String> {
        self.recall(APPROVED)
    }

    pub(super) fn question_on(&self, request: &Request) -> Option<Cause> {
        let asked = CallKey::of_request(&checkrein_core::one_line(request.tool, 200), &request.args.into());
        self.run()?.question_on(request.key(), asked).cloned()
    }
}

/// The same only for one call with all its arguments, which the record may have cut or masked.
fn mark(request: &Request) -> String {
    let mut args = request.args.clone();
    args.sort_all_objects();
    crate::digest(serde_json::json!([request.id, request.tool, args]).to_string())
}
