//! Keeps a send, payment or creation that succeeded from running again while nothing has changed.

use serde::{Deserialize, Serialize};

use super::observation::Observation;
use super::{Move, Step};
use crate::recent::Recent;
use crate::{Cause, Effect, one_line};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Receipt {
    request: u64,
    step: u64,
    result: String,
}

/// What any agent of a run has done outside since the last change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SideEffects {
    receipts: Recent<Receipt, 64>,
    /// The tool that they are all from.
    tool: u64,
}

impl SideEffects {
    /// The refusal for a call that has already succeeded, with the result that it had.
    pub fn refusal(&self, call: &Move) -> Option<Cause> {
        let receipt = self.receipts.iter().find(|receipt| receipt.request == call.asked.fingerprint.exact)?;
        Some(Cause::AlreadyDone(receipt.step, receipt.result.clone()))
    }

    pub fn observe(&mut self, step: &Step) {
        let made = step.made;
        match made.effect {
            Some(Effect::Read | Effect::Spawn) => {}
            None if step.text.is_empty() => {}
            Some(Effect::Write | Effect::External) if step.failed => {}
            Some(Effect::External) if Observation::read(step).is_failure => {}
            Some(Effect::External) => {
                // One more payment does not undo the last. Another tool might, and so might any other command.
                if made.is_command || std::mem::replace(&mut self.tool, made.asked.tool) != made.asked.tool {
                    self.receipts.clear();
                }
                self.receipts.add(Receipt {
                    request: made.asked.fingerprint.exact,
                    step: made.step,
                    result: one_line(step.text, 400),
                });
            }
            // A change, a program, a wait, or a reply from whoever the agent talks to.
            _ => self.receipts.clear(),
        }
    }
}
