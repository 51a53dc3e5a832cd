//! The questions about one tool call.
//!
//! The call crosses again with each, since a native object that held it would cost more to collect than it saves.

use checkrein::{Effect, Outcome, Request, Verdict};
use napi::Result;
use napi_derive::napi;
use serde_json::Value;

use crate::agent::Agent;
use crate::mistake;
use crate::verdict::{JsVerdict, verdict};

/// A call's tool, arguments, id and effect. It crosses as a JSON list.
type Call = (String, Value, Option<String>, Option<Effect>);

fn decide(call: &str, question: impl FnOnce(Request) -> Verdict) -> Result<Option<JsVerdict>> {
    let cure = "its arguments may nest 126 deep, and its effect is read, write, external, wait or spawn";
    let read = serde_json::from_str::<Call>(call);
    let (tool, args, id, effect) = read.map_err(|why| mistake(format!("a call cannot be read ({why}); {cure}")))?;
    let request = Request { effect, ..Request::new(&tool, &args) }.with_id(id.as_deref().unwrap_or_default());
    Ok(verdict(question(request)))
}

#[napi]
impl Agent {
    #[napi]
    pub fn call(&self, call: String) -> Result<Option<JsVerdict>> {
        decide(&call, |call| self.run.call(call))
    }

    #[napi]
    pub fn outcome(
        &self,
        call: String,
        text: String,
        failed: bool,
        changed: Option<String>,
    ) -> Result<Option<JsVerdict>> {
        let outcome = Outcome { text: text.into(), failed, changed: changed.map(Into::into) };
        decide(&call, |call| self.run.returned(call, outcome))
    }

    #[napi]
    pub fn settle(&self, call: String, approved: Option<bool>) -> Result<Option<JsVerdict>> {
        decide(&call, |call| self.run.settle(call, approved, ""))
    }

    #[napi]
    pub fn timed_out(&self, call: String) -> Result<Option<JsVerdict>> {
        decide(&call, |call| self.run.timed_out(call))
    }
}
