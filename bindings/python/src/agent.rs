//! One agent's handle on a run, and its model's responses.

use std::collections::BTreeMap;

use checkrein::{Finding, Ledger, Money, Response, Run};
use checkrein_options::Options;
use pyo3::prelude::*;
use serde_json::Value;

use crate::error::{mistake, stopped};
use crate::value::{json, text};

#[pyclass(frozen, module = "checkrein._native")]
pub struct Agent(pub Run);

#[pymethods]
impl Agent {
    /// Starts a run. Also says whether its ledger waits on the network.
    #[staticmethod]
    fn start(
        py: Python,
        task: &Bound<PyAny>,
        options: &Bound<PyAny>,
        checks: BTreeMap<String, Py<PyAny>>,
        on_fault: Py<PyAny>,
    ) -> PyResult<(Self, bool)> {
        let options: Options = serde_json::from_value(json(options)?).map_err(mistake)?;
        let blocks = options.ledger.as_ref().map_or_else(Ledger::of_user, Ledger::named).blocks();
        let mut run = options.apply(Run::builder(text(task)));
        run = run.on_fault(move |fault| Python::attach(|py| drop(on_fault.call1(py, (fault,)))));
        run = checks.into_iter().fold(run, |run, (name, check)| run.check(&name, move |trace| judge(&check, trace)));
        Ok((Self(py.detach(|| run.start()).map_err(mistake)?), blocks))
    }

    fn key(&self) -> &str {
        self.0.key()
    }

    fn briefing(&self, py: Python) -> Option<String> {
        py.detach(|| self.0.briefing())
    }

    fn subagent(&self, py: Python, name: &str, id: &str) -> Self {
        Self(py.detach(|| self.0.subagent_with_id(name, id)))
    }

    fn conversation(&self, opening: &Bound<PyAny>) -> Self {
        Self(self.0.conversation(&text(opening)))
    }

    fn with_context(&self) -> Self {
        Self(self.0.with_context())
    }

    fn guards(&self, py: Python, tools: Vec<String>, are_all: bool) {
        py.detach(|| self.0.guards(&tools, are_all));
    }

    fn time_left(&self, py: Python) -> f64 {
        py.detach(|| self.0.time_left()).as_secs_f64()
    }

    fn out_of_time(&self, py: Python) -> PyResult<()> {
        py.detach(|| self.0.out_of_time()).map_err(stopped)
    }

    fn turn(&self, py: Python, message: &Bound<PyAny>) -> PyResult<Option<String>> {
        let message = text(message);
        py.detach(|| self.0.turn_after(&message)).map_err(stopped)
    }

    fn stream(&self, request_bytes: u64) -> Stream {
        let mut stream = self.0.stream();
        stream.answers(request_bytes);
        Stream(Some(stream))
    }

    fn used(
        &self,
        py: Python,
        model: &str,
        tokens: &Bound<PyAny>,
        cost: Option<f64>,
        id: Option<&str>,
    ) -> PyResult<()> {
        let tokens =
            serde_json::from_value(json(tokens)?).map_err(|why| mistake(format!("a count of tokens: {why}")))?;
        py.detach(|| self.0.used(Response { id, model, tokens, cost: cost.map(Money::from_usd) }));
        Ok(())
    }

    fn words(&self, py: Python, words: &Bound<PyAny>) {
        let words = text(words);
        py.detach(|| self.0.words(&words));
    }

    fn said(&self, py: Python, words: &Bound<PyAny>, reply: &Bound<PyAny>) -> PyResult<Option<String>> {
        let (words, reply) = (text(words), text(reply));
        py.detach(|| self.0.said(&words, &reply)).map_err(stopped)
    }

    fn finish(&self, py: Python, answer: &Bound<PyAny>) -> PyResult<Option<String>> {
        let answer = text(answer);
        py.detach(|| self.0.finish(&answer)).map_err(stopped)
    }

    fn caveat(&self, py: Python, caveat: &str) {
        py.detach(|| self.0.caveat(caveat));
    }

    /// The result as JSON, and as a person reads it.
    fn result(&self, py: Python) -> PyResult<(String, String)> {
        let result = py.detach(|| self.0.result());
        Ok((serde_json::to_string(&result).map_err(mistake)?, result.to_string()))
    }
}

/// `check` takes the trace as JSON, and returns whether the rule holds and why not.
fn judge(check: &Py<PyAny>, trace: &Value) -> Finding {
    Python::attach(|py| match check.call1(py, (trace.to_string(),)).and_then(|answer| answer.extract(py)) {
        Ok((true, _)) => Finding::Passed,
        Ok((false, why)) => Finding::Failed(why),
        Err(error) => Finding::NotJudged(error.to_string()),
    })
}

/// A response that is counted when it is closed, or else when it is collected.
#[pyclass(module = "checkrein._native")]
pub struct Stream(Option<checkrein::Stream>);

#[pymethods]
impl Stream {
    fn push(&mut self, event: &Bound<PyAny>) -> PyResult<()> {
        let event = json(event)?;
        self.0.iter_mut().for_each(|stream| stream.push(&event));
        Ok(())
    }

    fn close(&mut self, py: Python) {
        let stream = self.0.take();
        py.detach(|| drop(stream));
    }
}
