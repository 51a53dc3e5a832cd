//! One tool call, converted once.

use checkrein::{Effect, Outcome, Request, Run, Verdict};
use pyo3::prelude::*;
use serde_json::Value;

use crate::agent::Agent;
use crate::error::{mistake, stopped};
use crate::value::{json, text};

/// A verdict's kind and words, or `None` to proceed. A stop is raised.
type PyVerdict = PyResult<Option<(&'static str, String)>>;

#[pyclass(frozen, module = "checkrein._native")]
pub struct Call {
    run: Run,
    tool: String,
    args: Value,
    id: Option<String>,
    effect: Option<Effect>,
}

#[pymethods]
impl Call {
    #[new]
    fn new(
        agent: &Agent,
        tool: &Bound<PyAny>,
        args: &Bound<PyAny>,
        id: Option<String>,
        effect: Option<String>,
    ) -> PyResult<Self> {
        let effect = effect.map(|name| serde_json::from_value(name.into())).transpose();
        let effect = effect.map_err(|why| mistake(format!("the effect of `{tool}`: {why}")))?;
        Ok(Self { run: agent.0.clone(), tool: text(tool).into_owned(), args: json(args)?, id, effect })
    }

    fn ask(&self, py: Python) -> PyVerdict {
        convert(py.detach(|| self.run.call(self.request())))
    }

    fn outcome(&self, py: Python, result: &Bound<PyAny>, failed: Option<bool>, changed: &Bound<PyAny>) -> PyVerdict {
        let changed = (!changed.is_none()).then(|| text(changed));
        let outcome = Outcome { text: text(result), failed: failed == Some(true), changed };
        convert(py.detach(|| match failed {
            Some(_) => self.run.outcome(self.request(), outcome),
            None => self.run.returned(self.request(), outcome),
        }))
    }

    fn approve(&self, py: Python) -> bool {
        py.detach(|| self.run.approve(self.request()))
    }

    fn settle(&self, py: Python, approved: Option<bool>, reason: &str) -> PyVerdict {
        convert(py.detach(|| self.run.settle(self.request(), approved, reason)))
    }

    fn timed_out(&self, py: Python) -> PyVerdict {
        convert(py.detach(|| self.run.timed_out(self.request())))
    }
}

impl Call {
    fn request(&self) -> Request<'_> {
        let request = Request { effect: self.effect, ..Request::new(&self.tool, &self.args) };
        request.with_id(self.id.as_deref().unwrap_or_default())
    }
}

fn convert(verdict: Verdict) -> PyVerdict {
    match verdict {
        Verdict::Proceed => Ok(None),
        Verdict::Note(words) => Ok(Some(("note", words))),
        Verdict::Ask(words) => Ok(Some(("ask", words))),
        Verdict::Refuse(words) => Ok(Some(("refuse", words))),
        Verdict::Stop(hand_back) => Err(stopped(hand_back)),
    }
}
