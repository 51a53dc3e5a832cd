//! One agent's handle on a run, and its model's responses.

use std::collections::HashMap;

use checkrein::{Finding, Money, Response, Run};
use checkrein_options::Options;
use napi::bindgen_prelude::FunctionRef;
use napi::{Env, Result};
use napi_derive::napi;

use crate::verdict::{JsVerdict, note};
use crate::{callback, mistake};

#[napi]
pub struct Agent {
    pub(crate) run: Run,
}

/// Starts a run. A check takes the trace in JSON, and returns a [`Finding`] in JSON.
#[napi]
pub fn start(
    env: Env,
    task: String,
    options: String,
    checks: HashMap<String, FunctionRef<String, String>>,
    on_fault: Option<FunctionRef<String, bool>>,
) -> Result<Agent> {
    let mut run = serde_json::from_str::<Options>(&options).map_err(mistake)?.apply(Run::builder(task));
    for (name, check) in checks {
        let check = callback::of(env, check);
        run = run.check(&name, move |trace| {
            let finding = check(trace.to_string()).and_then(|json| serde_json::from_str(&json).map_err(mistake));
            finding.unwrap_or_else(|error| Finding::NotJudged(error.reason.clone()))
        });
    }
    if let Some(listener) = on_fault.map(|listener| callback::of(env, listener)) {
        run = run.on_fault(move |fault| {
            if listener(fault.to_owned()).is_err() {
                eprintln!("checkrein: {fault}");
            }
        });
    }
    Ok(Agent { run: run.start().map_err(mistake)? })
}

#[napi]
impl Agent {
    #[napi]
    pub fn key(&self) -> String {
        self.run.key().to_owned()
    }

    #[napi]
    pub fn briefing(&self) -> Option<String> {
        self.run.briefing()
    }

    #[napi]
    pub fn subagent(&self, name: String) -> Agent {
        Agent { run: self.run.subagent(&name) }
    }

    #[napi]
    pub fn conversation(&self, opening: String) -> Agent {
        Agent { run: self.run.conversation(&opening) }
    }

    #[napi]
    pub fn guards(&self, tools: Vec<String>, are_all: bool) {
        self.run.guards(&tools, are_all);
    }

    /// In milliseconds.
    #[napi]
    pub fn time_left(&self) -> f64 {
        self.run.time_left().as_secs_f64() * 1000.0
    }

    #[napi]
    pub fn out_of_time(&self) -> Option<JsVerdict> {
        note(self.run.out_of_time().map(|()| None))
    }

    #[napi]
    pub fn turn(&self) -> Option<JsVerdict> {
        note(self.run.turn())
    }

    #[napi]
    pub fn stream(&self) -> Stream {
        Stream { open: Some(self.run.stream()) }
    }

    #[napi]
    pub fn used(&self, model: String, tokens: String, cost: Option<f64>) -> Result<()> {
        let tokens = serde_json::from_str(&tokens).map_err(|why| mistake(format!("a count of tokens: {why}")))?;
        self.run.used(Response { id: None, model: &model, tokens, cost: cost.map(Money::from_usd) });
        Ok(())
    }

    #[napi]
    pub fn said(&self, words: String, reply: String) -> Option<JsVerdict> {
        note(self.run.said(&words, &reply))
    }

    #[napi]
    pub fn finish(&self, answer: String) -> Option<JsVerdict> {
        note(self.run.finish(&answer))
    }

    #[napi]
    pub fn caveat(&self, caveat: String) {
        self.run.caveat(&caveat);
    }

    /// The result in JSON, and as a person reads it.
    #[napi]
    pub fn result(&self) -> Result<Vec<String>> {
        let result = self.run.result();
        Ok(vec![serde_json::to_string(&result).map_err(mistake)?, result.to_string()])
    }
}

/// A response that is counted when it is closed, or else when it is collected.
#[napi]
pub struct Stream {
    open: Option<checkrein::Stream>,
}

#[napi]
impl Stream {
    /// An event that cannot be read is passed over. If it had the usage, the run gets a caveat.
    #[napi]
    pub fn push(&mut self, event: String) {
        if let (Some(stream), Ok(event)) = (&mut self.open, serde_json::from_str(&event)) {
            stream.push(&event);
        }
    }

    #[napi]
    pub fn close(&mut self) {
        self.open = None;
    }
}
